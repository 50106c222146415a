"""The tables that `--export` writes and `load_results` returns. Their columns are public."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from markscheme.analysis import breakdowns, judges, suspects
from markscheme.analysis.answer_rows import answer_rows, own_headings
from markscheme.analysis.breakdowns import GROUPINGS, Record, of_run, spelt_out
from markscheme.analysis.results import ACCURACY, OVERALL, RunResults, load_results
from markscheme.analysis.sequential import with_anytime_means
from markscheme.analysis.summary import RunSummary, summarise
from markscheme.core.records import MARKS, USUAL_CRITERIA, Status
from markscheme.core.registry import Registry
from markscheme.database import Database, transcripts
from markscheme.database.batches import Run
from markscheme.database.spending import load_spending

# Always columns, so that a program reading the exports works whatever the rubric.
_COLUMNS = {
    "summary": """
        run label student_model started_at questions answered failed_evaluations CRITERIA overall
        overall_low overall_high accuracy cost_usd accuracy_low accuracy_high cannot_say repeats
        expected_answers failed_answers cut_off graded expected_evaluations owed overall_unreferenced
        pass_at_k pass_all_k latency_median_seconds latency_p95_seconds first_token_median_seconds
        tokens_per_second student_cost_usd cost_per_correct_usd OTHERS name
        judge_warning missing_answers marks marks_low marks_high marks_awarded marks_available
        unfounded_awards settled""",
    "answers": """
        run student_model question_id repeat question solution answer finish_reason final_answer correct
        checker_note status cause error topic difficulty source_file reasoning host latency_seconds
        first_token_seconds tokens_per_second prompt_tokens completion_tokens name reference_answer
        conversation marked_by CRITERIA OTHERS overall""",
    "evaluations": "run question_id repeat evaluator status CRITERIA overall feedback cause",
    "by_evaluator": "run student_model evaluator evaluations CRITERIA overall failed_evaluations label name",
    **{
        f"by_{key}": f"""
            run label student_model {key} questions answered CRITERIA overall overall_low overall_high
            accuracy accuracy_low accuracy_high name left_out"""
        for key in GROUPINGS
    },
    "costs": """
        run model role requests prompt_tokens completion_tokens total_tokens cost_usd failed_requests
        unpriced_requests possibly_billed_usd""",
    "judges": """
        runs evaluator evaluations failed_evaluations failure_rate leniency checker_agreement
        checker_agreement_low checker_agreement_high passed_wrong failed_right self_preference
        self_preference_low self_preference_high panel_agreement panel_agreement_low panel_agreement_high
        cost_usd""",
    "suspects": "runs question_id source_file question reference rival rival_share reference_share",
    "disputes": "run question_id repeat correct judged",
}
TEXT_TABLES = ("answers", "evaluations", "marks")


class Table(NamedTuple):
    """One that a feature adds."""

    columns: str
    records: Callable[["Analysis"], Iterable[Record]]


_ADDED: Registry[Table] = Registry("table")


def table_names() -> list[str]:
    return [*_COLUMNS, *_ADDED]


@dataclass(frozen=True, slots=True)
class Analysis:
    """Some runs' numbers, loaded once. Their scores are never pooled."""

    db: Database
    results: Sequence[RunResults]
    summaries: Sequence[RunSummary]
    _groupings: dict[int, Any] = dataclasses.field(default_factory=dict, repr=False)
    _own_columns: dict[int, list[str]] = dataclasses.field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, db: Database, runs: Sequence[Run]) -> "Analysis":
        read = db.at_once([partial(load, db, run) for run in runs for load in (load_results, load_spending)])
        results, spending = read[::2], read[1::2]
        summaries = [
            with_anytime_means(one, summarise(one, spent))
            for one, spent in zip(results, spending, strict=True)
        ]
        return cls(db, results, summaries)

    def only(self, run_ids: Sequence[int]) -> "Analysis":
        results = [each for each in self.results if each.run.id in run_ids]
        return Analysis(self.db, results, [each for each in self.summaries if each.run.id in run_ids])

    def columns(self, table: str) -> list[str]:
        return [*self._our_columns(table), *(self._own_headings().values() if table == "answers" else ())]

    def _own_headings(self) -> dict[str, str]:
        for run in (results.run for results in self.results if results.run.id not in self._own_columns):
            self._own_columns[run.id] = transcripts.column_names(self.db, run)
        names = [name for results in self.results for name in self._own_columns[results.run.id]]
        return own_headings(names, self._our_columns("answers"))

    def _our_columns(self, table: str) -> list[str]:
        named = (criterion.name for results in self.results for criterion in results.criteria)
        variable = {
            "CRITERIA": dict.fromkeys([*USUAL_CRITERIA, *named]),
            "OTHERS": dict.fromkeys(name for summary in self.summaries for name in summary.other_scores),
        }
        words = _COLUMNS.get(table) or _ADDED[table].columns
        return list(dict.fromkeys(name for word in words.split() for name in variable.get(word, [word])))

    def rows(self, table: str) -> Iterator[Record]:
        """Streamed, so that a table of any size takes little memory. Unknown is None."""
        columns = self.columns(table)
        for record in self._records(table) if table in _COLUMNS else _ADDED[table].records(self):
            yield {column: record.get(column) for column in columns}

    def _records(self, table: str) -> Iterable[Record]:
        match table:
            case "summary":
                return map(summary_record, self.summaries)
            case "costs":
                return (
                    {"run": summary.run.id, "cost_usd": part.cost_usd} | dataclasses.asdict(part)
                    for summary in self.summaries
                    for part in summary.spending
                )
            case "judges":
                return judges.card_records(judges.report_cards(self.results, self.summaries))
            case "suspects":
                return suspects.suspect_records(suspects.suspect_references(self.db, self.results))
            case "disputes":
                return suspects.dispute_records(suspects.disputed_answers(self.db, self.results))
        return (record for results in self.results for record in self._of_one_run(table, results))

    def _of_one_run(self, table: str, results: RunResults) -> Iterable[Record]:
        db, run = self.db, results.run
        match table:
            case "answers":
                return answer_rows(db, results, self._own_headings())
            case "evaluations":
                return _judges_grades(db, run)
            case "by_evaluator":
                return breakdowns.by_evaluator(results)
        if run.id not in self._groupings:
            self._groupings[run.id] = breakdowns.load_groupings(db, run)
        return breakdowns.by_group(results, self._groupings[run.id], table.removeprefix("by_"))


