"""An experiment's options as flags, grouped in the help."""

import functools
from collections.abc import Callable
from typing import Any

import click

from markscheme.api.defaults import default_database, with_defaults
from markscheme.core.errors import flag
from markscheme.core.experiment import SECTIONS, Experiment, shown_as, takes_a_list

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class _Option(click.Option):
    def __init__(self, *names: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        return {}  # Ranges such as [0<=x<=1000] are noise until one is passed, and then the error gives it.


class Command(click.Command):
    """Lists its options by section."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Options", *SECTIONS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                last = next((name for name in reversed(sections) if sections[name]), "Options")
                sections[getattr(parameter, "section", last)].append(record)
        for section in filter(sections.get, sections):
            with formatter.section(section):
                formatter.write_dl(sections[section])


def option(*names: str, **settings: Any) -> Decorator:
    """A click option that is None unless given. `section` is its heading in the help."""
    return click.option(*names, cls=_Option, **{"default": None, **settings})


def experiment_options(*names: str, **reworded: str) -> Decorator:
    """Adds these options' flags, the `reworded` with another help, and passes them on as one `experiment`."""
    names = tuple(name for name in Experiment.model_fields if name in (*names, *reworded))

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_experiment(**flags: Any) -> Any:
            typed = {name: None if (value := flags.pop(name)) == () else value for name in names}
            if (file := flags.pop("experiment_file", None)) is None:
                return function(experiment=with_defaults(typed, names), **flags)
            from markscheme.api.experiment_file import read_experiment

            experiment, name = read_experiment(file, typed)
            return function(experiment=experiment, file=name, **flags)

        for name in reversed(names):
            _flag(name, **({"help": reworded[name]} if name in reworded else {}))(with_experiment)
        return with_experiment

    return decorate


def _flag(name: str, **settings: Any) -> Decorator:
    field, shown, types = Experiment.model_fields[name], shown_as(name), Experiment.types_of(name)
    has_default = type(field.default) in (int, float, str)
    declared = {
        "help": f"{field.description}" + f" Default: {field.default}." * has_default,
        "section": shown["section"],
        "metavar": shown["metavar"] or None,
        # A list can be given with commas, or by repeating the flag.
        "multiple": takes_a_list(name),
        "is_flag": types == [bool] or None,
        "type": click.Choice(types) if len(types) > 1 else None,
    }
    return option(flag(name), *filter(None, shown["also"].split(",")), name, **declared | settings)


db_option = _flag("db", section="Options", default=default_database)
