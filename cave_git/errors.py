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
    """One thing wrong at one place. A line of 0 means the whole file."""

    message: str
    hint: str | None = None
    severity: Severity = Severity.ERROR
    path: str = ""
    line: int = 0
    text: str | None = None

    def at(self, path: str, line: int, text: str | None = None) -> "Problem":
        return self._replace(path=path, line=line, text=text)

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}" if place else self.message


class CaveError(Exception):
    """A failure that the user can act on. The hint is the next step."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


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
