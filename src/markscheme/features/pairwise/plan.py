"""Find or make the run of each pair that a command names, and bring it up to date with the stored answers."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markscheme.analysis.verdict import joined
from markscheme.core.columns import require_columns, whole_row
from markscheme.core.errors import InputError
from markscheme.core.experiment import PACE, Experiment, options_in
from markscheme.core.records import NOBODY, Answer, Question, Spec
from markscheme.core.resources import local_or_bundled, usual_prompt
from markscheme.core.text import read_text
from markscheme.database import Database, Transaction, changes, ledger, pairs
from markscheme.database.batches import BENCHMARK, PlannedRun, Run, RunEvaluator, find_run, list_runs
from markscheme.database.locks import BatchLock
from markscheme.database.owed import is_unfinished
from markscheme.database.pairs import PAIRWISE, AnswerKey, StoredAnswer
from markscheme.features.pairwise.comparisons import comparison, shared_keys
from markscheme.features.pairwise.judge import PreferenceJudge, preference_spec
from markscheme.llm.directory import DEFAULT_MODEL, Directory
from markscheme.runs import panel
from markscheme.runs.cost_estimate import require_prices
from markscheme.runs.invocation import Invocation, check_results_dir, directory_for, invocation_of
from markscheme.students import build_responder

PROMPT = "pairwise_prompt.md"
_EVERY_PAIR = 0
"""No batch has this id. Its lock keeps out a second command, which might need the same verdicts."""


@dataclass(frozen=True, slots=True)
class _Pair:
    sides: tuple[Run, Run]
    """The older first, however they were named."""
    run: Run | None
    """Their own, if they have been compared before."""


@contextlib.contextmanager
def invoke_pairs(names: Sequence[str], baseline: str | None, options: Experiment) -> Iterator[Invocation]:
    """The pairs' runs, in one batch that this command holds. A dry run leaves no trace."""
    if options.evaluator_models is not None and not options.evaluator_models:
        raise InputError("Preferences need a judge. Name one or more with --evaluator-models.")
    with contextlib.ExitStack() as held:
        db = held.enter_context(Database(options.db, create=False))
        _lock_out_others(db, held)
        is_named = names or baseline or not options.resume
        chosen = _named_pairs(db, names, baseline, options) if is_named else _pairs_to_resume(db, options.run)
        earlier = sorted((pair.run for pair in chosen if pair.run), key=lambda run: run.batch.id)
        resumed = earlier[-1].batch if options.resume else None
        lock = held.enter_context(BatchLock(db, resumed.id)) if resumed else None
        left_behind = held.enter_context(contextlib.ExitStack())
        for batch_id in {run.batch.id for run in earlier if not resumed or run.batch.id != resumed.id}:
            left_behind.enter_context(BatchLock(db, batch_id))
        options = options.over(resumed.settings) if resumed else options
        cap_nano = resumed.cap_nano if resumed and options.cap_nano is None else options.cap_nano
        directory = directory_for(options)
        judges = _judges(earlier[-1].judges if earlier else [], options, directory)
        planned = [_planned(pair, judges) for pair in chosen]
        notices = _check_judges(chosen, planned, directory, is_capped=cap_nano is not None)
        comparisons = _comparisons(db, chosen, PreferenceJudge(judges[0].spec["prompt"]))
        if options.dry_run:
            held.enter_context(db.rehearsal())
        else:
            check_results_dir(options)
        kept = {
            name: value for name, value in options.given.items() if name in ("results_dir", *options_in(PACE))
        }

        def arrange(connection: Transaction) -> tuple[int, list[int]]:
            batch_id, run_ids = resumed.id if resumed else pairs.new_batch(connection), []
            for pair, plan, wanted in zip(chosen, planned, comparisons, strict=True):
                run_ids.append(pair.run.id if pair.run else pairs.new_run(connection, batch_id, plan))
                if pair.run:
                    pairs.move_run(connection, pair.run, batch_id)
                changes.set_evaluators(connection, run_ids[-1], judges)
                pairs.set_comparisons(connection, run_ids[-1], wanted)
                if options.retry_rejected:
                    changes.reopen_rejected(connection, run_ids[-1])
            pairs.share_verdicts(connection, sorted(run_ids), [judge.id for judge in judges])
            changes.update_batch(connection, batch_id, cap_nano=cap_nano, settings=kept)
            ledger.open_epoch(connection, batch_id)
            return batch_id, run_ids

        batch_id, run_ids = db.transact(arrange)
        comparisons.clear()
        left_behind.close()
        lock = None if options.dry_run else lock or held.enter_context(BatchLock(db, batch_id))
        runs = [run for run in list_runs(db, batch_id=batch_id) if run.id in run_ids]
        yield invocation_of(db, directory, options, runs, notices, lock)


