"""`--marking scheme`: a judge awards the points of each question's mark scheme, and code adds them up."""

KINDS = {
    "marking": {"scheme": f"{__name__}.marking"},
    "evaluator": {
        "scheme": f"{__name__}.judge:SchemeJudge",
        "scheme_draft": f"{__name__}.draft_task:DraftCheck",
    },
    "task": {"scheme_draft": f"{__name__}.draft_task:DraftTask"},
    "report": {
        "scheme": f"{__name__}.report:REPORT",
        "scheme_draft": f"{__name__}.draft_task:REPORT",
    },
    "table": {
        "marks": f"{__name__}.exports:MARKS",
        "marks_by_question": f"{__name__}.exports:BY_QUESTION",
        "points": f"{__name__}.exports:POINTS",
        "mark_agreement": f"{__name__}.exports:AGREEMENT",
    },
}