def iso_time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"


def summary_record(summary: RunSummary) -> Record:
    counts = "answered failed_evaluations cannot_say expected_answers failed_answers cut_off graded"
    others = "settled missing_answers expected_evaluations owed tokens_per_second cost_usd student_cost_usd"
    estimates = {
        **summary.criteria,
        **summary.other_scores,
        **{name: getattr(summary, name) for name in ("overall_unreferenced", "pass_at_k", "pass_all_k")},
    }
    return of_run(summary.run) | {
        "started_at": iso_time(summary.run.timestamp),
        "questions": summary.run.question_count,
        "repeats": summary.run.batch.repeats,
        **{name: estimate and estimate.value for name, estimate in estimates.items()},
        **{name: getattr(summary, name) for name in (*counts.split(), *others.split())},
        **spelt_out(OVERALL, summary.overall),
        **spelt_out(ACCURACY, summary.accuracy),
        "latency_median_seconds": summary.latency_median,
        "latency_p95_seconds": summary.latency_p95,
        "first_token_median_seconds": summary.first_token_median,
        "cost_per_correct_usd": summary.cost_per_correct,
        "judge_warning": " ".join(map(str, summary.doubted_judges)) or None,
        **(spelt_out(MARKS.name, summary.overall) if summary.run.gives_shares else {}),
        "marks_awarded": summary.total and summary.total.awarded,
        "marks_available": summary.total and summary.total.available,
        "unfounded_awards": summary.total and summary.total.unfounded,
    }


def _judges_grades(db: Database, run: Run) -> Iterator[Record]:
    panel = {judge.id for judge in run.judges}
    for page in transcripts.pages(db, run) if panel else ():
        for record in transcripts.grade_records(db, run, page):
            if record["evaluator_id"] in panel:
                scores = record["scores"]
                overall = sum(scores.values()) / len(scores) if scores else None
                status = "ok" if record["status"] == Status.OK else "failed"
                yield scores | record | {"status": status, OVERALL: overall}
