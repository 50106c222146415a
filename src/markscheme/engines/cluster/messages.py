"""What a coordinator and its workers agree on: names, and jobs and outcomes as plain JSON."""

import dataclasses
import importlib.metadata
import re
from collections.abc import Mapping
from dataclasses import dataclass

from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job, Json, Status
from markscheme.core.text import storable
from markscheme.engines import Lane
from markscheme.work.unit import Halt, Outcome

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


def pack_job(terms: Terms, job: Job, lane: Lane) -> tuple[Json, Json, Json]:
    return dataclasses.asdict(terms), dataclasses.asdict(job), dataclasses.asdict(lane)


def unpack_job(terms: Json, job: Json, lane: Json) -> tuple[Terms, Job, Lane]:
    return Terms(**{**terms, "policy": RetryPolicy(**terms["policy"])}), Job(**job), Lane(**lane)


def pack_outcome(outcome: Outcome) -> Json:
    words = {"status": outcome.status, "cause": outcome.cause, "halt": outcome.halt}
    rest = {"message": storable(outcome.message), "has_failed_before": outcome.has_failed_before}
    return {name: word and str(word) for name, word in words.items()} | rest


def unpack_outcome(job: Job, packed: Json) -> Outcome:
    status, halt = packed["status"], packed["halt"]
    return Outcome(
        job,
        status and Status(status),
        packed["cause"],
        packed["message"],
        halt and Halt(halt),
        packed["has_failed_before"],
    )
