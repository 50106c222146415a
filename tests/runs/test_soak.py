import pytest

from benchmarks.soak import soak


@pytest.mark.parametrize("kind", ["rubric", "conversation"])
def test_kills_and_faults_under_a_cap_change_no_figure_and_buy_no_stored_reply_again(kind):
    tally, broken_promises = soak(kind, kills=3, is_capped=True)
    assert broken_promises == []
    assert tally.stops_at_the_cap
    assert [row["answered"] for row in tally.figures] == [30]
