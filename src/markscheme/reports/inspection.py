"""Runs, failures and single answers, laid out for reading."""

from collections.abc import Sequence

from markscheme.analysis.summary import RunSummary, describe_cost, state_of
from markscheme.core.columns import as_words, own_id
from markscheme.core.conversations import as_asked
from markscheme.core.records import FAILURES, NANO, Job, Json, Status, Turn
from markscheme.core.text import dollars, shorten
from markscheme.database import Database, transcripts
from markscheme.database.batches import BENCHMARK, Run
from markscheme.database.job_inputs import stored_turns
from markscheme.database.questions import question_at
from markscheme.reports.grid import ABSENT, Grid, duration
from markscheme.reports.task_reports import marking_report_for, reference_for

_ANSWERS_LISTED = 5
_LONGEST_TEXT_SHOWN = 50_000


def runs_grid(db: Database, summaries: Sequence[RunSummary]) -> Grid:
    rows = [
        [
            str(s.run.id),
            s.run.name if s.run.batch.kind == BENCHMARK else f"{s.run.batch.kind}: {s.run.name}",
            f"{s.run.timestamp:%Y-%m-%d %H:%M}",
            state_of(db, s).value,
            f"{s.answered:,}/{s.expected_answers:,}",
            f"{s.graded:,}/{s.expected_evaluations:,}" if s.run.judges else ABSENT,
            f"{s.failed_answers + s.failed_evaluations:,}",
            describe_cost(s.spending),
        ]
        for s in summaries
    ]
    headers = ["Run", "Label", "Started (UTC)", "State", "Answered", "Graded", "Failed", "Spent"]
    return Grid(title="", headers=headers, rows=rows, text_columns=(1,))


def settings_grid(db: Database, summary: RunSummary) -> Grid:
    run, batch, student = summary.run, summary.run.batch, summary.run.student
    facts = {
        "State": f"{state_of(db, summary).value}. {batch.stop_reason or ''}".strip(),
        "Started": f"{run.timestamp:%Y-%m-%d %H:%M} UTC",
        "Student": student.name,
        "Version": student.settings.get("version"),
        "Hash": student.settings.get("hash", "")[:12],
        "Token limit": student.max_tokens,
        "Temperature": student.settings.get("temperature"),
        "Reasoning effort": student.settings.get("reasoning_effort"),
        "Hosts": ", ".join(student.settings.get("hosts") or ()),
        "Evaluators": ", ".join(member.name for member in run.evaluators),
        "Questions": f"{run.question_count:,}" + (f" × {batch.repeats}" if batch.repeats > 1 else ""),
        "Cap": None if batch.cap_nano is None else dollars(batch.cap_nano / NANO),
        "Folder": run.folder,
    }
    rows = [[name, str(value)] for name, value in facts.items() if value not in (None, "")]
    return Grid(title="", headers=[f"Run {run.id}", run.name], rows=rows, text_columns=(0, 1))


def sample_grid(db: Database, run: Run) -> Grid:
    """A few answers, wrong ones first, with the ids that open them."""
    records = transcripts.answer_records(db, run, range(min(run.question_count, 200)))
    records.sort(key=lambda record: record["correct"] != 0)
    shown = records[:_ANSWERS_LISTED]
    grades = transcripts.grade_records(db, run, [record["position"] for record in shown])
    marks = {(g["position"], g["repeat"]): said for g in grades if (said := g["detail"].get("in_words"))}
    rows = [
        [r["question_id"], marks.get((r["position"], r["repeat"])) or _mark(r), shorten(r["question"], 64)]
        for r in shown
    ]
    notes = [f"To read one with its grades: markscheme runs answer {run.id} QUESTION"] if rows else []
    return Grid(
        title="Some answers", headers=["Question", "Mark", ""], rows=rows, text_columns=(0, 1, 2), notes=notes
    )


