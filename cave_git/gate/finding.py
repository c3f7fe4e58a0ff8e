"""What the gate reports."""

from enum import StrEnum
from typing import NamedTuple

from cave_git.errors import Problem, Severity


class FindingKind(StrEnum):
    SETTINGS = "settings"
    SYNTAX = "syntax"
    LAYOUT = "layout"
    REMOVED = "removed"
    EDITED = "edited"
    SHAPE = "shape"
    INVARIANT = "invariant"
    FUTURE = "future"
    SENSITIVITY = "sensitivity"
    SECRET = "secret"
    UNDERIVED = "underived"
    SOURCE = "source"
    UNCONNECTED = "unconnected"
    DIVERGENCE = "divergence"
    DRIFT = "drift"
    RENAMED = "renamed"
    UNTRACKED = "untracked"
    REVERTED = "reverted"
    UNPICKED = "unpicked"


class Finding(NamedTuple):
    kind: FindingKind
    problem: Problem
    about: tuple[str, ...] = ()  # tells the fault from others of its kind, wherever its line moves
    row: str | None = None  # the id of the row at whose line the gate places the problem
    detail: object = None  # whatever else its check needs to know at the tip of a range
    commit: str | None = None  # the commit at fault, in a range

    @property
    def key(self) -> tuple[str, ...]:
        return self.kind, *self.about

    @property
    def fails(self) -> bool:
        return self.problem.severity > Severity.NOTE
