"""The Results page as files: CSV files in one archive, and the report to send."""

import csv
import dataclasses
import io
import zipfile
from collections.abc import Iterator, Sequence

from markscheme.analysis.breakdowns import Record, spelt_out
from markscheme.analysis.comparison import Comparison, Entry
from markscheme.analysis.factors import effects
from markscheme.analysis.tables import table_names
from markscheme.features.schemes.figures import papers
from markscheme.features.schemes.sheets import book_csv
from markscheme.reports.document import as_html
from markscheme.reports.document.contents import part_for
from markscheme.reports.export import safe_cell, write_csv
from markscheme.ui.results.findings import Findings

_ON_ITS_OWN = (
    "In summary.csv and the by_ files, each run is scored on all its own questions by all its own judges. "
    "To compare runs, use leaderboard.csv and gaps.csv, which go by what the runs share."
)


def html_report(found: Findings) -> bytes:
    if found.comparison:
        parts = [part_for(found.comparison, found.gap, found.good_enough)]
    else:
        parts = [dataclasses.replace(found.preferences, warnings=found.warnings)] if found.preferences else []
    return as_html(parts, "Benchmark report").encode()


def csv_files(found: Findings) -> bytes:
    """The page's own tables, then the files of `--export` and any mark book."""
    analysis, packed = found.analysis, io.BytesIO()
    own = {name: records for name, records in _own_tables(found) if records}
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for table in dict.fromkeys([*own, *table_names()]):
            with io.TextIOWrapper(archive.open(f"{table}.csv", "w"), "utf-8-sig", newline="") as file:
                if records := own.get(table):
                    rows = [list(records[0]), *(list(record.values()) for record in records)]
                    csv.writer(file).writerows(map(safe_cell, row) for row in rows)
                else:
                    write_csv(analysis, table, file)
        for number, paper in enumerate(papers(analysis), 1):
            name = "mark_book.csv" if number == 1 else f"mark_book_{number}.csv"
            archive.writestr(name, book_csv(paper, paper.analysis.summaries))
    return packed.getvalue()


def _own_tables(found: Findings) -> Iterator[tuple[str, Sequence[Record]]]:
    comparison, warnings = found.comparison, [*found.doubts, *found.warnings]
    said = {"decision": [found.advice], "grounds": [found.grounds], "warning": warnings}
    said["note"] = [_ON_ITS_OWN] if comparison else []
    yield "decision", [{"kind": kind, "text": text} for kind, texts in said.items() for text in texts if text]
    cautions, places = {"warnings": " ".join(warnings)}, {}
    if comparison:
        places = {entry.run.id: _place(comparison, entry) for entry in comparison.entries}
        yield "leaderboard", [_line(entry) | places[entry.run.id] | cautions for entry in comparison.entries]
        yield "gaps", _gaps(comparison)
        yield "effects", _effects(comparison)
    # Many open only the summary, whose own figures may put the runs in another order.
    yield "summary", [row | places.get(row["run"], {}) | cautions for row in found.analysis.rows("summary")]


def _line(entry: Entry) -> Record:
    return {
        "run": entry.run.id,
        "name": entry.name,
        "questions": entry.score.count if entry.score else 0,
        "left_out": entry.left_out,
        "cost_per_thousand_usd": entry.cost_per_thousand,
    }


def _place(comparison: Comparison, entry: Entry) -> Record:
    best, worst = entry.ranks if entry.score else (None, None)
    ranks = {"best_rank": best, "worst_rank": worst, "ranked_by": comparison.measure.name}
    return ranks | spelt_out("ranked_score", entry.score)


def _gaps(comparison: Comparison) -> list[Record]:
    """With the intervals that the page shows, which leave out 0 only where a gap is clear."""
    return [
        {
            "run": pair.a.run.id,
            "name": pair.a.name,
            "against_run": pair.b.run.id,
            "against_name": pair.b.name,
            "by": comparison.measure.name,
            **spelt_out("gap", pair.deciding),
            "p_adjusted": pair.p_adjusted,
            "winner": pair.winner and pair.winner.name,
        }
        for pair in comparison.pairs
    ]


def _effects(comparison: Comparison) -> list[Record]:
    return [
        {
            "factor": each.factor,
            "from": each.against,
            "to": each.level,
            "by": comparison.measure.name,
            **spelt_out("effect", each.gap),
            "beyond_noise": each.is_clear,
        }
        for each in effects(comparison)
    ]
