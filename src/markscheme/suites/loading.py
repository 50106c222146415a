"""Load a folder of question files, or one file."""

import json
from pathlib import Path

from markscheme.errors import InputError
from markscheme.records import Question, Suite
from markscheme.suites.kinds import reader_for
from markscheme.suites.options import SuiteOptions
from markscheme.text import storable


def load_suite(path: Path, options: SuiteOptions) -> Suite:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give --data-dir a question file or a folder of them.")
    questions: dict[str, Question] = {}
    for file in sorted(path.rglob("*.json*")) if path.is_dir() else [path]:
        name = file.relative_to(path).as_posix() if path.is_dir() else file.name
        try:
            text = file.read_text(encoding="utf-8-sig")
            lines = file.suffix == ".jsonl"
            rows = [json.loads(line) for line in text.split("\n") if line] if lines else json.loads(text)
            if reader := reader_for(rows):
                return reader.read(rows, file, name, options)
            for row in rows:
                question = Question(
                    text=storable(str(row.pop("question"))),
                    solution=storable(str(row.pop("solution"))),
                    source_file=name,
                    metadata=row.pop("metadata", {}) | row,
                )
                questions[question.name] = question
        except (ValueError, KeyError, AttributeError) as error:
            raise InputError(f"{name} is not a JSON list of questions with solutions: {error}") from error
    if not questions:
        raise InputError(f"{path} holds no questions.")
    return Suite(questions=list(questions.values())[: options.limit])
