"""`markscheme audit`: test judges on planted answers."""

KINDS = {
    "task": {"planted": f"{__name__}.planted_answers:PlantedTask"},
    "report": {"planted": f"{__name__}.report:REPORT"},
}
