"""`markscheme pairwise`: judges say which of two runs' stored answers is the better.

Each pair of benchmark runs has one lasting run of its own, with no student. Its questions are *comparisons*,
whose versions depend only on what a judge is shown, so a stored verdict is found wherever it was bought.
"""

KINDS = {
    "task": {"pair": f"{__name__}.comparisons:PairTask"},
    "evaluator": {"preference": f"{__name__}.judge:PreferenceJudge"},
    "report": {"pair": f"{__name__}.report:REPORT"},
    "table": {"preferences": f"{__name__}.records:TABLE"},
    "section": {"preferences": f"{__name__}.report:section_grids"},
    "document_section": {"preferences": f"{__name__}.document:section"},
}
