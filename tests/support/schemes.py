"""A stand-in examiner, for `provider.script`."""

import json
import re

from tests.support.provider import Says


def examiner(seen):
    """Gives a listed point to an answer that holds its wording, but `test/harsh` never gives point 2."""
    if seen.prompt.startswith("Write a mark scheme"):
        return Says("Here it is:\n1. **[1]** Multiplies\n2. [2] Adds 1000 (needs 1)\nHope that helps.")
    if not seen.prompt.startswith("You are an examiner"):
        return None
    scheme, answer = seen.prompt.split("## Mark scheme")[1].split("## The answer to mark")
    points = []
    for number, marks, wording in re.findall(r"^(\d+)\. \[(\S+)\] (.*?)(?: \(needs.*)?$", scheme, re.M):
        is_met = wording in answer and (seen.model, number) != ("test/harsh", "2")
        points.append({"point": number, "marks": float(marks) * is_met, "evidence": wording * is_met})
    return Says(json.dumps({"points": points, "feedback": "Keep going."}))
