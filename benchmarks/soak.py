"""Kill each kind of work again and again, against a provider that misbehaves, and check the promises.

python -m benchmarks.soak [--kinds rubric,pairwise] [--kills 12] [--faults 0.2] [--seed 1] [--capped]

Every reply carries a receipt. One that is found in the database after a kill is stored, and its request
must never come again.
"""

import argparse
import dataclasses
import itertools
import json
import random
import re
import signal
import sys
import threading
import time
from dataclasses import dataclass, field

from tests.release.scratch import scratch_workspace
from tests.support import kinds_of_work as work
from tests.support.forks import Fork, markscheme
from tests.support.provider import JUDGES, PASSING_FAULTS, Raw

QUESTIONS_A_KILL = 10
CAPS_TO_A_BILL = 4
"""Each time that the cap is reached, it rises by the clean run's bill divided by this."""
SMALLEST_CAP_USD = 0.02
_RECEIPT = re.compile(r" ?receipt-[a-j]{7}")
_LETTERS = str.maketrans("0123456789", "abcdefghij")  # Digits could be taken for an answer or a grade.
_PLACES = {"student_answers": "host, text", "turns": "reply", "evaluations": "raw_replies"}


@dataclass
class Tally:
    replies: int = 0
    bill_usd: float = 0
    kills: int = 0
    faults: int = 0
    stops_at_the_cap: int = 0
    highest_share_of_cap: float = 0
    stored: int = 0
    stored_and_bought_again: int = 0
    stored_and_lost: int = 0
    in_flight_and_bought_again: int = 0
    crashes: list = field(default_factory=list)
    figures: list = field(default_factory=list)


