import json
import re

import pytest

from tests.support.provider import Says


@pytest.fixture
def marker(workspace):
    """Judges that give a listed point to an answer that has its wording. `test/harsh` never gives point 2."""

    def mark(seen):
        if not seen.prompt.startswith("You are an examiner"):
            return None
        scheme, answer = seen.prompt.split("## Mark scheme")[1].split("## The answer to mark")
        points = []
        for number, marks, wording in re.findall(r"^(\d+)\. \[(\S+)\] (.*?)(?: \(needs.*)?$", scheme, re.M):
            is_met = wording in answer and (seen.model, number) != ("test/harsh", "2")
            points.append({"point": number, "marks": float(marks) * is_met, "evidence": wording * is_met})
        return Says(json.dumps({"points": points, "feedback": "Keep going."}))

    workspace.provider.script = mark
    return mark