def pass_on_verdicts(db: Database, batch_id: int) -> None:
    """To the batch's comparisons that waited for them, and to unfinished pairs that a resume would buy."""
    for group in _started_together(list_runs(db, kind=PAIRWISE)):
        if group[0].batch.id == batch_id or any(is_unfinished(db, run) for run in group):
            run_ids, judges = [run.id for run in group], [judge.id for judge in group[0].judges]
            db.transact(functools.partial(pairs.share_verdicts, run_ids=run_ids, judges=judges))


def _started_together(runs: Sequence[Run]) -> list[list[Run]]:
    """Those of one batch that have the same judges, latest last."""

    def key(run: Run) -> tuple[int, list[int]]:
        return run.batch.id, sorted(judge.id for judge in run.judges)

    return [list(group) for _, group in itertools.groupby(sorted(runs, key=key), key)]


def _lock_out_others(db: Database, held: contextlib.ExitStack) -> None:
    try:
        held.enter_context(BatchLock(db, _EVERY_PAIR))
    except InputError:
        raise InputError(
            f"Another `markscheme pairwise` is working on {db.location}, and may need the same verdicts. "
            "Wait for it, or end it with `markscheme runs stop RUN`."
        ) from None


def _named_pairs(
    db: Database, names: Sequence[str], baseline: str | None, options: Experiment
) -> list[_Pair]:
    if options.run:
        raise InputError("--run names the runs of pairs to resume. Give either that or the runs to compare.")
    base = find_run(db, baseline, kind=BENCHMARK) if baseline else None
    named = [*(find_run(db, name, kind=BENCHMARK) for name in names), *filter(None, [base])]
    runs = sorted({run.id: run for run in named}.values(), key=lambda run: run.id)
    if len(runs) < 2:
        raise InputError("Name two or more different runs to compare. `markscheme runs` lists them.")
    known = {tuple(run.notes["pair"]): run for run in list_runs(db, kind=PAIRWISE)}
    chosen = [
        _Pair((one, other), known.get((one.id, other.id)))
        for one, other in itertools.combinations(runs, 2)
        if base is None or base.id in (one.id, other.id)
    ]
    if options.resume and not any(pair.run for pair in chosen):
        raise InputError("Those runs have not been compared yet. To start, leave out --resume.")
    return chosen


def _pairs_to_resume(db: Database, names: Sequence[str]) -> list[_Pair]:
    """Those named, else the latest unfinished command's, else the latest command's."""
    benchmarks = {run.id: run for run in list_runs(db)}
    runs = [find_run(db, name, kind=PAIRWISE) for name in names] or list_runs(db, kind=PAIRWISE)
    runs = list({run.id: run for run in runs if benchmarks.keys() >= set(run.notes["pair"])}.values())
    if not runs:
        raise InputError(
            f"{db.location} has no pair to resume whose two runs are still there. "
            "To start, name two runs and leave out --resume."
        )
    groups = _started_together(runs)
    if names and len(groups) > 1:
        raise InputError("Those pairs were started by different commands. Resume them one at a time.")
    unfinished = [group for group in groups if any(is_unfinished(db, run) for run in group)]
    runs = (unfinished or groups)[-1]
    return [_Pair((benchmarks[run.notes["pair"][0]], benchmarks[run.notes["pair"][1]]), run) for run in runs]


