"""The run's side of a cluster: hand jobs to the queues, and see that each comes back once."""

import itertools
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from dbos import WorkflowStatus

from markscheme.core.errors import StorageError
from markscheme.core.protocols import RetryPolicy
from markscheme.core.records import Job, Status
from markscheme.core.text import counted, shorten
from markscheme.database import Database, cluster, ledger
from markscheme.database.batches import Run
from markscheme.engines import Engine, Lane
from markscheme.engines.cluster.heartbeats import LiveWorkers
from markscheme.engines.cluster.messages import Terms, unpack_outcome
from markscheme.engines.cluster.queues import Queues
from markscheme.llm.directory import Directory
from markscheme.work.unit import CRASHED, Halt, Outcome

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.5
_FREE_JOBS_ON_A_WORKER = 16
_MOST_DEATHS = 3
"""A job that has been on this many dead workers may be what kills them."""


@dataclass(slots=True)
class _Open:
    job: Job
    lane: Lane
    deaths: int = 0


class ClusterEngine(Engine):
    def __init__(
        self,
        db: Database,
        runs: Sequence[Run],
        directory: Directory,
        *,
        policy: RetryPolicy,
        pool_sizes: tuple[int, int],
        per_worker: int | None,
    ) -> None:
        """`pool_sizes` bound each student's and each judge's jobs over the whole cluster."""
        self._db, self._per_worker = db, per_worker
        self._models = {
            (run.id, key): directory.canonical(spec.name)
            for run in runs
            for key, spec in run.responders.items()
            if spec.name
        }
        paces = {name: directory.pace_of(name) for name in self._models.values()}
        self._terms = Terms(
            batch_id=runs[0].batch.id,
            epoch=runs[0].batch.epoch,
            policy=policy,
            requests_per_minute={name: pace for name, pace in paces.items() if pace},
            service_tier=directory.service_tier,
            run_count=len(runs),
        )
        self._sizes = dict(zip(("student", "judge"), pool_sizes, strict=True))
        self._queues, self._workers = Queues(db, self._terms), LiveWorkers(db)
        self._ids = (f"{self._terms.prefix}{number}" for number in itertools.count())
        self._unsent: dict[str, _Open] = {}
        self._sent: dict[str, _Open] = {}
        self._outcomes: list[Outcome] = []
        self._shared_among: dict[str, int] = {}
        """By queue, the number of workers that its limits were set for."""
        self._dropped: set[Lane] = set()
        self._is_stopping = self._is_cut_off = False
        self._next_round = 0.0

    def submit(self, job: Job, lane: Lane) -> None:
        self._unsent[next(self._ids)] = _Open(job, lane)

    def collect(self, wait_seconds: float) -> list[Outcome]:
        try:
            if time.monotonic() >= self._next_round:
                self._do_the_round()
            self._send()
            time.sleep(wait_seconds)
            self._take_back(self._queues.ended() if self._sent else [])
        except StorageError as error:
            self._is_cut_off = True
            self._give_up(self._sent, str(error))
            self._give_up(self._unsent, str(error))
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def drop(self, lane: Lane) -> None:
        self._dropped.add(lane)
        self._next_round = 0

    def stop(self) -> None:
        self._is_stopping = True
        self._next_round = 0

    def close(self) -> None:
        # Until a worker has been seen, DBOS's tables may not exist.
        self._queues.close(tidily=bool(self._sent or self._shared_among) and not self._is_cut_off)

    def _do_the_round(self) -> None:
        self._workers.take_heartbeats()
        if self._is_stopping and self._shared_among:
            self._queues.shut()
            self._shared_among.clear()
        for lane in self._dropped if self._shared_among else ():
            self._queues.set_aside(lane)
        if self._sent:
            self._rescue(self._queues.held_by(self._workers.dead))
        cluster.cancel_unclaimed(
            self._db, [id_ for id_, open_ in self._sent.items() if self._is_withdrawn(open_)]
        )
        patience = self._terms.policy.timeout
        if (
            not self._workers.ready
            and self._workers.seconds_without_workers > patience
            and not self._is_stopping
        ):
            cluster.cancel_unclaimed(self._db, list(self._sent))
            self._give_up(self._unsent, f"No worker was alive for {patience:g} s, which is the --timeout.")
        self._next_round = time.monotonic() + _ROUND_SECONDS

    def _send(self) -> None:
        for job_id in [job_id for job_id, open_ in self._unsent.items() if self._is_withdrawn(open_)]:
            self._outcomes.append(Outcome(self._unsent.pop(job_id).job, halt=Halt.STOPPING))
        if not self._workers.ready or self._is_stopping:
            return
        if not self._shared_among:
            self._queues.clear_up_after_others()
        jobs = {id_: (self._queue_for(open_), open_.job, open_.lane) for id_, open_ in self._unsent.items()}
        for queue in {*self._shared_among, *(queue for queue, *_ in jobs.values())}:
            if self._shared_among.get(queue) != self._workers.ready:
                self._share_out(queue)
        if jobs:
            self._queues.put(jobs)
            self._sent |= self._unsent
            self._unsent.clear()

    def _share_out(self, queue: str) -> None:
        """An even share each, or the first worker to poll would take every place."""
        self._shared_among[queue] = self._workers.ready
        size = self._sizes.get(queue.partition(" ")[0])
        share = math.ceil(size / self._workers.ready) if size else self._per_worker or _FREE_JOBS_ON_A_WORKER
        self._queues.open(queue, in_all=size, on_a_worker=min(share, self._per_worker or share))

    def _take_back(self, ended: Sequence[WorkflowStatus]) -> None:
        for record, open_ in self._release(ended):
            if record.status == "CANCELLED":
                self._unsent[next(self._ids)] = open_
            elif record.status != "SUCCESS" or not record.output:
                fault = shorten(f"Worker {record.executor_id}: {record.error or record.status}", 300)
                self._outcomes.append(Outcome(open_.job, Status.FAILED, CRASHED, fault))
            elif (outcome := unpack_outcome(record.output)).halt is Halt.STOPPING:
                self._unsent[next(self._ids)] = open_  # Its worker is leaving, which need not stop us.
            else:
                self._outcomes.append(outcome)

    def _rescue(self, orphans: Sequence[WorkflowStatus]) -> None:
        lost = self._release(orphans)
        for _, open_ in lost:
            open_.deaths += 1
            if open_.deaths < _MOST_DEATHS:
                self._unsent[next(self._ids)] = open_
            else:
                fault = f"{_MOST_DEATHS} workers died while they held this job."
                log.warning("%s It stays owed.", fault)
                self._outcomes.append(Outcome(open_.job, Status.FAILED, CRASHED, fault))
        if lost:
            ledger.forfeit(self._db, [open_.job for _, open_ in lost])
            workers = ", ".join(sorted({str(record.executor_id) for record, _ in lost}))
            log.warning("Lost worker %s, and took back %s.", workers, counted(len(lost), "job"))

    def _release(self, records: Sequence[WorkflowStatus]) -> list[tuple[WorkflowStatus, _Open]]:
        self._queues.remove(records)
        return [(record, open_) for record in records if (open_ := self._sent.pop(record.workflow_id, None))]

    def _give_up(self, jobs: dict[str, _Open], reason: str) -> None:
        self._outcomes += [Outcome(open_.job, message=reason, halt=Halt.RUN) for open_ in jobs.values()]
        jobs.clear()

    def _is_withdrawn(self, open_: _Open) -> bool:
        return self._is_stopping or open_.lane in self._dropped

    def _queue_for(self, open_: _Open) -> str:
        model = self._models.get((open_.job.run_id, open_.job.evaluator_id), "")
        return f"{open_.lane.pool} {model}".strip()
