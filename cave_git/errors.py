"""What can be wrong with input, as values, and the exceptions that carry them."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Severity(IntEnum):
    NOTE = 0  # read as written, but perhaps not as meant
    REPAIR = 1  # mended in the only possible way
    WARNING = 2  # gives a row only by guessing
    ERROR = 3  # gives no row


class Problem(NamedTuple):
    """One thing wrong at one place. A line of 0 means the whole file, and a column of 0 the line.

    `code` names the kind of problem for programs, and never changes once it is released.
    """

    message: str
    hint: str | None = None
    severity: Severity = Severity.ERROR
    path: str = ""
    line: int = 0
    text: str | None = None
    column: int = 0
    code: str = "error"
    cli_hint: str | None = None  # as in CaveError

    def at(self, path: str, line: int, text: str | None = None) -> "Problem":
        return self._replace(path=path, line=line, text=text)

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}" if place else self.message


class CaveError(Exception):
    """A failure that the user can act on. The hint is the next step.

    Every front end shows the message and the hint, so neither tells the user to pass a flag.
    Where a flag is the next step, `cli_hint` names it, and the command line shows that instead.
    """

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        *,
        cli_hint: str | None = None,
        code: str = "error",
        column: int = 0,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self._details = column, code, cli_hint

    def problem(self) -> Problem:
        """The same failure, to list among others."""
        return Problem(self.message, self.hint, Severity.ERROR, "", 0, None, *self._details)


class InputError(CaveError):
    """Input was refused, and nothing was written. Carries every problem found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(problems, key=lambda problem: (problem.path, problem.line))
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[type, tuple[list[Problem]]]:
        """So that it survives the way back from a worker process."""
        return type(self), (self.problems,)


def refuse(problems: list[Problem], at_least: Severity = Severity.WARNING) -> None:
    """Raise with all the problems if any of them is serious enough."""
    if any(problem.severity >= at_least for problem in problems):
        raise InputError(problems)
