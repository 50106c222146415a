"""A bicycle shop's help desk, small enough to need no model. It gets one of the questions wrong.

markscheme run --student python:examples/application/help_desk.py:answer \
    --data-dir examples/application/questions.csv --evaluator-models none
"""

import re

version = "1.0"

HANDBOOK = [
    "You may return a bicycle within 30 days.",
    "The warranty on a frame lasts 5 years.",
    "A battery is guaranteed for a year and a half.",
    "Delivery costs 12 dollars.",
    "On Saturday the workshop opens at 9.",
    "A puncture repair is 15 dollars.",
]


def words(text):
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def search(question):
    return sorted(HANDBOOK, key=lambda passage: -len(words(passage) & words(question)))[:2]


def answer(question):
    number = re.search(r"\d+", search(question)[0])
    return f"The answer is {number[0]}." if number else "The handbook gives no figure."


def answer_with_context(question):
    """For --evaluation-prompt grounded, whose judge checks the answer against what was retrieved."""
    return {"answer": answer(question), "context": search(question), "cost": 0}
