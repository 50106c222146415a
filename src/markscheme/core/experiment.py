"""Every option of a run, declared and checked once. The flag, the keyword and the help follow from it."""

import difflib
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from markscheme.core.errors import InputError, flag
from markscheme.core.option_values import (
    Conditions,
    Judges,
    Names,
    Numbers,
    Students,
    Temperatures,
    Words,
    plain_value,
)
from markscheme.core.records import DEFAULT_DATABASE, NANO

# The headings of the help, in its order.
SECTIONS = _COMMON, _EARLIER, _ASKING, _MARKING, _RECORDED, _CHOOSING, _SUITES, PACE, GATES, _STORAGE = (
    "Common options",
    "Earlier runs",
    "Asking and grading",
    "Mark schemes and free checks",
    "Answers that you already have",
    "Choosing questions",
    "Code and tool-call suites",
    "Speed and retries",
    "Gates: fail a build, with exit status 3",
    "Storage and output",
)
OF_A_STUDENT = (
    "student_prompt",
    "max_tokens",
    "temperature",
    "reasoning_effort",
    "hosts",
    "stream",
    "app_version",
)
"""Options that mean nothing where nobody is asked."""
_LARGEST = 2**62
_TOKENS: Mapping[str, Any] = {"ge": 1, "le": 10_000_000}
_THREADS: Mapping[str, Any] = {"ge": 1, "le": 4_096}


def _option(
    section: str, metavar: str, text: str, default: Any = None, *, also: str = "", **limits: Any
) -> Any:
    """An option whose `metavar` ends in … takes a list. `also` lists other spellings of its flag."""
    shown: Any = {"section": section, "metavar": metavar, "also": also}
    return Field(default, description=text, json_schema_extra=shown, **limits)


