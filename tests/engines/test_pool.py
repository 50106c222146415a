import queue
import random
import threading
import time
from collections import Counter

from markscheme.core.records import Job
from markscheme.engines import Lane
from markscheme.engines.pool import Pool


def test_sleeping_jobs_lend_their_places_and_the_size_is_never_passed():
    chance, lock, done = random.Random(1), threading.Lock(), queue.SimpleQueue()
    now, peak = Counter(), Counter()

    def count(change, *names):
        with lock:
            for name in names:
                now[name] += change
                peak[name] = max(peak[name], now[name])

    def work(lane, job):
        count(+1, "awake", "under way", job.run_id)
        for _ in range(job.repeat):
            count(-1, "awake")
            with pool.asleep():
                time.sleep(0.003)
            count(+1, "awake")
            time.sleep(0.0005)
        count(-1, "awake", "under way", job.run_id)
        done.put(job)

    pool = Pool(3, work)
    jobs = [Job(chance.randrange(3), position, chance.randrange(3)) for position in range(300)]
    for job in jobs:
        pool.submit(Lane("student", str(job.run_id)), job)
    assert {done.get(timeout=60) for _ in jobs} == set(jobs)
    pool.close()
    assert max(peak[name] for name in ("awake", 0, 1, 2)) == 3 < peak["under way"]
