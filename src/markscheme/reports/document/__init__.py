"""The report to send: one HTML file that needs nothing else, and the same tables in Markdown."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from markscheme.core.files import write_whole, writing_in
from markscheme.core.machine import now
from markscheme.reports.charts import as_svg
from markscheme.reports.document.contents import Part
from markscheme.reports.document.examples import as_grid
from markscheme.reports.grid import filled, for_markdown, markdown_text
from markscheme.reports.html import html_templates

HTML_FILE, MARKDOWN_FILE = "report.html", "summary.md"


def write_report(parts: Sequence[Part], title: str, folder: Path) -> list[Path]:
    texts = {folder / HTML_FILE: as_html(parts, title), folder / MARKDOWN_FILE: as_markdown(parts, title)}
    with writing_in(folder, "Give --output another folder."):
        write_whole(texts)
    return list(texts)


def as_html(parts: Sequence[Part], title: str) -> str:
    pages = html_templates()
    # Vega escapes the text that it draws, and the page's own policy forbids scripts and requests.
    pages.filters["svg"] = lambda chart: Markup(as_svg(chart))  # noqa: S704
    template = pages.from_string(files(__name__).joinpath("report.html.j2").read_text(encoding="utf-8"))
    return template.render(parts=parts, title=title, made=now(), version=version("markscheme"))


def as_markdown(parts: Sequence[Part], title: str) -> str:
    blocks = [f"# {markdown_text(title)}"]
    for part in parts:
        if len(parts) > 1:
            blocks.append(f"# {markdown_text(part.heading)}")
        blocks += [f"> {markdown_text(doubt)}" for doubt in part.doubts]
        blocks += [
            f"**{markdown_text(part.verdict)}**",
            *map(markdown_text, filter(None, [part.grounds, part.basis])),
        ]
        blocks += [f"> {markdown_text(warning)}" for warning in part.warnings]
        for section in part.sections:
            blocks += map(for_markdown, [*filled([as_grid(section.title, section.examples)]), *section.grids])
    return "\n\n".join(blocks) + "\n"
