"""A pool of threads that is fair between lanes, and in which a sleeping job holds no place."""

import contextlib
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator

from markscheme.core.records import Job
from markscheme.engines import Lane


class Pool:
    """At most `size` jobs are awake at once, and at most `size` of any one lane are under way.

    The standard executor has one queue, so a throttled model's jobs would fill every thread with
    waiting. Here a job that sleeps lends its place to another lane, on a thread started for it.
    """

    def __init__(self, size: int, work: Callable[[Lane, Job], None]) -> None:
        self._size, self._work = size, work
        self._lock = threading.Lock()
        self._has_job, self._has_place = threading.Condition(self._lock), threading.Condition(self._lock)
        self._waiting: dict[Lane, deque[Job]] = defaultdict(deque)
        self._under_way: Counter[Lane] = Counter()
        self._handed_over: deque[tuple[Lane, Job]] = deque()
        self._awake = self._waking = self._idle = 0
        self._is_closed = False

    def submit(self, lane: Lane, job: Job) -> None:
        with self._lock:
            self._waiting[lane].append(job)
            self._fill_a_place()

    def drop(self, lane: Lane) -> deque[Job]:
        with self._lock:
            return self._waiting.pop(lane, deque())

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._has_job.notify_all()

    @contextlib.contextmanager
    def asleep(self) -> Iterator[None]:
        """For a job to wait in."""
        with self._lock:
            self._awake -= 1
            self._has_place.notify()
            self._fill_a_place()
        try:
            yield
        finally:
            with self._lock:
                self._waking += 1
                self._has_place.wait_for(lambda: self._awake < self._size)
                self._waking -= 1
                self._awake += 1

    def _take(self) -> tuple[Lane, Job] | None:
        """Claim a place and the next job: from the least busy lane, and of those the one furthest behind."""
        if self._awake + self._waking >= self._size:
            return None
        ready = [
            (self._under_way[lane], jobs[0].position, lane)
            for lane, jobs in self._waiting.items()
            if jobs and self._under_way[lane] < self._size
        ]
        if not ready:
            return None
        lane = min(ready)[2]
        self._awake += 1
        self._under_way[lane] += 1
        return lane, self._waiting[lane].popleft()

    def _fill_a_place(self) -> None:
        if not (taken := self._take()):
            return
        if self._idle > len(self._handed_over):
            self._handed_over.append(taken)
            self._has_job.notify()
        else:
            threading.Thread(target=self._serve, args=(taken,), daemon=True).start()

    def _serve(self, taken: tuple[Lane, Job] | None) -> None:
        while taken:
            lane, job = taken
            self._work(lane, job)
            with self._lock:
                self._awake -= 1
                self._under_way[lane] -= 1
                if self._waking:
                    self._has_place.notify()
                taken = self._take() or self._wait_for_a_job()

    def _wait_for_a_job(self) -> tuple[Lane, Job] | None:
        self._idle += 1
        self._has_job.wait_for(lambda: self._handed_over or self._is_closed)
        self._idle -= 1
        return self._handed_over.popleft() if self._handed_over else None
