import pytest
from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from markscheme.ui import address

    address.keep("size", 5, among=range(1, 10))
    st.number_input("Size", 1, 9, key="size")
    address.keep("runs", [3], among=[1, 2, 3], item=int)
    st.multiselect("Runs", [1, 2, 3], key="runs")
    address.keep("plain", False)
    st.toggle("Plain", key="plain")


def opened(**query):
    app = AppTest.from_function(page, default_timeout=60)
    app.query_params.update(query)
    return app.run()


def values(app):
    assert not app.exception
    return app.number_input[0].value, app.multiselect[0].value, app.toggle[0].value


@pytest.mark.parametrize("runs", [[2, 1], [1], []])
def test_a_new_session_at_the_same_address_shows_the_same_choices(runs):
    app = opened()
    assert values(app) == (5, [3], False) and not app.query_params
    app.number_input[0].set_value(7)
    app.multiselect[0].set_value(runs)
    app.toggle[0].set_value(True).run()
    assert values(opened(**app.query_params)) == (7, runs, True)


@pytest.mark.parametrize("text", ["99", "x", "-1", "1.5"])
def test_an_address_that_makes_no_sense_gives_the_usual_view(text):
    app = opened(size=text, runs=text, plain=text)
    assert values(app) == (5, [3], False) and not app.query_params


def test_a_new_choice_beats_the_address_and_going_back_beats_an_old_choice():
    app = opened(size="2")
    assert values(app.number_input[0].set_value(3).run())[0] == 3
    app.query_params["size"] = "2"
    assert values(app.run())[0] == 2
