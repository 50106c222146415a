"""Errors meant for the user: plain text that says what is wrong, where, and what to do next."""


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


class MarkschemeError(Exception):
    """Anything that is shown as a sentence, never as a traceback."""

    exit_status = 1

    def __init__(self, *message: object, option: str | None = None) -> None:
        """`option` is the one that it is about, which the message names by its flag."""
        super().__init__(*message)
        self.option = option

    def worded(self, control: str) -> str:
        """The message, for a front end that calls the option something else."""
        return str(self).replace(flag(self.option), control) if self.option else str(self)


class InputError(MarkschemeError):
    """A file, flag or setting is wrong. Nothing has been spent."""

    exit_status = 2


class SetupError(InputError):
    """This machine lacks something: a key, an extra, a compiler, a working sandbox."""


class StorageError(MarkschemeError):
    """The database cannot be read or written: a full disk, a server that went away."""


class UnreadableGrade(MarkschemeError):
    """A judge's reply holds no grade that can be taken without guessing."""
