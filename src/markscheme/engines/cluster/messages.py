"""What a coordinator and its workers agree on: names, and jobs and outcomes as plain JSON."""

import dataclasses
import functools
import importlib.metadata
import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job, Json
from markscheme.core.text import storable
from markscheme.engines import Lane
from markscheme.work.unit import Outcome

APPLICATION = "markscheme"
WORKFLOW = "do_job"
VERSION = importlib.metadata.version("markscheme")
"""A worker takes only the jobs of its own version, since another might grade differently."""

BEATS_UNTIL_MISSING = 4
BEATS_UNTIL_DEAD = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    """What a worker needs to know of an invocation, beyond what the database holds."""

    batch_id: int
    epoch: int
    policy: RetryPolicy
    requests_per_minute: Mapping[str, float]
    """By each paced model's canonical name."""
    service_tier: str | None = None
    run_count: int = 1

    @property
    def prefix(self) -> str:
        """Begins the name of each of its queues and jobs."""
        return f"{self.batch_id}.{self.epoch}."


def batch_and_epoch(name: str) -> tuple[int, int] | None:
    found = re.match(r"(\d+)\.(\d+)\.", name)
    return (int(found[1]), int(found[2])) if found else None


def aside(lane: Lane) -> str:
    """After the prefix, the name of the queue which says that the lane is set aside."""
    return f"aside {lane.pool} {lane.name}"


_ORDER, _OUTCOME = TypeAdapter(tuple[Terms, Job, Lane]), TypeAdapter(Outcome)
pack_job, unpack_job = functools.partial(_ORDER.dump_python, mode="json"), _ORDER.validate_python
unpack_outcome = _OUTCOME.validate_python


def pack_outcome(outcome: Outcome) -> Json:
    cleaned = dataclasses.replace(outcome, message=storable(outcome.message))
    return dict(_OUTCOME.dump_python(cleaned, mode="json"))
