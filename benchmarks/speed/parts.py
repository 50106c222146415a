"""The benchmark's parts. Each prints its table and returns its targets."""

import os
import shutil
from dataclasses import dataclass

from benchmarks.speed.bench import median, require_every_call, run_in, timed
from benchmarks.speed.history import make_unfinished_run
from benchmarks.speed.tools import FLOOR, MARKSCHEME, OURS, Markscheme, count_in

CROWD = 512
# Some threads are always between calls, so two pools of 256 would seldom all be in flight.
CROWD_POOL, CROWD_REPLY_SECONDS = 288, 4
OWED = 5
MOST_MEGABYTES = 150


@dataclass(frozen=True, kw_only=True)
class Scale:
    """Numbers of questions, apart from `rounds`."""

    rounds: int = 3
    instant: int = 2_000
    slow: int = 1_000
    peers: int = 1_000
    growth: int = 2_000
    history: int = 100_000
    crowd: int = 1_000


QUICK = Scale(rounds=1, instant=100, slow=100, peers=30, growth=30, history=1_000, crowd=800)


@dataclass(frozen=True)
class Target:
    claim: str
    measured: str
    is_met: bool | None
    """None if it could not be measured."""


def print_table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


def _at_most(claim, limit, value, unit="×"):
    return Target(f"{claim}: at most {limit}{unit}", f"{value:.2f}{unit}", value <= limit)


def _under(claim, limit, value, unit="×"):
    return Target(f"{claim}: under {limit}{unit}", f"{value:.2f}{unit}", value < limit)


def _against_peers(claim, limit, readings, peers):
    """A win counts only if every peer was there to be beaten."""
    present = [readings[tool].seconds for tool in peers.values() if tool]
    if not present:
        return Target(f"{claim}: under {limit}×", "", None)
    target = _under(claim, limit, readings[OURS].seconds / min(present))
    if target.is_met and len(present) < len(peers):
        return Target(target.claim, f"{target.measured}, of {len(present)} of the peers", None)
    return target


def _print_tools(heads, readings, peers, cells):
    rows = [
        [name, *(cells(readings[tool]) if tool else ["not measured"] * len(heads[1:]))]
        for name, tool in ({OURS.name: OURS, FLOOR.name: FLOOR} | peers).items()
    ]
    print_table(heads, rows)


def floor(bench, scale, _):
    rows, targets = [], []
    for replies, seconds, count, limit in (("instant", 0, scale.instant, 1), ("0.5 s", 0.5, scale.slow, 1.1)):
        readings = bench.in_turn([OURS, FLOOR], count, rounds=scale.rounds, reply_seconds=seconds)
        ours, bare = readings[OURS].seconds, readings[FLOOR].seconds
        rows.append([replies, f"{count:,}", f"{ours:.1f}", f"{bare:.1f}"])
        targets.append(_at_most(f"Time against the floor's, {replies} replies", limit, ours / bare))
    print_table(["Replies", "Questions", "markscheme, s", "The floor, s"], rows)
    return targets


def peers(bench, scale, peers):
    readings = bench.in_turn([OURS, FLOOR, *filter(None, peers.values())], scale.peers, rounds=1)
    _print_tools(
        [f"{scale.peers:,} questions", "Seconds", "CPU ms a call", "Peak MB"],
        *(readings, peers),
        lambda reading: [
            f"{reading.seconds:.1f}",
            f"{reading.cpu_ms_a_call:.1f}",
            f"{reading.megabytes:.0f}",
        ],
    )
    return [_against_peers("Time against the quickest peer's, instant replies", 0.33, readings, peers)]


def start_up(bench, scale, peers):
    readings = bench.in_turn([OURS, FLOOR, *filter(None, peers.values())], 1, rounds=scale.rounds)
    _print_tools(["One question", "Seconds"], readings, peers, lambda reading: [f"{reading.seconds:.2f}"])
    with bench.folder("markscheme --help") as folder:
        slowest_help = max(
            median([timed([*MARKSCHEME, *words, "--help"], folder) for _ in range(scale.rounds)]).seconds
            for words in ([], ["run"])
        )
    return [
        _against_peers("One question against the quickest peer's", 1, readings, peers),
        _under("`--help` against the floor's one question", 0.2, slowest_help / readings[FLOOR].seconds),
    ]


