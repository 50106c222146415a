"""Options that several commands share, their groups in the help, and their standing defaults."""

import dataclasses
import difflib
import functools
from collections.abc import Callable
from typing import Any

import click

from markscheme.errors import InputError
from markscheme.settings import SETTINGS_FILE, Settings
from markscheme.suites.options import SuiteOptions

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# These act once, or run code, so a file lying in the working folder may not turn them on.
_NEVER_STANDING = {"resume", "run", "like", "retry_rejected", "extra_evaluator", "unsafe_no_sandbox"}


class _Option(click.Option):
    def __init__(self, *names: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        return {}  # Ranges such as [0<=x<=1000] are noise until one is passed, and then the error gives it.


class Command(click.Command):
    """Lists its options by section, and takes `run`'s from the environment, `.env` or markscheme.toml."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                section = getattr(parameter, "section", next(reversed(sections), "Options"))
                sections.setdefault(section, []).append(record)
        for section, records in sections.items():
            with formatter.section(section):
                formatter.write_dl(records)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not {"-h", "--help"} & {*args}:
            ctx.default_map = self._standing_defaults()
        if {"--resume", "--like"} & {word.partition("=")[0] for word in args}:
            # A run's stored settings outrank standing defaults; only what is typed is a change.
            ctx.default_map = {name: value for name, value in (ctx.default_map or {}).items() if name == "db"}
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter as error:
            name = (error.param and error.param.name) or ""
            if ctx.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE or name not in (
                ctx.default_map or {}
            ):
                raise
            raise InputError(
                f"{error.message} Correct {name} in {SETTINGS_FILE}, "
                f"or the variable MARKSCHEME_{name.upper()}."
            ) from error

    def _standing_defaults(self) -> dict[str, Any]:
        from markscheme.cli.run import command as run

        settings = Settings.load()
        known = [name for parameter in run.params if (name := parameter.name) and name not in _NEVER_STANDING]
        for key in settings.section("defaults"):
            if key.replace("-", "_") not in known:
                nearest = difflib.get_close_matches(key, known, 1, cutoff=0)[0]
                raise InputError(
                    f"{SETTINGS_FILE}, [defaults]: {key!r} cannot be set here. The nearest is {nearest!r}."
                )
        defaults = {}
        for parameter in self.params:
            if parameter.name in known and (value := settings.default_for(parameter.name)) is not None:
                texts = [str(item) for item in (value if isinstance(value, list) else [value])]
                defaults[parameter.name] = texts if parameter.multiple else ",".join(texts)
        return defaults


def option(*names: str, **settings: Any) -> Decorator:
    """A click option that is None unless given. `section` is its heading in the help."""
    return click.option(*names, cls=_Option, **{"default": None, **settings})


def section(title: str, *options: tuple[Any, ...]) -> Decorator:
    """Options under one heading, each (names, value, help). A value is a metavar, a type, or None."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for names, value, text in reversed(options):
            function = option(*names.split(), section=title, help=text, **_kind(value))(function)
        return function

    return decorate


def _kind(value: Any) -> dict[str, Any]:
    if value is None:
        return {"is_flag": True}
    if isinstance(value, tuple):
        return {"metavar": value[0], "type": value[1]}
    if isinstance(value, str):
        # A list can be given with commas, or by repeating the flag.
        return {"metavar": value, "multiple": value.endswith("…")}
    return {"type": value}


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None and value != ()}


COUNT, SECONDS = ("N", int), ("SECONDS", float)
DATA_DIR = ("--data-dir", "PATH", "A folder of question files, or one file. Default: benchmarking_data.")
MAX_COST = ("--max-cost", ("USD", float), "Never spend more than this, over all retries and resumes.")
DB = ("--db", "PATH|URL", "A SQLite file or a postgresql:// URL. Default: benchmarking.db.")
db_option = option(DB[0], metavar=DB[1], help=DB[2], default="benchmarking.db")

pace_options = section(
    "Pace and patience",
    ("--parallel-answers", COUNT, "Student requests in flight. Default: 5."),
    ("--parallel-evaluations", COUNT, "Judge requests in flight. Default: 3."),
    ("--engine", click.Choice(["threads", "cluster"]), "Work here, or on workers. Default: threads."),
    ("--parallel-per-worker", COUNT, "On a cluster: one model's requests in flight on one worker."),
    ("--requests-per-minute", ("N", float), "A fixed pace for each model. Default: slow down when refused."),
    ("--timeout", SECONDS, "The deadline for a call, its retries included. Default: 900."),
    ("--retries", COUNT, "Further attempts after a server or network error. Default: 6."),
    ("--retry-wait", SECONDS, "The wait before the first retry, which then doubles. Default: 1."),
)

_CHOOSING = section(
    "Choosing questions",
    ("--limit", ("N", click.IntRange(1)), "Only the first N questions in the files."),
    ("--sample", ("N", click.IntRange(1)), "Only N questions, drawn at random."),
    ("--seed", ("N", click.IntRange(0, 2**31)), "Fixes the sample and the order of asking. Default: 0."),
    ("--where", "KEY=VALUE…", "Only questions with this metadata, such as topic=Algebra."),
    ("--question-field", "NAME", "The column that holds the question."),
    ("--solution-field", "NAME", "The column that holds the solution."),
    (
        "--missing-solutions",
        click.Choice(["refuse", "skip", "judge"]),
        "What to do about them. Default: refuse.",
    ),
)
_CODE_AND_TOOLS = section(
    "Code and tool-call suites",
    ("--tier", ("N,…", str), "Only problems of these tiers."),
    ("--problem", "ID,…", "Only these problems."),
    (
        "--mode",
        click.Choice(["full-spec", "spec-from-nl"]),
        "Give Vera contracts, or have the model write them.",
    ),
    ("--skill-md", "FILE", "The language reference for Vera's system prompt."),
    (
        "--fix-attempts",
        ("N", click.IntRange(0, 20)),
        "More turns after a failed check. Default: 1; 0 for HumanEval and MBPP.",
    ),
    ("--keep-temps", None, "Keep the files that programs were run from."),
    ("--unsafe-no-sandbox", None, "Run model-written code with full access to this machine."),
    ("--technique", "NAME,…", "Ways to ask for tool calls, a run each: native, json, loop."),
    ("--max-turns", ("N", click.IntRange(1, 1000)), "The most turns of a tool-call loop."),
)


def suite_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags about question files, and passes them on as one `suite_options`."""

    @functools.wraps(function)
    def with_suite_options(**flags: Any) -> Any:
        names = [setting.name for setting in dataclasses.fields(SuiteOptions)]
        return function(
            suite_options=SuiteOptions.from_flags(given({name: flags.pop(name) for name in names})), **flags
        )

    return _CHOOSING(_CODE_AND_TOOLS(with_suite_options))
