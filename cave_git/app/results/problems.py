"""A problem as results show it."""

from collections.abc import Iterable
from typing import Any, Literal, Self, cast

from cave_git.app.base import Data
from cave_git.errors import Problem, Severity


class Diagnostic(Data):
    """Something wrong at one place."""

    path: str
    line: int  # 0 means the whole file
    message: str
    severity: Literal["note", "repair", "warning", "error"]
    code: str  # names the kind of problem, and never changes
    column: int = 0  # in characters, from 1, where it is known
    hint: str | None = None  # the next step
    text: str | None = None  # the offending line

    @classmethod
    def of(cls, problem: Problem, **more: Any) -> Self:
        severity = cast(Any, problem.severity.name.lower())
        what = (problem.path, problem.line, problem.message, severity, problem.code)
        return cls(*what, problem.column, problem.cli_hint or problem.hint, problem.text, **more)

    @property
    def is_note(self) -> bool:
        return self.severity in ("note", "repair")

    def problem(self) -> Problem:
        severity = Severity[self.severity.upper()]
        problem = Problem(self.message, self.hint, severity, column=self.column, code=self.code)
        return problem.at(self.path, self.line, self.text)


def diagnostics(problems: Iterable[Problem]) -> list[Diagnostic]:
    return list(map(Diagnostic.of, problems))