class Soak:
    def __init__(self, workspace, kind, questions):
        self.workspace, self.provider, self.kind = workspace, workspace.provider, kind
        self.tally, self.faults, self.faulty = Tally(), 0, random.Random()
        self.lock, self.serials = threading.Lock(), itertools.count()
        self.requests_by_receipt, self.stored, self.stored_requests = {}, set(), set()
        self.replies_left, self.process_ended, self.start_up_seconds = None, threading.Event(), 0.5
        self.provider.script = self.reply
        workspace.database().close()
        self.command = work.KINDS[kind](workspace, range(questions))
        self.earlier_runs, self.earlier_bill = work.run_ids(workspace), self.provider.spent
        self.note_what_is_stored()
        self.tally.replies = 0

    def reply(self, seen):
        request = seen.model, _RECEIPT.sub("", json.dumps(seen.body["messages"]))
        with self.lock:
            self.tally.stored_and_bought_again += request in self.stored_requests
            if self.faulty.random() < self.faults:
                self.tally.faults += 1
                return dataclasses.replace(self.faulty.choice(PASSING_FAULTS), then_close=True)
            receipt = f" receipt-{next(self.serials):07d}".translate(_LETTERS)
            self.requests_by_receipt[receipt.strip()] = request
            self.tally.replies += 1
            if is_held := self.replies_left == 0:
                process_ended = self.process_ended
            elif self.replies_left:
                self.replies_left -= 1
        if is_held:  # So that the kill lands, however slow the machine. The reply is billed all the same.
            process_ended.wait()
        return _with_receipt(work.reply(seen, self.provider), receipt, is_a_judge=seen.model in JUDGES)

    def note_what_is_stored(self):
        queries = (f"SELECT {columns} FROM {table}" for table, columns in _PLACES.items())  # noqa: S608
        text = str([work.rows_of(self.workspace, query) for query in queries])
        found = {receipt.strip() for receipt in _RECEIPT.findall(text)}
        self.tally.stored_and_lost += len(self.stored - found)
        self.stored, self.stored_requests = found, {self.requests_by_receipt[receipt] for receipt in found}

    @property
    def runs(self):
        return [run for run in work.run_ids(self.workspace) if run not in self.earlier_runs]

    def next_command(self):
        """Any but a plain `run` is typed again, and finds its own stored work."""
        is_plain = self.command[0] == "run" and self.command[1].startswith("--")
        return work.resuming(self.runs) if is_plain and self.runs else self.command

    def run_clean(self):
        self.workspace.run(*self.command)
        return self.finished()

    def run_troubled(self, clean, *, kills, faults, seed, is_capped):
        chance, tally = random.Random(seed), self.tally
        self.faults, self.faulty, self.provider.latency = faults, random.Random(seed), 0.02
        step = max(clean.bill_usd / CAPS_TO_A_BILL, SMALLEST_CAP_USD)
        cap, status, idle_rounds = step, None, 0
        while status != 0 and idle_rounds < 10 and not tally.crashes:
            replies, is_doomed = tally.replies, tally.kills < kills
            self.replies_left = chance.randint(1, max(clean.replies // (2 * kills), 1)) if is_doomed else None
            self.process_ended = threading.Event()
            capping = ("--max-cost", round(cap, 6)) if is_capped else ()
            command = (*self.next_command(), "--retry-wait", 0.01, *capping)
            process = Fork(markscheme, *command, output=self.workspace.folder / "output.txt")
            if is_doomed:
                self.kill_at_random(process, chance)
            status, said = process.wait(), self.workspace.output()
            self.process_ended.set()
            time.sleep(3 * self.provider.latency)  # A dead process's requests are still billed.
            self.note_what_is_stored()
            tally.kills += status == -signal.SIGKILL
            idle_rounds = 0 if tally.replies > replies else idle_rounds + 1
            if "Traceback" in said or status not in (0, 1, -signal.SIGKILL):
                tally.crashes.append(said[-2_000:])
            if is_capped:
                share = (self.provider.spent - self.earlier_bill) / cap
                tally.highest_share_of_cap = max(tally.highest_share_of_cap, share)
            if status == 1 and "Stopped by the cap" in said:
                tally.stops_at_the_cap += 1
                cap += step * (1 if is_doomed else 4 * CAPS_TO_A_BILL)
        return self.finished()

    def kill_at_random(self, process, chance):
        """One kill in five falls during start-up; the rest, while the last replies are being stored."""
        started, before = time.monotonic(), len(self.provider.requests)
        is_early, share, pause = chance.random() < 0.2, chance.random(), chance.uniform(0, 0.05)
        deadline = started + (share * self.start_up_seconds if is_early else 600)
        while self.replies_left and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.002)
        time.sleep(pause)
        process.kill()
        if requests := self.provider.requests[before:]:
            self.start_up_seconds = requests[0].at - started

    def finished(self):
        self.note_what_is_stored()
        tally, sent = self.tally, self.requests_by_receipt
        tally.stored, tally.bill_usd = len(self.stored), self.provider.spent - self.earlier_bill
        tally.stored_and_bought_again += len(self.stored) - len(self.stored_requests)
        tally.in_flight_and_bought_again = len(sent) - len(set(sent.values()))
        tally.figures = [] if tally.crashes else work.figures(self.workspace, self.kind, self.runs)
        return tally


def _with_receipt(reply, receipt, *, is_a_judge):
    if isinstance(reply, Raw):
        return dataclasses.replace(reply, body={"answer": reply.body["answer"] + receipt})
    text = reply.text and reply.text.replace('"feedback": "', f'"feedback": "{receipt} ', is_a_judge)
    # Replies that fill their limit cost nearly what was reserved, so a lost reservation would show.
    return dataclasses.replace(reply, text=text and text.ljust(4 * work.TOKEN_LIMIT), host=receipt.strip())


def soak(kind, *, kills, faults=0.2, seed=1, is_capped=False):
    """The tally of the troubled run, and the promises that it broke."""
    questions = QUESTIONS_A_KILL * kills
    with scratch_workspace() as workspace:
        clean = Soak(workspace, kind, questions).run_clean()
    with scratch_workspace() as workspace:
        trouble = {"kills": kills, "faults": faults, "seed": f"{seed} {kind}", "is_capped": is_capped}
        tally = Soak(workspace, kind, questions).run_troubled(clean, **trouble)
    broken = {
        f"only {tally.kills} kills landed": tally.kills < kills,
        "the soak cannot see every stored reply": clean.stored < clean.replies,
        f"it crashed: {tally.crashes}": tally.crashes,
        f"it gave {tally.figures}, and a clean run {clean.figures}": tally.figures != clean.figures,
        "a stored reply was bought again": tally.stored_and_bought_again or clean.stored_and_bought_again,
        "a stored reply was lost": tally.stored_and_lost,
        "the bill passed the cap": tally.highest_share_of_cap > 1,
    }
    return tally, [promise for promise, is_broken in broken.items() if is_broken]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kinds", default=",".join(work.KINDS), help="default: %(default)s")
    parser.add_argument("--kills", type=int, default=12, help="for each kind")
    parser.add_argument("--faults", type=float, default=0.2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--capped", action="store_true", help="under a cap, raised each time it is reached")
    given, faults = parser.parse_args(), []
    columns = ["Kind", "Kills", "Faults", "Stored replies", "Bought again", "In flight and bought again"]
    columns += ["Stops at the cap", "Highest share of the cap", "Promises"]
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for kind in given.kinds.split(","):
        tally, broken = soak(
            kind, kills=given.kills, faults=given.faults, seed=given.seed, is_capped=given.capped
        )
        row = [kind, tally.kills, tally.faults, tally.stored, tally.stored_and_bought_again]
        row += [tally.in_flight_and_bought_again, tally.stops_at_the_cap, f"{tally.highest_share_of_cap:.0%}"]
        print(f"| {' | '.join(map(str, row))} | {'BROKEN' if broken else 'kept'} |", flush=True)
        faults += [f"{kind}: {promise}" for promise in broken]
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
