"""Which columns of the question files are sent, and as what."""

from collections.abc import Sequence

from markscheme.core.records import Layout
from markscheme.reports.grid import Grid

_ROLES = (
    "Question",
    "Context",
    "Options",
    "In prompt",
    "Reference",
    "Answer",
    "Given by",
    "Retrieved",
    "Cost, time",
    "Joined by",
    "Not sent",
)


def layout_lines(layouts: Sequence[Layout]) -> list[str]:
    lines = []
    for layout in layouts:
        lines.append(f"Columns of {layout['Files']}:" if len(layouts) > 1 else "Columns:")
        lines += [f"  {role:<10} {layout[role]}" for role in _ROLES if role in layout]
    return lines


def layout_grids(layouts: Sequence[Layout]) -> list[Grid]:
    return [
        Grid(
            title="",
            headers=["Read as", f"Columns of {layout['Files']}"],
            rows=[[role, layout[role]] for role in _ROLES if role in layout],
            text_columns=(0, 1),
        )
        for layout in layouts
    ]
