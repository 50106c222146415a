"""What a run says before it spends anything, and what a dry run shows instead of spending."""

import json

from markscheme.analysis.run_differences import unapplied
from markscheme.analysis.verdict import joined
from markscheme.core.records import NANO, NOBODY, STUDENT, Request
from markscheme.core.text import counted, dollars
from markscheme.database.batches import BENCHMARK, Run
from markscheme.database.questions import questions_by_source, stored_questions
from markscheme.evaluators import build_evaluator
from markscheme.reports.console import say, show
from markscheme.reports.grid import Grid, show_grids
from markscheme.reports.layouts import layout_lines
from markscheme.reports.task_reports import report_for
from markscheme.runs.cost_estimate import Ceiling
from markscheme.runs.invocation import Invocation
from markscheme.students import build_responder
from markscheme.tasks import build_task

_SOURCES_LISTED = 12
_LONGEST_PROMPT_SHOWN = 8_000


def announce(invocation: Invocation) -> None:
    runs, options = invocation.runs, invocation.options
    batch, first = runs[0].batch, runs[0]
    for notice in invocation.notices:
        say(notice, "yellow")
    sources = questions_by_source(invocation.db, first)
    repeats = f", {batch.repeats} times each" if batch.repeats > 1 else ""
    noun = report.noun if (report := report_for(first)) else "question"
    say(f"{counted(first.question_count, noun)} from {counted(len(sources), 'file')}{repeats}", "bold")
    for source, count in sources[:_SOURCES_LISTED]:
        say(f"  {count:>6,}  {source}")
    if rest := sources[_SOURCES_LISTED:]:
        say(f"  {sum(count for _, count in rest):>6,}  in {counted(len(rest), 'other file')}")
    for line in layout_lines(first.notes.get("layouts", ())):
        say(line)
    for run in runs if first.student.name else ():
        name = "Student" if options.dry_run else f"{'Resuming run' if options.resume else 'Run'} {run.id}"
        student = build_responder(run.student, invocation.directory)
        about = student.description(is_to_be_asked=bool(invocation.owed[run.id].answers))
        say(f"{name}: {run.name}" + (f", {about}" if about else ""))
    dealt = f", {first.judges_per_answer} to each answer" if first.deal else ""
    say(f"Judges: {', '.join(judge.name for judge in first.judges) or 'none'}{dealt}")
    if first.settler and first.settler.judge:
        say(f"Where the checker cannot mark an answer, one more call asks {first.settler.judge.name}.")
    pilot = f" A pilot of {counted(first.end, 'random question')}." if batch.horizon else ""
    cap = (
        "No spending cap (--max-cost sets one)."
        if batch.cap_nano is None
        else f"Cap: {dollars(batch.cap_nano / NANO)}."
    )
    at_most = "at most " if options.until_decided and any(invocation.owed.values()) else ""
    say(f"Calls to make: {at_most}{_calls(invocation)}.{pilot} {cap}")
    for warning in warnings(invocation):
        say(f"Warning: {warning}", "yellow")


def say_ceiling(invocation: Invocation) -> None:
    if any(invocation.owed.values()):
        ceiling = dry_run_of(invocation)[0]
        say(f"{ceiling.title}. {ceiling.notes[0]}")


def show_dry_run(invocation: Invocation) -> None:
    ceiling, samples = dry_run_of(invocation)
    for role, request in samples.items():
        show(f"\n──── One {role} prompt ────", "bold")
        show(_as_text(request))
    show("")
    show_grids([ceiling])


