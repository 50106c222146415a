"""`markscheme review`: a person marks a blind sample, which corrects the judges' score."""

KINDS = {
    "table": {"labels": f"{__name__}.labels:TABLE"},
    "section": {"labels": f"{__name__}.report:labels_grids"},
}
