"""An answer marked by a scheme: its evidence highlighted, its points, and a person's overruling of them."""

from html import escape

import streamlit as st

from markscheme.analysis.summary import in_marks
from markscheme.core.text import printable, shorten
from markscheme.database import Database
from markscheme.features.schemes import annotated
from markscheme.features.schemes.marked import MarkedAnswer, Marking, overrule
from markscheme.features.schemes.overruling import open_to_overruling
from markscheme.reports.grid import Grid
from markscheme.ui import widgets

_WHAT_CHANGES = (
    "Your marks count in the mark book and the feedback sheets, and are beside the judge's in marks.csv. "
    "The run's score, its squares, rankings and gates stay the judges'."
)


def show_marked(db: Database, answer: MarkedAnswer) -> None:
    for number, marking in enumerate(answer.markings):
        widgets.grade_title(marking.judge, annotated.marks_in_words(answer, marking))
        if widgets.is_plain():
            widgets.passage(answer.text)
        else:
            marked = "".join(map(_as_html, annotated.stretches(answer.text, marking)))
            st.html(f'<div class="ms-marked">{marked or "(Left blank.)"}</div>')
        widgets.table(_points_grid(answer, marking))
        if marking.feedback:
            widgets.passage(marking.feedback)
        key = f"overrule-{answer.run.id}-{answer.position}-{answer.repeat}-{number}"
        if (form := st.expander("Overrule a point", key=key, on_change="rerun")).open:
            with form:
                _overrule(db, answer, marking, key)


def _as_html(stretch: annotated.Stretch) -> str:
    text, tags = escape(printable(stretch.text)), stretch.tags and f"<sup>({stretch.tags})</sup>"
    return f'<mark class="{stretch.kind}">{text}</mark>{tags}' if stretch.kind else text


def _points_grid(answer: MarkedAnswer, marking: Marking) -> Grid:
    rows = [
        [
            f"{'✓' if line.kind == 'earned' else '✕'} ({line.tag})",
            " — ".join(filter(None, (line.wording, line.remark))),
            line.marks,
        ]
        for line in annotated.lines(answer, marking)
    ]
    return Grid(title="", headers=["", "Point", "Marks"], rows=rows, text_columns=(1,))


def _overrule(db: Database, answer: MarkedAnswer, marking: Marking, key: str) -> None:
    scheme = answer.scheme
    if not (awards := open_to_overruling(scheme, marking.awards)):
        widgets.note("The judge listed no points, and the scheme names none.")
        return
    point = st.selectbox(
        "Point",
        list(awards),
        format_func=lambda name: printable(
            shorten(answer.wording_of(awards[name]), 120) if scheme.points else name
        ),
        key=f"{key}-point",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if scheme.points:
            for marks in (scheme.points[int(point) - 1].marks, 0.0):
                is_given = marking.overruled.get(point) == marks
                given = (db, answer, point, marks)
                label = f"Give {in_marks(marks)}"
                st.button(label, key=f"{key}-{marks}", disabled=is_given, on_click=overrule, args=given)
        else:
            typed, now = f"{key}-{point}", max(marking.overruled.get(point, awards[point].marks), 0)
            st.number_input("Marks", 0.0, float(scheme.marks), float(now), 1.0, "%g", typed, width=140)
            st.button(
                "Give", f"{key}-give", on_click=lambda: overrule(db, answer, point, st.session_state[typed])
            )
        if point in marking.overruled:
            taken_back = (db, answer, point, None)
            st.button("Take back", f"{key}-back", icon=":material/undo:", on_click=overrule, args=taken_back)
    widgets.note(_WHAT_CHANGES)
