"""Suite files: markscheme's own, which docs/suites.md describes, and BENCHY's."""

KINDS = {
    "reader": {"benchy": f"{__name__}.benchy", "suite_file": f"{__name__}.reader"},
    "report": {"prompt": f"{__name__}.report:REPORT"},
}