def growth(bench, scale, _):
    counts = (scale.growth, 10 * scale.growth)
    small, large = readings = [bench.run(OURS, count) for count in counts]
    rows = [
        [f"{count:,}", f"{reading.seconds:.1f}", f"{reading.cpu_ms_a_call:.1f}", f"{reading.megabytes:.0f}"]
        for count, reading in zip(counts, readings, strict=True)
    ]
    print_table(["Questions", "Seconds", "CPU ms a call", "Peak MB"], rows)
    return [
        _at_most("Time for ten times the questions", 11, large.seconds / small.seconds),
        _at_most("Memory for ten times the questions", 1.3, large.megabytes / small.megabytes),
        _under(f"Memory at {counts[1]:,} questions", MOST_MEGABYTES, large.megabytes, " MB"),
    ]


def long(bench, scale, _):
    count = 100 * scale.growth
    reading = bench.run(OURS, count)
    row = [f"{count:,}", f"{reading.seconds:.1f}", f"{reading.cpu_ms_a_call:.1f}", f"{reading.megabytes:.0f}"]
    print_table(["Questions", "Seconds", "CPU ms a call", "Peak MB"], [row])
    return [_under(f"Memory at {count:,} questions", 1.3 * MOST_MEGABYTES, reading.megabytes, " MB")]


def resume(bench, scale, _):
    counts = (100, scale.history)
    short, lengthy = readings = [_resumed(bench, count, scale.rounds) for count in counts]
    rows = [
        [f"{count:,}", f"{r.seconds_to_first_call:.2f}", f"{r.seconds:.1f}", f"{r.cpu_seconds:.1f}"]
        for count, r in zip(counts, readings, strict=True)
    ]
    print_table(["Answers already stored", "First request, s", "Whole resume, s", "CPU s"], rows)
    delay = lengthy.seconds_to_first_call - short.seconds_to_first_call
    return [
        _at_most(f"Delay to a resume's first request from {counts[1]:,} answers", 2, delay, " s"),
        _at_most(f"A whole resume from {counts[1]:,} answers", 3, lengthy.seconds, " s"),
    ]


def _resumed(bench, answered, rounds):
    readings = []
    with bench.folder(f"Storing {answered} answers") as original:
        make_unfinished_run(original, answered=answered, owed=OWED)
        for _ in range(rounds):
            with bench.folder(f"Resuming after {answered} answers") as folder:
                shutil.copytree(original, folder, dirs_exist_ok=True)
                os.sync()  # Or the first commit would wait for the whole copy to reach the disk.
                readings.append(timed([*MARKSCHEME, "run", "--resume"], folder))
                require_every_call("The resume", readings[-1].tally, OWED)
    return median(readings, "seconds_to_first_call")


def crowd(bench, scale, _):
    with bench.folder(f"{CROWD} calls in flight") as folder:
        reading = run_in(folder, Markscheme(CROWD_POOL, CROWD_POOL), scale.crowd, CROWD_REPLY_SECONDS)
        # An attempt that never reached the provider shows only in the ledger.
        errors = count_in(folder / "benchmarking.db", "SELECT count(*) FROM costs") - reading.tally.calls
    peak = reading.tally.peak_in_flight
    row = [f"{reading.tally.calls:,}", str(peak), str(errors), f"{reading.megabytes:.0f}"]
    print_table(["Calls", "Most in flight at the provider", "Failed attempts", "Peak MB"], [row])
    measured = f"{peak} in flight, {errors} errors"
    return [Target(f"{CROWD} calls in flight with no error", measured, peak >= CROWD and not errors)]


PARTS = {
    part.__name__.replace("_", "-"): part for part in (floor, peers, start_up, growth, resume, crowd, long)
}
USUAL = [name for name in PARTS if name != "long"]
