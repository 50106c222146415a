"""The job that every tool is given. A driver finds it in its working folder."""

import json
import os
from pathlib import Path

STUDENT = "test/student-70"
JUDGES = ("test/kind", "test/harsh")
IN_FLIGHT = 64
"""For each model."""
QUESTIONS_FILE, PASSES_FILE = "questions.json", "passes.txt"


def endpoint():
    return {"base_url": os.environ["OPENAI_BASE_URL"], "api_key": os.environ["OPENAI_API_KEY"]}


def read_questions():
    return json.loads(Path(QUESTIONS_FILE).read_text(encoding="utf-8"))


def report_passes(count):
    """How many of the judges' grades the tool read as a pass."""
    Path(PASSES_FILE).write_text(str(count), encoding="utf-8")
