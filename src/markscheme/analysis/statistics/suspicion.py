"""Which references deserve a second look, because the students agree on something else."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

REFERENCE = 0
"""The group of the answers that match the reference."""
WEAK_ACCURACY = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Suspicion:
    rival: int | None
    """The commonest group apart from the reference's, if there is one."""
    rival_share: float
    reference_share: float

    @property
    def score(self) -> float:
        """From -1, where all match the reference, to 1, where all give one other answer."""
        return self.rival_share - self.reference_share


def suspicion(groups_by_model: Iterable[Sequence[int | None]]) -> Suspicion | None:
    """For one question, from each model's answers as the numbers of their groups of equal answers.

    None stands for an answer that could not be read: it counts, but agrees with no other. Each model
    has one vote, shared among its repeats. The result is None if no model answered.
    """
    models = [groups for groups in groups_by_model if len(groups)]
    if not models:
        return None
    shares: defaultdict[int, float] = defaultdict(float)
    for groups in models:
        for group in groups:
            if group is not None:
                shares[group] += 1 / len(groups) / len(models)
    reference_share = shares.pop(REFERENCE, 0.0)
    rival = max(shares, key=shares.__getitem__, default=None)
    rival_share = 0.0 if rival is None else shares[rival]
    return Suspicion(rival=rival, rival_share=rival_share, reference_share=reference_share)


def models_are_weak(shares_right: Sequence[float]) -> bool:
    """Whether the students are wrong so often that their shared slips will crowd out bad references."""
    return bool(shares_right) and fmean(shares_right) < WEAK_ACCURACY
