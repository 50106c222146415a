"""Errors meant for the user: plain text that says what is wrong, where, and what to do next."""


class MarkschemeError(Exception):
    """Anything that is shown as a sentence, never as a traceback."""

    exit_status = 1


class InputError(MarkschemeError):
    """A file, flag or setting is wrong. Nothing has been spent."""

    exit_status = 2


class SetupError(InputError):
    """This machine lacks something: a key, an extra, a compiler, a working sandbox."""


class StorageError(MarkschemeError):
    """The database cannot be read or written: a full disk, a server that went away."""


class UnreadableGrade(MarkschemeError):
    """A judge's reply holds no grade that can be taken without guessing."""
