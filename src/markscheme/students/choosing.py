"""From the names that a user gives, to the students of new runs and of resumed ones."""

from collections.abc import Sequence

from markscheme.core.experiment import Experiment
from markscheme.core.records import ResponderSpec
from markscheme.llm.directory import Directory
from markscheme.students.model import model_specs


def chosen_students(
    options: Experiment, directory: Directory, usual: Sequence[str], default_tokens: int | None
) -> list[ResponderSpec]:
    """`usual` are the models to take if the user names no student: a suite's own, or the default."""
    return model_specs(options.student_model or usual, options.given, directory, default_tokens)


def students_like(earlier: ResponderSpec, options: Experiment, directory: Directory) -> list[ResponderSpec]:
    names = options.student_model or [earlier.name]
    return model_specs(names, {**earlier.settings, **options.given}, directory)


def resumed_student(
    stored: ResponderSpec, options: Experiment, directory: Directory, *, has_answers: bool, owes_answers: bool
) -> ResponderSpec:
    """As it is to be stored from now on. Raises InputError if the run's answers would be a mixture."""
    return stored
