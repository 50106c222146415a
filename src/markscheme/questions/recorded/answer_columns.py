"""Which columns of a file belong to the answer rather than the question, and the answers that a row holds."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markscheme.core.columns import CONTEXT
from markscheme.core.finishes import BROKEN_FINISH, FILTERED_FINISH, USUAL_FINISHES
from markscheme.core.records import NANO, Recorded, Reply, Usage
from markscheme.core.text import split_reasoning, storable
from markscheme.questions.cells import Misread, json_safe, list_in, text_of
from markscheme.questions.columns import (
    Records,
    best,
    is_empty,
    is_turned_off,
    named,
    question_columns,
    response_columns,
    role_name,
)
from markscheme.questions.findings import Source, Unreadable, quoted
from markscheme.questions.label_spelling import folded
from markscheme.questions.messages import is_chat, split_off_reply
from markscheme.questions.wording import passage

_MODEL = (
    "model generator modelname modelid studentmodel llm",
    "pupil pupilname studentname candidatename learner",
    "pupilid studentid candidatenumber",
)
_MAY_BE_THE_MODEL = ("student candidate", "name")
_RETRIEVED = ("retrievedcontext retrievedcontexts retrievalcontext retrievalcontexts", "contexts")
_NUMBERS = {
    "cost": ("cost costusd totalcost costindollars",),
    "seconds": ("seconds latencyseconds latency latencys time duration timetaken elapsed responsetime",
                "latencyms durationms timems milliseconds responsetimems"),
    "prompt_tokens": ("prompttokens inputtokens",),
    "completion_tokens": ("completiontokens outputtokens",),
}  # fmt: skip
_AMOUNT = re.compile(r"(?:US)?\$?\s*(\d*[.,]?\d+(?:e-?\d{1,2})?)\s*(ms|s|secs?|seconds?|usd)?", re.IGNORECASE)
_LARGEST = 10_000_000
"""Beyond this a `time` is a date."""
_NO_ERROR = {"", "0", "false", "none", "null", "no", "ok", "n/a", "-", "nan"}


@dataclass(frozen=True, slots=True, kw_only=True)
class AnswerColumns:
    responses: list[str]
    model: str | None
    context: str | None
    """What an application retrieved for this answer."""
    numbers: dict[str, str]
    finish_reason: str | None
    error: str | None
    has_empty_cells: bool
    """A table cannot tell an empty answer from a missing one, and its reader leaves both out."""

    @property
    def used(self) -> set[str]:
        others = (self.model, self.context, self.finish_reason, self.error)
        return {*self.responses, *self.numbers.values(), *filter(None, others)}

    @property
    def described(self) -> dict[str, str]:
        timing = [self.numbers[role] for role in ("cost", "seconds") if role in self.numbers]
        roles: dict[str, Sequence[str | None]] = {
            "Answer": self.responses,
            "Given by": [self.model],
            "Retrieved": [self.context],
            "Cost, time": timing,
        }
        return {role: ", ".join(map(str, names)) for role, names in roles.items() if any(names)}

    def answers_in(self, row: dict[str, Any], turns: int) -> Iterator[tuple[str, Recorded]]:
        """Each, with who gave it if the file says. `turns` is how many its question has."""
        model = text_of(json_safe(row.get(self.model)), self.model, "--model-field") if self.model else ""
        model = f"{self.model} {model}" if model.isdecimal() else model  # A number names a run by its id.
        for column in self.responses:
            who = f"{model} {column}".strip() if len(self.responses) > 1 else model
            value = row.get(column)
            is_several = (
                isinstance(value, list)
                and turns == 1
                and role_name(column).endswith("s")
                and not is_chat(value)
            )
            for each in value if is_several and value else [value]:
                yield who, self._recorded(row, _texts(each, column, turns), turns)

    def _recorded(self, row: dict[str, Any], texts: list[str] | None, turns: int) -> Recorded:
        error, ending = (
            str(row.get(column or "") or "").strip() for column in (self.error, self.finish_reason)
        )
        error = "" if error.casefold() in _NO_ERROR else error
        finish = ending.casefold()
        # What was written before the provider broke off is no answer, as in a run of our own.
        if BROKEN_FINISH.match(finish) or FILTERED_FINISH.match(finish) or (error and not any(texts or ())):
            return Recorded(error=json_safe(f"It failed when it was made: {error or ending}"))
        texts = [""] * turns if texts is None and self.has_empty_cells else texts
        if texts is None or len(texts) < turns:
            return Recorded(
                error=(texts and f"The file has replies to only {len(texts)} of its {turns} turns.") or None
            )
        # What one column says of a row cannot be shared out among several answers.
        figures = {
            role: amount(row.get(column), column)
            for role, column in self.numbers.items()
            if len(self.responses) == 1
        }
        cost, seconds = figures.get("cost"), figures.get("seconds")
        sent, written = (
            None if (n := figures.get(role)) is None else round(n)
            for role in ("prompt_tokens", "completion_tokens")
        )
        usage = Usage(
            prompt_tokens=sent,
            completion_tokens=written,
            total_tokens=None if sent is None or written is None else sent + written,
            cost_nano=None if cost is None else round(cost * NANO),
        )
        *earlier, (reasoning, text) = map(split_reasoning, texts)
        last = Reply(
            text=text,
            reasoning=reasoning,
            finish_reason="length"
            if USUAL_FINISHES.get(finish, finish) == "length"
            else json_safe(ending) or None,
            usage=usage,
            latency_seconds=seconds,
            columns={CONTEXT: passage(row.get(self.context), self.context)} if self.context else {},
        )
        return Recorded(replies=[*(Reply(text=said, reasoning=thought) for thought, said in earlier), last])


def find_answer_columns(
    names: list[str], records: Records, source: Source, *, is_a_table: bool
) -> AnswerColumns:
    options, has = source.options, f"it has {quoted(names)}"
    responses = response_columns(names, options)
    if absent := next((wanted for wanted in options.answer_field if not named(names, wanted)), None):
        raise Unreadable(f"has no column '{absent}'; {has}. Correct --answer-field.")
    if not responses:
        raise Unreadable(
            f"has no column for the answers; {has}. Name it, or one for each model, with --answer-field."
        )
    if len(responses) > 1 and not options.answer_field:
        raise Unreadable(f"has several columns of answers: {quoted(responses)}. Choose with --answer-field.")
    asked = question_columns(names, options)
    of_questions = [options.solution_field or "", *options.context_field, *options.options_field]
    taken = {*responses, *asked, *(name for wanted in of_questions for name in named(names, wanted))}
    others = [name for name in names if name not in taken]
    model = _model_column(others, records, asked, source)
    numbers = {role: _first(best(others, ranks)) for role, ranks in _NUMBERS.items()}
    return AnswerColumns(
        responses=responses,
        model=model,
        context=_first(best(others, _RETRIEVED) or _varying_context(others, records, asked, model)),
        numbers={role: name for role, name in numbers.items() if name and _holds_amounts(name, records)},
        finish_reason=_first(best(others, ("finishreason stopreason",))),
        error=_first(best(others, ("error errormessage exception",))),
        has_empty_cells=is_a_table,
    )


def amount(value: Any, column: str) -> float | None:
    """Dollars, seconds or tokens, as people write them: $0.002, 1.5s, 350 ms."""
    found = None if value is None or isinstance(value, bool) else _AMOUNT.fullmatch(folded(str(value)[:40]))
    if not found:
        return None
    is_grouped = re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[1]) and role_name(column).endswith(
        ("tokens", "ms")
    )
    number = float(found[1].replace(",", "" if is_grouped else "."))
    is_in_ms = (found[2] or role_name(column)).casefold().endswith(("ms", "milliseconds"))
    return None if number > _LARGEST else number / 1000 if is_in_ms else number


def _model_column(names: list[str], records: Records, asked: list[str], source: Source) -> str | None:
    wanted = source.options.model_field
    if wanted:
        if not (named(names, wanted) or is_turned_off([wanted])):
            raise Unreadable(f"has no column '{wanted}'; it has {quoted(names)}. Correct --model-field.")
        return _first(named(names, wanted))
    if sure := best(names, _MODEL):
        return sure[0]
    for name in best(names, _MAY_BE_THE_MODEL):
        # A question's own name goes with that question alone, and it with that name.
        pairs = {(str(record.get(name)), str(record.get(_first(asked) or ""))) for record in records}
        if any(len({pair[side] for pair in pairs}) < len(pairs) for side in (0, 1)):
            return name
    return None


def _varying_context(names: list[str], records: Records, asked: list[str], model: str | None) -> list[str]:
    """A `context` is part of the question, unless two models had different ones for it."""
    for name in best(names, (CONTEXT,)) if model and asked else ():
        seen: dict[str, dict[str, set[str]]] = {}
        for record in records:
            by_model = seen.setdefault(str(record.get(asked[0])), {})
            by_model.setdefault(str(record.get(model or "")), set()).add(str(record.get(name)))
        if any(len(set(map(frozenset, by_model.values()))) > 1 for by_model in seen.values()):
            return [name]
    return []


def _holds_amounts(name: str, records: Records) -> bool:
    held = [value for record in records if not is_empty(value := record.get(name))]
    return 2 * sum(amount(value, name) is not None for value in held) >= len(held)


def _texts(value: Any, column: str, turns: int) -> list[str] | None:
    """The reply to each turn. None where there is no answer at all."""
    if value is None or value != value:  # Only NaN differs from itself.
        return None
    if turns > 1 and isinstance(value, str):
        value = list_in(value) or value
    if turns > 1 and isinstance(value, list):
        return [_text(each, column) for each in value[:turns] if each is not None]
    return [_text(value, column)]


def _text(value: Any, column: str) -> str:
    if isinstance(value, str) and not isinstance(value, Misread):
        return storable(value.rstrip("\0").rstrip())  # Indentation at its start may be part of a program.
    messages = [value] if isinstance(value, dict) else value
    if isinstance(messages, list) and (parts := split_off_reply(messages)) and parts[1] is not None:
        return _text(parts[1], column)
    if isinstance(value, list | dict):
        return json.dumps(json_safe(value), ensure_ascii=False)
    return text_of(value, column)


def _first(names: Sequence[str]) -> str | None:
    return names[0] if names else None
