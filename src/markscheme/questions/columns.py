"""Which column holds what, going by the names that people and public data sets use."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from markscheme.core.experiment import QuestionOptions
from markscheme.questions.findings import Unreadable
from markscheme.questions.limits import MOST_COLUMNS

Records = Sequence[Mapping[str, Any]]

# Each string is a rank. The best rank that a file has wins, and columns of one rank must agree.
_QUESTION = ("question problem prompt questiontext problemtext problemstatement", "questions problems",
             "input query instruction", "q task text", "stem questionstem squestion userinput inputs",
             "messages conversation conversations turns", "hypothesis goal ctx sentence")  # fmt: skip
_WORKED = ("solution workedsolution", "solutions modelanswer modelsolution markscheme",
           "rationale", "explanation", "working reasoning")  # fmt: skip
_FINAL = ("finalanswer shortanswer",)
_CORRECT = ("correctanswer answerkey",)
# In an application's log, `answer` is the output, and one of these is what it should have been.
_TRUTH = ("target expected expectedanswer expectedoutput referenceanswer groundtruth gold goldanswer ideal",
          "groundtruths groundtruthanswer gt gtanswer trueanswer rightanswer idealanswer goldenanswer",
          "expectedresponse expectedresult referenceoutput goldanswers goldenanswers targets")  # fmt: skip
_ANSWER = (*_CORRECT, *_TRUTH, "answer", "answers", "reference", "output",
           "bestanswer", "correctanswers references acceptedanswers lsolutions", "lastreply")  # fmt: skip
_CORRECT_OPTION = ("correctoption correctchoice correctletter answerletter", "correct")
_OPTION_NUMBER = ("answerindex answeridx correctindex", "label key", "goldlabel labels cop",
                  "correctanswernum correctanswerindex correctidx goldindex")  # fmt: skip
_OPTIONS = ("options choices answerchoices answeroptions", "optionlist optionslist choicelist endings")
_SCORED_OPTIONS = ("targetscores mc1targets",)
_WRONG = re.compile(
    r"(?:(?:incorrect|wrong|false)(?:answer|option|choice)|distract[oe]r)(?:s|[0-9]{0,2}|[a-h])"
)
_ONE_OPTION = re.compile(r"(?:option|choice|answer|opt?)?([a-z])|(?:option|choice)([0-9]{1,2})")
_ONE_ANSWER = re.compile(r"(?:ans|answer|mcanswer|sol|ending|opt)([0-9]{1,2}|[a-z])")
"""Options only beside a column that says which is right."""
_IMAGE = ("image imagefile imagepath imageurl",)
_CONTEXT = re.compile("contexts?|passages?|premises?|body|retriev(?:ed|al)contexts?")
_CONTEXT_IF_PROSE = re.compile("paragraphs?|story|article|.+passage")
_MAY_BE_NEEDED = re.compile(
    "input|instructions?|system|systemprompt|taskprefix|code|table|documents?|hypothesis"
)
_RESPONSE = ("response studentanswer studentresponse pupilanswer modelresponse modeloutput",
             "actualoutput actualanswer generatedanswer predictedanswer candidateanswer",
             "output completion prediction generation reply", "responses completions generations outputs",
             "lastreply", "answer", "modelanswer")  # fmt: skip
_CHECKS = {"contains": "contains", "mustcontain": "contains", "matches": "matches", "mustmatch": "matches",
           "jsonschema": "json"}  # fmt: skip
HOLDERS = ("question", "problem", "input", "inputs", "outputs", "vars", "data", "qa")
"""Objects whose keys are read as columns: `question.stem`, `vars.question`."""
LAST_REPLY = "last reply"
"""The column made of an assistant's message that ends a list of chat messages."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Columns:
    """The file's own names for each role."""

    question: list[str]
    context: list[str]
    """Sent before the question."""
    material: list[str]
    """What an instruction works on, sent after it."""
    worked: list[str]
    answer: list[str]
    options: list[str]
    """One column that holds them all."""
    one_option_each: list[str]
    wrong_answers: list[str]
    """With the answer, these are the options."""
    image: list[str]
    used: frozenset[str]

    @property
    def has_reference(self) -> bool:
        return bool(self.worked or self.answer)

    @property
    def option_columns(self) -> list[str]:
        return [*self.options, *self.one_option_each, *self.wrong_answers]


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """'Final Answer', 'final_answer' and 'finalAnswer' are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


@lru_cache(maxsize=1024)
def role_name(name: str) -> str:
    """The plain name, without the object that holds it."""
    holder, _, inner = name.partition(".")
    return plain_name(inner if inner and holder.casefold() in HOLDERS else name)


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value in ([], {}) or value != value  # Only NaN differs from itself.


def names_a_question(all_names: Iterable[str], options: QuestionOptions) -> bool:
    names = list(all_names)
    if options.answers and response_columns(names, options):
        return True  # Recorded answers may name their questions only by id.
    outermost, is_path, _ = (options.question_field or "").partition(".")
    return bool(question_columns(names, options) or (is_path and named(names, outermost)))


def response_columns(names: list[str], options: QuestionOptions) -> list[str]:
    """Of a file of recorded answers."""
    if options.answer_field:
        return [name for wanted in options.answer_field for name in named(names, wanted)]
    taken = [
        name
        for field in (options.question_field, options.solution_field)
        for name in named(names, field or "")
    ]
    return best([name for name in names if name not in taken], _RESPONSE)


def question_columns(names: list[str], options: QuestionOptions) -> list[str]:
    if options.question_field:
        return named(names, options.question_field)
    return best([name for name in names if name not in options.context_field], _QUESTION)


def find_columns(all_names: Iterable[str], options: QuestionOptions, records: Records = ()) -> Columns:
    """`records` settle what a name alone leaves open."""
    names = list(all_names)
    if len(names) > MOST_COLUMNS:
        raise Unreadable(f"has more than {MOST_COLUMNS:,} columns. Put each question in a row of its own.")

    def take(found: list[str]) -> list[str]:
        names[:] = [name for name in names if name not in found]
        return found

    question = take(question_columns(names, options))
    material = best(question, ("input",)) if best(question, ("instruction",)) else []
    chosen = take(named(names, options.solution_field) if options.solution_field else [])
    context = take([name for wanted in options.context_field for name in named(names, wanted)])
    together, apart, wrong = map(take, _options(names, options.options_field, records))
    if not is_turned_off(options.context_field):
        context = take([name for name in names if _is_context(name, records)]) + context
        material += take(best(names, ("hypothesis",))) if best(context, ("premise",)) else []
    has_options = bool(together or apart)
    if options.solution_field:
        # A column that merely has a usual name must not overrule the one that the user chose.
        worked, answer = chosen, best(names, _CORRECT_OPTION) if chosen and has_options else []
    elif together and _is_scored(together[0], records):
        worked, answer = best(names, _WORKED), together
    else:
        worked, answer = _references(names, records, has_options=has_options)
    image = best(names, _IMAGE)
    return Columns(
        question=[name for name in question if name not in material],
        context=context,
        material=material,
        worked=worked,
        answer=answer,
        options=together,
        one_option_each=apart,
        wrong_answers=wrong,
        image=image,
        used=frozenset([*question, *material, *context, *worked, *answer, *together, *apart, *wrong, *image]),
    )


def check_columns(names: Iterable[str]) -> dict[str, str]:
    """Those that hold a free check of the answer, and which."""
    return {name: _CHECKS[role_name(name)] for name in names if role_name(name) in _CHECKS}


def may_be_needed(unused: list[str]) -> list[str]:
    """Those that the file's author may expect the student to see."""
    return [name for name in unused if _MAY_BE_NEEDED.fullmatch(role_name(name))]