def dry_run_of(invocation: Invocation) -> tuple[Grid, dict[str, Request]]:
    """The ceiling on the cost; and by role, one request as it would be sent."""
    totals, counts, samples = Ceiling(invocation.db, invocation.directory, invocation.runs).of_all_owed()
    can_pilot = invocation.runs[0].batch.kind == BENCHMARK
    rows = [
        [model, role, f"{counts[model, role]:,}", dollars(None if nano is None else nano / NANO)]
        for (model, role), nano in totals.items()
    ]
    uncovered = {
        (run.student.name, STUDENT)
        for run in invocation.runs
        if not build_responder(run.student, invocation.directory).is_covered_by_cap
    }
    covered = [nano for key, nano in totals.items() if key not in uncovered]
    ceiling, advice = dollars(None), ""
    if unpriced := [key[0] for key, nano in totals.items() if nano is None and key not in uncovered]:
        basis = f"No price is known for {joined(list(dict.fromkeys(unpriced)))}."
    elif totals and not covered:
        basis = "Only your application is called, and markscheme cannot tell what it will spend."
    else:
        ceiling = dollars(sum(filter(None, covered)) / NANO)
        ceiling += ", plus whatever your application spends" * (len(covered) < len(totals))
        basis = "The ceiling assumes that every reply runs to its token limit, and leaves out retries."
        advice = f"Most runs cost far less{': --pilot 20 measures it' if can_pilot else ''}. "
    notes = [basis, f"{advice}Nothing was spent."]
    title, headers = f"Cost ceiling: {ceiling}", ["Model", "Role", "Calls", "At most"]
    return Grid(title=title, headers=headers, rows=rows, text_columns=(0, 1), notes=notes), samples


def _calls(invocation: Invocation) -> str:
    def grades(run: Run) -> int:
        owed = invocation.owed[run.id]
        return owed.answers * run.judges_per_answer + sum(
            owed.grades.get(judge.id, 0) for judge in run.judges
        )

    turns = max(_most_turns(invocation, run) for run in invocation.runs)
    answers = sum(
        invocation.owed[run.id].answers for run in invocation.runs if run.student.kind != NOBODY.kind
    )
    each = f" (up to {turns} turns each)" if turns > 1 and answers else ""
    calls = max((build_evaluator(judge.spec).most_requests for judge in invocation.runs[0].judges), default=1)
    grading = counted(sum(map(grades, invocation.runs)), "grade") + f" (up to {calls} calls each)" * (
        calls > 1
    )
    return (
        f"{counted(answers, 'answer')}{each} and {grading}"
        if answers
        else grading
        if any(map(grades, invocation.runs))
        else "none"
    )


def _most_turns(invocation: Invocation, run: Run) -> int:
    task = build_task(run.task)
    # Only a task that observes works out its own turns, so the others' questions need not be read.
    stored = stored_questions(invocation.db, run) if task.observes else ()
    usual = max(task.most_turns, run.notes.get("most_turns", 1))
    return max((task.turns_for(question) for _, _, question in stored), default=usual)


def warnings(invocation: Invocation) -> list[str]:
    directory, runs = invocation.directory, invocation.runs
    judges = {directory.canonical(each.judge.name) for run in runs for each in run.judges if each.judge}
    students = [run.student.name for run in runs if run.batch.kind == BENCHMARK]
    warnings = [
        f"{name} grades its own answers, and models tend to favour their own. Add another judge."
        for name in dict.fromkeys(students)
        if directory.canonical(name) in judges
    ]
    return [*warnings, *dict.fromkeys(words for run in runs for words in unapplied(run))]


def _as_text(request: Request) -> str:
    parts = []
    for message in request.messages:
        content = message["content"]
        text = (
            content
            if isinstance(content, str)
            else "\n".join(part.get("text", "[image]") for part in content)
        )
        if len(text) > _LONGEST_PROMPT_SHOWN:
            text = f"{text[:_LONGEST_PROMPT_SHOWN]}\n[{len(text) - _LONGEST_PROMPT_SHOWN:,} more characters]"
        parts.append(f"[{message['role']}]\n{text}" if len(request.messages) > 1 else text)
    return "\n\n".join(parts + [f"[tool] {json.dumps(tool['function'])}" for tool in request.tools])
