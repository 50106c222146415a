"""An application small enough to need no model: it converts units. It has never heard of a fortnight."""

import re

SIZES = {"minutes": 1, "hours": 60, "days": 1440, "weeks": 10080, "grams": 1, "kilograms": 1000}


def answer(question):
    wanted, number, given = re.match(r"How many (\w+) are in (\d+) (\w+)", question).groups()
    if given not in SIZES:
        return "I do not know."
    return f"The answer is {int(number) * SIZES[given] // SIZES[wanted]}."