def may_be_the_reference(unused: list[str]) -> list[str]:
    return best(unused, _TRUTH)


def is_turned_off(field: Sequence[str]) -> bool:
    return any(name.casefold() == "none" for name in field)


def named(names: list[str], wanted: str) -> list[str]:
    if wanted in names:
        return [wanted]
    return [name for name in names if plain_name(name) == plain_name(wanted) != ""]


def _values(name: str, records: Records) -> Iterator[Any]:
    return (value for record in records if not is_empty(value := record.get(name)))


def _is_context(name: str, records: Records) -> bool:
    if _CONTEXT_IF_PROSE.fullmatch(role_name(name)):  # An `article` may be a mere label, such as 'Art. 5'.
        return any(len(text := str(value)) > 30 or text.count(" ") > 2 for value in _values(name, records))
    return bool(_CONTEXT.fullmatch(role_name(name)))


def _references(names: list[str], records: Records, *, has_options: bool) -> tuple[list[str], list[str]]:
    worked, final = best(names, _WORKED), best(names, _FINAL)
    if final and not has_options:
        return worked or (best(names, _ANSWER) if best(names, (*_CORRECT, "answer")) else []), final
    ranks = _CORRECT_OPTION + _ANSWER + _OPTION_NUMBER if has_options else _ANSWER
    answer = final or best(names, ranks)
    if best(answer, ("answer",)) and (cited := best(names, ("reference",))):
        # A `reference` is a citation, unless the answers sometimes equal it: then they are attempts at it.
        pairs = ((record.get(answer[0]), record.get(cited[0])) for record in records)
        answer = (
            cited if any(str(one) == str(other) and not is_empty(one) for one, other in pairs) else answer
        )
    if (
        worked
        and answer
        and any(_is_among(record.get(worked[0]), record.get(answer[0])) for record in records)
    ):
        return worked, []  # The others in such a list may be wrong.
    if worked or answer:
        return worked, answer
    if not best(names, ("b",)) and (beside_q := best(names, ("a",))):
        return [], beside_q
    verdicts = [name for name in best(names, ("label",)) if _holds_verdicts(name, records)]
    return [], verdicts or _by_first_words(names, ranks)


