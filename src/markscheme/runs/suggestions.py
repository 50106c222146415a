"""Point out a prompt or a way of marking that suits the questions better than the usual one."""

from collections.abc import Collection, Sequence

from markscheme.core.columns import CONTEXT
from markscheme.core.errors import flag
from markscheme.core.experiment import Experiment
from markscheme.core.records import Question, Suite
from markscheme.core.resources import bundled, usual_prompt
from markscheme.evaluators.final_answer import reference_answer
from markscheme.questions.columns import check_columns
from markscheme.questions.markings import MARKINGS

_LOOKED_AT = 40
_WORDS_OF_PROSE = 8


def suggestions(suite: Suite, options: Experiment, usual: Collection[str], *, has_judges: bool) -> list[str]:
    """`usual` are the options for prompts that the run needs and the user did not give."""
    if suite.tasks or suite.marking:
        return []
    sample = suite.questions[:: max(1, len(suite.questions) // _LOOKED_AT)]
    offers = (marking.suggestion(question) for marking in MARKINGS.values() for question in sample)
    if "marking" not in options.model_fields_set and (offer := next(filter(None, offers), None)):
        return [offer]
    was_retrieved = CONTEXT in suite.answer_columns
    rubric = "grounded" if was_retrieved or CONTEXT in sample[0].columns else "prose"
    is_graded = has_judges or options.check or any(check_columns(question.metadata) for question in sample)
    if suite.sheets and options.evaluator_models is None and not is_graded and _is_prose(sample):
        return [
            "No judge is named, and the checker cannot mark prose. "
            f"For one, add --evaluator-models MODEL --evaluation-prompt {rubric}."
        ]
    unfit = [option for option in usual if _is_the_bundled_one(f"{option}.md")]
    if was_retrieved and "evaluation_prompt" in unfit:
        return [
            "The usual rubric does not read what was retrieved. "
            "For one that does, add --evaluation-prompt grounded."
        ]
    if not (unfit and _is_prose(sample)):
        return []
    names = {"student_prompt": "prose", "evaluation_prompt": rubric}
    return [
        "These questions seem to want prose, and the usual prompts are made for maths. "
        f"For ones that fit, add {' '.join(f'{flag(option)} {names[option]}' for option in unfit)}."
    ]


def _is_the_bundled_one(name: str) -> bool:
    return usual_prompt(name).read_bytes() == bundled(f"prompts/{name}").read_bytes()


def _is_prose(questions: Sequence[Question]) -> bool:
    def is_open(question: Question) -> bool:
        if not question.solution:
            return not any(mark in question.text for mark in "$=\\")
        return (
            len((reference_answer(question) or question.solution).split()) >= _WORDS_OF_PROSE
            and "\\" not in question.solution
        )

    return 2 * sum(map(is_open, questions)) > len(questions)