class QuestionOptions(BaseModel):
    """The part of an experiment that says how question files are read."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    answers: Conditions = _option(
        _RECORDED,
        "FILE…",
        "Grade the answers in this file or folder. Each model or pupil in it gets a run.",
        (),
    )
    answer_field: Words = _option(
        _RECORDED, "NAME,…", "The column that holds the answers. If you name several, each gets a run.", ()
    )
    model_field: str | None = _option(
        _RECORDED, "NAME", "The column that says who gave each answer, or none."
    )

    limit: int | None = _option(_CHOOSING, "N", "Use only the first N questions in the files.", ge=1)
    sample: int | None = _option(_CHOOSING, "N", "Use only N questions, drawn at random.", ge=1)
    seed: int = _option(
        _CHOOSING,
        "N",
        "The same seed gives the same sample, asked in the same order.",
        0,
        gt=-_LARGEST,
        lt=_LARGEST,
    )
    where: Conditions = _option(
        _CHOOSING,
        "KEY=VALUE…",
        "Use only the questions with this value in a column, such as topic=Algebra.",
        (),
    )
    question_field: str | None = _option(
        _CHOOSING, "NAME", "The column that holds the question. For a nested field, use dots: data.text."
    )
    solution_field: str | None = _option(_CHOOSING, "NAME", "The column that holds the solution.")
    context_field: Words = _option(
        _CHOOSING,
        "NAME,…",
        "More columns to send before the question. Give none to send the question alone.",
        (),
    )
    options_field: Words = _option(
        _CHOOSING,
        "NAME,…",
        "The column that holds a multiple-choice question's options, a column for each, or none.",
        (),
    )
    answer_numbers: Literal["text", "from-0", "from-1"] | None = _option(
        _CHOOSING,
        "",
        "When the correct option is given as a number, whether that is its text or its position.",
    )
    skip_unreadable: bool = _option(
        _CHOOSING, "", "Leave out the rows that cannot be read, and list them.", False
    )
    missing_solutions: Literal["refuse", "skip", "judge"] = _option(
        _CHOOSING,
        "",
        "If questions have no solution: refuse the file, skip them, or let the judges grade them.",
        "refuse",
    )

    marking: Literal["rubric", "scheme"] = _option(
        _MARKING,
        "",
        "Have the judges mark by the rubric in --evaluation-prompt, or by each question's own mark scheme.",
        "rubric",
    )
    marks: float | None = _option(
        _MARKING,
        "N",
        "The marks available for each question, where the file has no column of marks.",
        ge=0.01,
        le=1_000_000,
    )
    check: Conditions = _option(
        _MARKING,
        "CHECK…",
        "Test each answer at no cost, with contains:TEXT, matches:PATTERN, json or json:FILE.",
        (),
    )

    tier: Numbers = _option(_SUITES, "N,…", "Use only the problems of these difficulty tiers.", ())
    problem: Words = _option(_SUITES, "ID,…", "Use only the problems with these ids.", ())
    mode: Literal["full-spec", "spec-from-nl"] | None = _option(
        _SUITES, "", "For VeraBench: give the model the contracts (full-spec), or have it write them."
    )
    skill_md: str | None = _option(
        _SUITES, "FILE", "For VeraBench: the language reference to put in the system prompt."
    )
    fix_attempts: int | None = _option(
        _SUITES,
        "N",
        "How many times a model may correct code that fails its check. "
        "Default: 1, or 0 for HumanEval and MBPP.",
        ge=0,
    )
    keep_temps: bool = _option(_SUITES, "", "Keep the files that programs were run from.", False)
    unsafe_no_sandbox: bool = _option(
        _SUITES, "", "Run model-written code with full access to this machine.", False
    )
    technique: Words = _option(
        _SUITES,
        "NAME,…",
        "How to ask for tool calls: native, json or loop. If you name several, each gets a run.",
        (),
    )
    max_turns: int | None = _option(
        _SUITES, "N", "The most turns that a model may take in a loop of tool calls.", ge=1
    )

    def __init__(self, **values: Any) -> None:
        """None is "not given". A list may be text with commas. Raises InputError."""
        plain = {name: plain_value(name, value) for name, value in values.items()}
        # An unset shell variable gives "", which as a path would be the whole working folder.
        plain |= {name: None for name in ("data_dir", "results_dir") if plain.get(name) == ""}
        try:
            super().__init__(**{name: value for name, value in plain.items() if value is not None})
        except ValidationError as error:
            raise self._refusal(error.errors()[0]) from None

    @property
    def question_choices(self) -> dict[str, Any]:
        """Those of this class's options that are not at their defaults."""
        fields = QuestionOptions.model_fields
        return {name: value for name, value in self if name in fields and value != fields[name].default}

    def first_given(self, *names: str) -> str | None:
        return next((flag(name) for name in names if name in self.question_choices), None)

    @classmethod
    def types_of(cls, name: str) -> list[Any]:
        """What an option takes: one type, or its choices."""
        declared = cls.model_fields[name].annotation
        inner = get_args(declared)[0] if type(None) in get_args(declared) else declared
        return list(get_args(inner)) if get_origin(inner) is Literal else [inner]

    @classmethod
    def _refusal(cls, fault: Mapping[str, Any]) -> InputError:
        name = str(fault["loc"][0])
        if name not in cls.model_fields:
            nearest = difflib.get_close_matches(name, cls.model_fields, 1, cutoff=0)[0]
            return InputError(f"There is no option {name!r}. The nearest is {nearest!r}.")
        if fault["type"] == "value_error":
            return InputError(f"{flag(name)} {fault['ctx']['error']}", option=name)
        types, limits = cls.types_of(name), cls.model_fields[name].metadata
        low, high = (next((getattr(x, end) for x in limits if hasattr(x, end)), None) for end in ("ge", "le"))
        span = (
            "" if low is None else f" of at least {low:,}" if high is None else f" from {low:,} to {high:,}"
        )
        kinds = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
        others = "numbers, such as 1,2" if fault["type"].startswith("int") else "a list"
        wanted = " or ".join(types) if len(types) > 1 else kinds.get(types[0], others) + span
        shown = fault["input"] if span and fault["type"].endswith("_equal") else repr(fault["input"])
        return InputError(f"{flag(name)} is {shown}. Give {wanted}.", option=name)