def failures_grid(db: Database, run: Run) -> Grid:
    groups = transcripts.failures_by_cause(db, run)
    rows = [
        [
            *(group["model"], group["cause"], f"{group['count']:,}", "no" if group["for_good"] else "yes"),
            f"{group['question_id']}: {shorten(group['message'] or '', 300)}",
        ]
        for group in groups
    ]
    notes = [] if rows else ["Nothing failed."]
    if any(group["for_good"] for group in groups):
        notes.append(f"To repeat the calls that were refused: --resume --run {run.id} --retry-rejected")
    headers = ["Model", "Cause", "Count", "Owed", "For example"]
    return Grid(
        title=f"Failures in run {run.id}", headers=headers, rows=rows, text_columns=(0, 1, 4), notes=notes
    )


def answer_passages(db: Database, run: Run, question_id: str) -> list[tuple[str, str]]:
    """One question's answers and all their grades, as headings and text."""
    report = marking_report_for(run)
    numbered = report.positions_of(db, run, question_id) if report else []
    position = transcripts.position_of(db, run, question_id, numbered)
    answers = transcripts.answer_records(db, run, [position])
    grades = transcripts.grade_records(db, run, [position])
    if not answers:
        return [("Not answered yet", f"Run {run.id} has yet to ask this question.")]
    question = question_at(db, run, position)
    own_name = own_id(question.metadata)
    passages = [
        (f"Question {question.name}" + (f" ({own_name})" if own_name else ""), as_asked(question)),
        ("Reference", reference_for(run, question, in_short=True)),
    ]
    for answer in answers:
        repeat = f" {answer['repeat'] + 1}" if run.batch.repeats > 1 else ""
        facts = filter(
            None,
            (_mark(answer), answer["host"], answer["finish_reason"], duration(answer["latency_seconds"])),
        )
        for number, turn in enumerate(stored_turns(db, Job(run.id, position, answer["repeat"])), 1):
            if 1 < number <= 1 + len(question.later_turns):
                passages.append((f"The user, in turn {number}", question.later_turns[number - 2]))
            passages.append((f"Turn {number}", _turn_text(turn)))
        passages += [(name.capitalize(), as_words(value)) for name, value in answer["columns"].items()]
        passages.append((f"Reasoning{repeat}", answer["reasoning"]))
        own = [grade for grade in grades if grade["repeat"] == answer["repeat"]]
        if report and (marked := report.passages(db, run, position, answer["repeat"])):
            passages += [*marked, *(_grade_passage(grade) for grade in own if grade["status"] in FAILURES)]
            continue
        passages.append(
            (
                f"Answer{repeat} ({', '.join(facts)})",
                answer["error"] or answer["answer"] or ("(none)" if answer["answer"] is None else "(empty)"),
            )
        )
        passages += map(_grade_passage, own)
    return [(heading, _clipped(text)) for heading, text in passages if text]


def _mark(answer: Json) -> str:
    if answer["status"] == Status.MISSING:
        return "missing"
    if answer["status"] != Status.OK:
        return f"failed: {answer['cause']}"
    return {1: "right", 0: "wrong"}.get(answer["correct"], "unmarked")


def _turn_text(turn: Turn) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in turn.reply.tool_calls]
    observed = [
        f"  {name}: {value}" for name, value in (turn.observation or {}).items() if value not in (None, "")
    ]
    return "\n".join(filter(None, (turn.reply.text, *calls, *observed)))


def _grade_passage(grade: Json) -> tuple[str, str]:
    scores = ", ".join(f"{name} {value:g}" for name, value in grade["scores"].items())
    lines = [grade["feedback"], grade["final_answer"] and f"Final answer found: {grade['final_answer']}"]
    if grade["status"] != Status.OK:
        lines += [f"It replied: {reply}" for reply in grade["raw_replies"]]
    verdict = scores or (
        "cannot say" if grade["status"] == Status.ABSTAINED else grade["cause"] or grade["status"]
    )
    return f"{grade['evaluator']}: {verdict}", "\n".join(filter(None, lines)) or "(no feedback)"


def _clipped(text: str) -> str:
    hidden = len(text) - _LONGEST_TEXT_SHOWN
    ending = f"\n[{hidden:,} more characters are in answers.csv]" if hidden > 0 else ""
    return text[:_LONGEST_TEXT_SHOWN] + ending
