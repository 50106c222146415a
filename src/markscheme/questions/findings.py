"""What is found while files are read, gathered so that the user hears it all at once."""

from dataclasses import dataclass, field
from pathlib import Path

from markscheme.core.errors import InputError
from markscheme.core.experiment import QuestionOptions
from markscheme.core.text import counted, printable, shorten

MOST_LISTED = 20
MOST_NAMED = 5


class Unreadable(Exception):
    """A file or a row cannot be read. The message gives the remedy; whoever catches it knows the file."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.place = place


def some(names: list[str], most: int = MOST_NAMED) -> str:
    """'a, b, c and 12 more'."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def quoted(columns: list[str]) -> str:
    return some([repr(shorten(name, 30)) for name in columns if name], 12)


class Remarks:
    """Says each thing once for a file, with the places to which it applies."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], dict[str, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(self, message: str, file: str = "", place: str = "") -> None:
        self._places.setdefault((file, message), {})[place] = None

    def concern(self, file: str) -> bool:
        return any(named == file for named, _ in self._places)

    def lines(self) -> list[str]:
        lines = []
        for (file, message), places in list(self._places.items())[:MOST_LISTED]:
            where = ", ".join(filter(None, [file, some([place for place in places if place])]))
            lines.append(printable(f"{where}: {message}" if where else message))
        if (rest := len(self._places) - MOST_LISTED) > 0:
            lines.append(f"… and {rest:,} more.")
        return lines

    def refusal(self, path: Path, *advice: str) -> InputError:
        heading = f"{printable(str(path))} has {counted(len(self._places), 'problem')}:"
        return InputError("\n".join([heading, *(f"- {line}" for line in self.lines()), *advice]))


@dataclass(slots=True)
class Findings:
    problems: Remarks = field(default_factory=Remarks)
    notices: Remarks = field(default_factory=Remarks)
    has_bad_rows: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A file that is being read."""

    path: Path
    name: str
    """As shown and stored: relative to the questions' folder."""
    options: QuestionOptions
    findings: Findings
    piece: bytes | None = None
    """The part to read, of a file that is too long to hold whole."""
    rows_before: int = 0
    """Those of a table that earlier pieces had."""

    def problem(self, message: str, place: str = "") -> None:
        self.findings.problems.add(message, self.name, place)

    def bad_row(self, message: str, place: str) -> None:
        """A problem that leaves the other rows sound."""
        if self.options.skip_unreadable:
            self.notice(f"was left out: {message}", place)
        else:
            self.findings.has_bad_rows = True
            self.problem(message, place)

    def notice(self, message: str, place: str = "") -> None:
        self.findings.notices.add(message, self.name, place)
