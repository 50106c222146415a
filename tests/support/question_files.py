"""Write a question file, and see what is made of it."""

import json

import pytest

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.questions.loading import load_suite


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        """Text is written as UTF-8, bytes as they are, and anything else as JSON."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def load(self, name="", content=None, **options):
        if content is not None:
            self.write(name, content)
        return load_suite(self.path / name, QuestionOptions(**options))

    def pairs(self, name="", content=None, **options):
        return [(q.text, q.solution) for q in self.load(name, content, **options).questions]

    def notices(self, name="", content=None, **options):
        return "\n".join(self.load(name, content, **options).notices)

    def refusal(self, name="", content=None, **options):
        with pytest.raises(InputError) as refused:
            self.load(name, content, **options)
        return str(refused.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def record(question="What is 9 × 9?", solution="81", **more):
    return {"question": question, "solution": solution, **more}


def programming_problem(name):
    return {
        "task_id": name,
        "prompt": f'def {name}():\n    """Give 1."""\n',
        "entry_point": name,
        "canonical_solution": "    x = 1\n    return x\n",
        "test": "def check(candidate):\n\tassert candidate() == 1\n",
    }
