"""What people call a scheme's columns, without case or spacing. Of several in one file, the first counts."""

from collections.abc import Iterable, Sequence

from markscheme.questions.columns import role_name

SCHEME = (
    *("markscheme", "markingscheme", "rubrics", "rubric", "gradingscheme", "gradingrubric", "markingrubric"),
    *("gradingguidelines", "markingguidelines", "markingguide", "markingpoints", "markingcriteria"),
    *("gradingcriteria", "scoringguide", "scoringrubric", "rubricitems"),
)
AVAILABLE = (
    *("marksavailable", "availablemarks", "maxmarks", "maxmark", "maximummarks", "maximummark", "outof"),
    *("totalmarks", "maxpoints", "maxscore", "totalpoints", "pointspossible", "marks", "points"),
)
AWARDED = (
    *("marksawarded", "markawarded", "awardedmarks", "marksgiven", "markgiven", "pointsawarded", "awarded"),
    *("teachermark", "teachermarks", "teachersmark", "humanmark", "humanmarks", "examinermark"),
)
"""By a person, to a recorded answer."""
NUMBER = ("questionnumber", "questionno", "qno", "number", "no", "questionid", "problemid", "id")
WRITTEN_BY = "scheme written by"
MODEL_WRITTEN = "model-written"


def named(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    found = [column for column in columns if role_name(column) in names]
    return sorted(found, key=lambda column: names.index(role_name(column)))
