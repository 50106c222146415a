import contextlib

from markscheme.llm.pace import Gate


class WouldWait(Exception):
    pass


def refuse_to_wait(seconds):
    raise WouldWait


def fill(gate, held):
    """Take every place that the gate gives without waiting, up to 64."""
    taken = 0
    with contextlib.suppress(WouldWait):
        while taken < 64:
            held.enter_context(gate.turn(refuse_to_wait))
            taken += 1
    return taken


def places(gate):
    with contextlib.ExitStack() as held:
        return fill(gate, held)


def test_a_rate_limit_halves_the_requests_in_flight_and_successes_win_them_back():
    gate = Gate(max_parallel=8)
    with contextlib.ExitStack() as held:
        assert fill(gate, held) == 8
        gate.slow_down(0)
    assert places(gate) == 4
    for _ in range(100):
        gate.speed_up()
    assert places(gate) == 8


def test_nothing_starts_during_a_pause_or_ahead_of_the_fixed_pace():
    paused = Gate()
    paused.slow_down(600)
    assert (places(paused), places(Gate(requests_per_minute=0.1)), places(Gate())) == (0, 1, 64)