def _is_among(value: Any, items: Any) -> bool:
    return isinstance(items, list) and len(items) > 1 and str(value) in map(str, items)


def _picks_among(columns: list[str], names: list[str], records: Records) -> bool:
    """Whether another column says which of these is right, so that they are options and not all right."""
    if keys := best(names, _CORRECT_OPTION + _CORRECT + _OPTION_NUMBER):
        return not _holds_verdicts(keys[0], records)
    if not (records and (keys := best(names, ("answer", "solution")))):
        return False
    for record in records:
        key, offered = str(record.get(keys[0]) or 0).strip(), [record.get(name) for name in columns]
        if len(key) != 1 or _is_among(key, offered if len(offered) > 1 else offered[0]):
            return False
    return True


def _holds_verdicts(name: str, records: Records) -> bool:
    held = {str(value).casefold() for value in _values(name, records)}
    return bool(held) and held <= {"true", "false", "yes", "no", "maybe"}


def _options(names: list[str], field: Sequence[str], records: Records) -> tuple[list[str], ...]:
    """A column that holds them all; or a column each; or columns of wrong answers."""
    if field:
        chosen = [] if is_turned_off(field) else [name for wanted in field for name in named(names, wanted)]
        if chosen and all(_WRONG.fullmatch(role_name(name)) for name in chosen):
            return [], [], chosen
        return (chosen, [], []) if len(field) == 1 else ([], chosen, [])
    if together := best(names, _OPTIONS + _SCORED_OPTIONS) or _by_first_words(names, _OPTIONS):
        return together, [], []
    for name in best(names, ("answers",)):
        is_list = any(isinstance(value, list | dict) and len(value) > 1 for value in _values(name, records))
        if (is_list and _picks_among([name], names, records)) or _is_scored(name, records):
            return [name], [], []
    apart = _one_option_each(names, _ONE_OPTION)
    if (
        len(apart) == 2 and len(plain_name(apart[0])) == 1
    ):  # More often a problem's variables than its options.
        said = {
            str(value).strip()
            for name in best(names, _CORRECT_OPTION + _ANSWER)
            for value in _values(name, records)
        }
        apart = apart if said and said <= {"A", "B"} else []
    if not apart and (numbered := _one_option_each(names, _ONE_ANSWER)):
        apart = numbered if _picks_among(numbered, names, records) else []
    return [], apart, [] if apart else [name for name in names if _WRONG.fullmatch(role_name(name))]


def mark_of(option: Any) -> Any:
    """Whether an option that is written as an object says that it is right. None if it does not say."""
    marks = ("correct", "iscorrect")
    fields = option.items() if isinstance(option, dict) else ()
    return next((value for key, value in fields if plain_name(str(key)) in marks), None)


def is_scores(name: str) -> bool:
    return bool(best([name], _SCORED_OPTIONS))


def _is_scored(name: str, records: Records) -> bool:
    first = next(_values(name, records), None)
    return is_scores(name) or (isinstance(first, list) and any(mark_of(item) is not None for item in first))


def best(names: list[str], ranks: tuple[str, ...]) -> list[str]:
    for rank in ranks:
        usual = rank.split()
        if found := [name for name in names if role_name(name) in usual]:
            return found
    return []


def _by_first_words(names: list[str], ranks: tuple[str, ...]) -> list[str]:
    """For headings that go on to explain: 'Options, separated by |', 'Answer (A-D)'."""
    heads = {re.split(r"[,(\[:]|[ _](?:separated|joined|split)", name)[0]: name for name in names}
    return [heads[head] for head in best(list(heads), ranks)]


def _one_option_each(names: list[str], pattern: re.Pattern[str]) -> list[str]:
    """A, B, C…, or option_1, option_2…, for as long as the series is unbroken."""
    matches = ((name, pattern.fullmatch(role_name(name))) for name in names)
    by_label = {match[match.lastindex or 0]: name for name, match in matches if match}
    for series in ("abcdefghijklmnopqrstuvwxyz", map(str, range(26)), map(str, range(1, 27))):
        found = []
        for label in series:
            if label not in by_label:
                break
            found.append(by_label[label])
        if len(found) > 1:
            return found
    return []
