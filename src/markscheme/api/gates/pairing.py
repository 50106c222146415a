"""A run set against its baseline, question by question, whether that is a stored run or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markscheme.analysis import sequential
from markscheme.analysis.comparison import compare_runs
from markscheme.analysis.measures import Measure, UnlikeRuns, choose_measure
from markscheme.analysis.results import RunResults, may_stop_early
from markscheme.analysis.statistics import paired
from markscheme.analysis.statistics.means import Estimate, Floats, present
from markscheme.analysis.summary import RunSummary, bounded_gap
from markscheme.analysis.tables import Analysis
from markscheme.api.gates.baseline_file import DECIMALS, SavedBaseline, scored_by
from markscheme.core.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Pairing:
    baseline: str
    """What to call it."""
    measure: Measure
    positions: NDArray[np.intp]
    """Where the shared questions are in the run."""
    before: Floats
    after: Floats
    change: Estimate | None
    """The run minus the baseline, with the interval that decides."""
    is_clear: bool
    left_out: int
    baseline_size: int
    summaries: Sequence[RunSummary]
    """The run's, and then a stored baseline's."""


def with_stored_run(checked: Analysis, base: Analysis, by: str | None) -> Pairing:
    summaries = [*checked.summaries, *base.summaries]
    comparison = compare_runs(Analysis(checked.db, [*checked.results, *base.results], summaries), by)
    pair = comparison.pairs[0]
    pair = pair if pair.a.run.id == summaries[0].run.id else pair.reversed()
    return Pairing(
        baseline=f"run {pair.b.run.id}",
        measure=comparison.measure,
        positions=pair.a.positions,
        before=pair.b.scores,
        after=pair.a.scores,
        change=pair.deciding,
        is_clear=pair.winner is not None,
        left_out=pair.a.left_out + pair.b.left_out,
        baseline_size=pair.b.run.question_count,
        summaries=summaries,
    )


def with_file(checked: Analysis, saved: SavedBaseline, path: Path, by: str | None) -> Pairing:
    (results,) = checked.results
    measure = _shared_measure(results, saved, path, by)
    by_version = {int(q.version, 16): q.scores.get(measure.name, np.nan) for q in saved.questions}
    positions = np.flatnonzero(np.isin(results.versions, list(by_version)))
    if not positions.size:
        raise UnlikeRuns(
            f"No question of this run is in {path} with the same reference. Run the baseline's questions, "
            f"or run these with no gate and save them: `markscheme baseline save RUN {path}`."
        )
    after = measure.by_question(results)[positions]
    before = np.array([by_version[version] for version in results.versions[positions].tolist()])
    if (before > measure.scale.high + measure.span).any() or np.isnan(before).all():
        raise InputError(
            f"{path} has no {measure.name} scores on this run's questions and scale. "
            f"Restore it, or save it again with `markscheme baseline save RUN {path}`."
        )
    before = np.where(np.abs(before - after) < 10**-DECIMALS, after, before)
    if may_stop_early(results.run):
        change, is_clear = _by_betting(measure, results, positions, after - before)
    else:
        test = paired.compare(after, before)
        change = paired.deciding_interval(after, before, test.p_value) if test else None
        change = change and bounded_gap(change, measure.scale, before, after)
        is_clear = bool(test and test.distinguishable)
    unscored_before = np.isnan(before) & ~np.isnan(after)
    return Pairing(
        baseline=path.name,
        measure=measure,
        positions=positions,
        before=before,
        after=after,
        change=change,
        is_clear=is_clear,
        left_out=int(measure.left_out(results)[positions].sum() + unscored_before.sum()),
        baseline_size=len(saved.questions),
        summaries=checked.summaries,
    )


def _by_betting(
    measure: Measure, results: RunResults, positions: NDArray[np.intp], differences: Floats
) -> tuple[Estimate | None, bool]:
    """The usual test does not hold for a run that was free to stop early."""
    sequence = sequential.pair_sequence(measure, 2, results.lowest_share)
    # Taking out a judge's leniency can put a score just off the scale.
    reach = measure.span - results.lowest_share
    for difference in present(differences[: sequential.leading(measure.settled(results)[positions])]):
        sequence.add(float(np.clip(difference, -reach, reach)))
    return sequence.interval(), sequence.winner is not None


def _shared_measure(results: RunResults, saved: SavedBaseline, path: Path, by: str | None) -> Measure:
    run = results.run
    measure = choose_measure([run], by)
    ours, theirs = scored_by(run, measure), saved.scored_by.get(measure.name, {})
    if saved.judges and not run.judges and not by:
        difference = f"was graded by {', '.join(saved.judges)}, and this run has no judge"
    elif not theirs:
        difference = f"has no {measure.name} score, only {', '.join(saved.scored_by)}"
    elif ours.keys() != theirs.keys():
        difference = f"has {measure.name} from {', '.join(theirs)}, and this run from {', '.join(ours)}"
    elif ours != theirs and not measure.is_rate:  # As between runs, a checker's version may differ.
        what = "rubric or other settings" if measure.is_judged else "version"
        difference = f"was graded by {', '.join(theirs)} with another {what}"
    else:
        return measure
    raise UnlikeRuns(
        f"The baseline {path} {difference}, so a gap could come from the grading. Grade this run as the "
        f"baseline was, or run it with no gate and save it: `markscheme baseline save RUN {path}`."
    )