def _judges(earlier: Sequence[RunEvaluator], options: Experiment, directory: Directory) -> list[RunEvaluator]:
    """With no judge named, or on a resume, pairs that have been judged keep their prompt too."""
    marking: Spec
    if earlier and not options.evaluation_prompt and (options.resume or not options.evaluator_models):
        marking = earlier[0].spec
    else:
        file = (
            local_or_bundled(options.evaluation_prompt) if options.evaluation_prompt else usual_prompt(PROMPT)
        )
        marking = preference_spec(read_text(file), str(file))
    names = options.evaluator_models or [judge.name for judge in earlier] or [DEFAULT_MODEL]
    return panel.judges(names, marking, options, directory, earlier)


def _planned(pair: _Pair, judges: Sequence[RunEvaluator]) -> PlannedRun:
    return PlannedRun(
        label=" vs ".join(side.name for side in pair.sides),
        student=NOBODY,
        task={"kind": "pair"},
        evaluators=judges,
        notes={"pair": [side.id for side in pair.sides]},
    )


def _check_judges(
    chosen: Sequence[_Pair], planned: Sequence[PlannedRun], directory: Directory, *, is_capped: bool
) -> list[str]:
    """Before any is stored, so that a mistyped judge displaces none. Returns what to tell the user."""
    judges = planned[0].judges
    notices: list[str] = []
    before = {judge.id: judge for pair in chosen if pair.run for judge in pair.run.judges}
    for member in judges:
        if member.judge and member.id not in before:
            notices += build_responder(member.judge, directory).prepare()
    if is_capped:
        require_prices(directory, planned[:1])
    prompt = judges[0].spec["prompt"]
    if any(judge.spec["prompt"] != prompt for judge in before.values()):
        notices.append("The prompt has changed. Verdicts under the old one are kept, so going back is free.")
    if dropped := {judge.name for judge in before.values()} - {judge.name for judge in judges}:
        notices.append(
            f"{joined(sorted(dropped))} will no longer judge. The verdicts are kept, so going back is free."
        )
    students = {
        directory.canonical(side.student.name)
        for pair in chosen
        for side in pair.sides
        if side.student.kind == "model"
    }
    return notices + [
        f"Warning: {judge.name} judges its own answers, and may favour them. Add another judge."
        for judge in judges
        if judge.spec["model"] in students
    ]


def _comparisons(
    db: Database, chosen: Sequence[_Pair], judge: PreferenceJudge
) -> list[dict[AnswerKey, tuple[Question, Answer]]]:
    answers: dict[int, dict[AnswerKey, StoredAnswer]] = {
        run.id: pairs.stored_answers(db, run)
        for run in {run.id: run for pair in chosen for run in pair.sides}.values()
    }
    columns = (
        name for of_run in answers.values() for each in of_run.values() for name in whole_row(each.question)
    )
    require_columns(judge.columns, columns, "The pairwise prompt")
    found = []
    for pair in chosen:
        sides = [answers[run.id] for run in pair.sides]
        keys = shared_keys(*({key: each.stamp for key, each in side.items()} for side in sides))
        if not keys:
            one, other = pair.sides
            raise InputError(
                f"Runs {one.id} ({one.name}) and {other.id} ({other.name}) have answered no question "
                "in common, with the same reference. Leave one out, or put a model through a run's "
                f"questions with `markscheme run --like {one.id} --student-model MODEL`."
            )
        found.append(
            {
                key: comparison(
                    key,
                    pair.sides,
                    [side[key] for side in sides],
                    judge.columns,
                    with_solution=judge.reads_solution,
                )
                for key in keys
            }
        )
    return found