class Experiment(QuestionOptions):
    """What the user asked for."""

    student_model: Students = _option(
        _COMMON,
        "MODEL,…",
        "The models to test, or your own application, such as python:app.py:answer. Each gets a run. "
        "Default: deepseek/deepseek-v3.",
        (),
        also="--model,--student",
    )
    evaluator_models: Judges | None = _option(
        _COMMON,
        "MODEL,…",
        "The judges: the models that grade the answers, or none. Default: deepseek/deepseek-v3.",
    )
    data_dir: str = _option(_COMMON, "PATH", "A folder of question files, or one file.", "benchmarking_data")
    max_cost: float | None = _option(
        _COMMON,
        "USD",
        "Never spend more than this many dollars, counting every retry and resume.",
        ge=0,
        le=1_000_000_000,
    )
    dry_run: bool = _option(
        _COMMON,
        "",
        "Show the number of calls, sample prompts and the most that it could cost. This spends nothing.",
        False,
    )
    pilot: int | None = _option(
        _COMMON,
        "N",
        "Try N random questions, and estimate the whole run from them. --resume does the rest.",
        ge=2,
    )
    until_decided: bool | None = _option(
        _COMMON, "", "Stop asking a model as soon as another is clearly better.", also=" /--no-until-decided"
    )
    gap: str | None = _option(
        _COMMON,
        "SIZE",
        "Stop as soon as one run is shown to be within this much of the best, such as 2%.",
    )
    good_enough: str | None = _option(
        _COMMON, "SCORE", "Find the cheapest run that reaches this score, such as 80%."
    )
    resume: bool = _option(
        _COMMON, "", "Continue the latest unfinished run, or apply changes to the latest one.", False
    )

    reuse: bool | None = _option(
        _EARLIER, "", "Use the answers and grades that earlier runs have stored, and pay only for the rest."
    )
    fresh: bool = _option(
        _EARLIER, "", "Ask everything again. Without this, an experiment file reuses what is stored.", False
    )
    run: Names = _option(_EARLIER, "RUN,…", "With --resume: the runs to continue, by id or label.", ())
    retry_rejected: bool = _option(
        _EARLIER,
        "",
        "With --resume: also repeat the calls that a provider refused, such as those that were too long.",
        False,
    )
    like: str | None = _option(
        _EARLIER, "RUN", "Start a new run with the stored questions and settings of this one."
    )
    label: str | None = _option(_EARLIER, "TEXT", "A name for the run. Default: the model's name.")

    student_prompt: Names = _option(
        _ASKING,
        "FILE,…",
        "The prompt that each question is put into. If you name several, each gets a run. "
        "Default: prompts/student_prompt.md.",
        (),
    )
    evaluation_prompt: str | None = _option(
        _ASKING, "FILE", "The judges' prompt, which holds the rubric. Default: prompts/evaluation_prompt.md."
    )
    judges_per_answer: int | None = _option(
        _ASKING, "N", "Have only N of the judges grade each answer, taking turns. Default: all of them.", ge=1
    )
    settle_with: str | None = _option(
        _ASKING,
        "MODEL",
        "The model to ask whether an answer is right when the free checker cannot tell, or none.",
    )
    extra_evaluator: Names | None = _option(
        _ASKING, "FILE.py:NAME,…", "Also score each answer with your own Python function or class."
    )
    repeats: int = _option(_ASKING, "N", "Ask each question N times.", 1, ge=1, le=1_000)
    max_tokens: int | None = _option(
        _ASKING,
        "N",
        "The most tokens in an answer, reasoning included. "
        "Default: 16384, or the model's limit if that is lower.",
        **_TOKENS,
    )
    evaluator_max_tokens: int | None = _option(
        _ASKING,
        "N",
        "The most tokens in a judge's reply. Default: 8192, or the model's limit if that is lower.",
        **_TOKENS,
    )
    temperature: Temperatures = _option(
        _ASKING,
        "T,…",
        "The temperature of the models under test. If you give several, each gets a run. "
        "Default: the provider's.",
        (),
    )
    reasoning_effort: Words = _option(
        _ASKING,
        "LEVEL,…",
        "How hard the models under test should think, such as low or high. "
        "MODEL@high sets it for one model or judge.",
        (),
    )
    hosts: Names | None = _option(
        _ASKING, "HOST,…", "Have OpenRouter serve the models under test from these hosts only."
    )
    app_version: str | None = _option(
        _ASKING,
        "TEXT",
        "Your application's version. It is stored with the run, and lets its answers be reused.",
    )
    stream: bool | None = _option(_ASKING, "", "Stream the answers, to measure the time to the first token.")

    parallel_answers: int = _option(PACE, "N", "How many answers to ask for at once.", 5, **_THREADS)
    parallel_evaluations: int = _option(PACE, "N", "How many grades to ask for at once.", 3, **_THREADS)
    engine: Literal["threads", "cluster"] = _option(
        PACE,
        "",
        "Do the work on this machine (threads), or on machines that run `markscheme worker`.",
        "threads",
    )
    parallel_per_worker: int | None = _option(
        PACE, "N", "On a cluster: how many requests each worker may send to one model at once.", **_THREADS
    )
    service_tier: Literal["standard", "flex"] | None = _option(
        PACE, "", "Where a provider offers flex, it is slower and costs about half as much."
    )
    requests_per_minute: float | None = _option(
        PACE,
        "N",
        "The most requests to send to each model in a minute. Default: slow down when the provider asks.",
        ge=0.01,
        le=1_000_000_000,
    )
    timeout: float = _option(
        PACE, "SECONDS", "How long a call may take, its retries included.", 900, ge=0.01, le=604_800
    )
    retries: int = _option(
        PACE, "N", "How many times to try again after a server or network error.", 6, ge=0, le=1_000
    )
    retry_wait: float = _option(
        PACE,
        "SECONDS",
        "How long to wait before the first retry. The wait doubles each time.",
        1,
        ge=0,
        le=3_600,
    )

    fail_under: str | None = _option(
        GATES,
        "SCORE",
        "Fail if the score is below this, such as 7.5, or the accuracy is below this, such as 80%.",
    )
    fail_if_worse_than: str | None = _option(
        GATES,
        "RUN|FILE",
        "Fail if the score is lower than in this run or baseline file, by more than chance explains.",
    )
    max_drop: str | None = _option(
        GATES, "SIZE", "With --fail-if-worse-than: allow a drop of this size, such as 0.3 or 2%. Default: 0."
    )
    max_failed: int | None = _option(
        GATES,
        "N",
        "Fail if more than N answers and grades failed or are missing. "
        "Default: 0 when any of these options is given.",
        ge=0,
    )

    db: str = _option(
        _STORAGE,
        "PATH|URL",
        "The database: a SQLite file or a postgresql:// URL.",
        DEFAULT_DATABASE,
        repr=False,
    )
    results_dir: str = _option(
        _STORAGE, "DIR", "The folder in which each run's files are written.", "benchmarking"
    )
    junit: str | None = _option(
        _STORAGE, "FILE", "Write what passed and what failed to this file, as JUnit XML."
    )
    summary: str | None = _option(
        _STORAGE, "FILE", "Write a short Markdown summary to this file, for a pull request."
    )
    verbose: bool = _option(_STORAGE, "", "Explain each retry as it happens.", False, also="-v")

    @model_validator(mode="before")
    @classmethod
    def _stop_once_picked(cls, given: dict[str, Any]) -> dict[str, Any]:
        wants_a_pick = given.get("gap") is not None or given.get("good_enough") is not None
        return (
            given | {"until_decided": True} if wants_a_pick and given.get("until_decided") is None else given
        )

    def model_post_init(self, _context: object) -> None:
        if self.gap is not None and self.good_enough is not None:
            raise InputError(
                "--gap finds the best run, and --good-enough the cheapest that will do. Give only one.",
                option="gap",
            )
        if self.label is not None and (self.label.strip().isdigit() or not self.label.strip()):
            raise InputError(
                "--label needs a letter in it, since a number names a run by its id.", option="label"
            )
        if not self.resume and (self.run or self.retry_rejected):
            name = "run" if self.run else "retry_rejected"
            raise InputError(f"{flag(name)} goes with --resume. Add that flag.", option=name)
        if self.reuse and (self.like or self.fresh):
            other = "--like" if self.like else "--fresh"
            raise InputError(f"{other} asks everything again, unlike --reuse. Give only one.", option="reuse")
        if self.resume and self.fresh:
            raise InputError("--fresh starts a new run. Leave out --resume.", option="fresh")
        if self.resume and self.like:
            message = "--like starts a new run and --resume continues an old one. Give only one."
            raise InputError(message, option="like")

    @property
    def given(self) -> dict[str, Any]:
        """What the user set, by which a resume tells a change from a default. `--repeats 1` counts."""
        fields, own = Experiment.model_fields, self.model_fields_set - QuestionOptions.model_fields.keys()
        chosen = {name: value for name, value in self if name in own}
        counts = {name: v for name, v in chosen.items() if fields[name].default or v != fields[name].default}
        return counts | self.question_choices

    @property
    def cap_nano(self) -> int | None:
        return None if self.max_cost is None else round(self.max_cost * NANO)

    @property
    def names_questions(self) -> bool:
        """Whether a resume, or a run that is like another, must read the question files again."""
        return "data_dir" in self.given or bool(self.question_choices)

    @property
    def has_gates(self) -> bool:
        return not self.given.keys().isdisjoint(options_in(GATES))

    @property
    def is_on_cluster(self) -> bool:
        return self.engine == "cluster"

    @property
    def pool_sizes(self) -> tuple[int, int]:
        return self.parallel_answers, self.parallel_evaluations

    def changed(self, **changes: Any) -> Self:
        return type(self)(**self.given | changes)

    def to_remember(self) -> dict[str, Any]:
        """For a resume to reuse. What shapes an answer is kept with each run instead."""
        stopping = ("until_decided", "gap", "good_enough")
        kept = ("data_dir", "results_dir", "judges_per_answer", *stopping, "reuse", *options_in(PACE))
        return {name: value for name, value in self.given.items() if name in kept} | {
            "suite": self.question_choices
        }

    def over(self, remembered: Mapping[str, Any]) -> Self:
        """These options, with a batch's remembered ones wherever none was given."""
        unset = dict.fromkeys(["suite", "reuse"] if self.like else ["suite"])
        if self.gap is not None or self.good_enough is not None:
            unset |= dict.fromkeys(["gap", "good_enough"])  # Either takes the place of the other.
        return type(self)(**{**remembered, **remembered.get("suite", {}), **unset, **self.given})


def shown_as(name: str) -> Mapping[str, str]:
    """An option's `section`, `metavar` and `also`."""
    shown: Any = Experiment.model_fields[name].json_schema_extra
    return dict(shown)


def takes_a_list(name: str) -> bool:
    return shown_as(name)["metavar"].endswith("…")


def options_in(*sections: str) -> list[str]:
    return [
        name
        for section in sections
        for name in Experiment.model_fields
        if shown_as(name)["section"] == section
    ]
