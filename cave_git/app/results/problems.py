"""A problem as results show it."""

from collections.abc import Iterable
from typing import Any, Literal, Self, cast

from cave_git.app.base import Data
from cave_git.errors import Problem, Related, Severity


class RelatedLine(Data):
    """Another line that bears on a problem. Its path is empty if it is not in a file."""

    path: str
    line: int
    text: str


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
    related: tuple[RelatedLine, ...] = ()  # of an invariant, the rows that break it

    @classmethod
    def of(cls, problem: Problem, **more: Any) -> Self:
        severity = cast(Any, problem.severity.name.lower())
        what = (problem.path, problem.line, problem.message, severity, problem.code)
        hint, related = problem.cli_hint or problem.hint, [RelatedLine(*r) for r in problem.related]
        return cls(*what, problem.column, hint, problem.text, tuple(related), **more)

    @property
    def is_note(self) -> bool:
        return self.severity in ("note", "repair")

    def problem(self) -> Problem:
        severity = Severity[self.severity.upper()]
        problem = Problem(self.message, self.hint, severity, column=self.column, code=self.code)
        related = tuple(Related(each.path, each.line, each.text) for each in self.related)
        return problem._replace(related=related).at(self.path, self.line, self.text)


def diagnostics(problems: Iterable[Problem]) -> list[Diagnostic]:
    return list(map(Diagnostic.of, problems))
