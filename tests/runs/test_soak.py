from benchmarks.soak import broken_promises, soak


def test_kills_and_faults_under_a_cap_change_no_figure_and_buy_no_stored_reply_again():
    tally = soak(questions=80, kills=6, faults=0.2, is_capped=True)
    assert broken_promises(tally, soak(questions=80), kills=6) == []
    assert tally.stops_at_the_cap
    assert tally.figures["graded"] == 160
