"""One answer to an invariant's query, and how it is reported."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple

from cave_git.errors import Problem, Related, Severity
from cave_git.store.store import Store
from cave_git.text.graph import Row

_NAMES_SHOWN = 12  # of a path
_ROWS_SHOWN = 8


class Violation(NamedTuple):
    invariant: str
    level: Literal["error", "warning"]
    declared_at: tuple[str, int]
    key: Hashable  # tells it from the invariant's other violations, in any version
    message: str
    bindings: dict[str, str]
    rows: tuple[Row, ...] = ()  # that cause it
    paths: tuple[tuple[str, ...], ...] = ()  # the names along each VERB+ or VERB*
    culprit: str | None = None  # the id of the row to point at: a new one, where one is to blame

    @property
    def summary(self) -> str:
        """The message, the invariant's name and the paths, on one line."""
        paths = "".join(f"; {' > '.join(_shortened(path))}" for path in self.paths)
        return f"{self.message} ({self.invariant}{paths})"

    def problem(self, places: Mapping[str, tuple[str, int]] | None = None) -> Problem:
        """Place it at its culprit, or else at its invariant. `places` is by row id."""
        places = places or {}
        shown = self.rows[:_ROWS_SHOWN]
        related = [Related(*places.get(row.id, ("", 0)), row.claim.body()) for row in shown]
        if more := len(self.rows) - len(shown):
            related.append(Related("", 0, f"… and {more:,} more"))
        path, line = self.declared_at
        mend = "add what is missing, or change or retract one of these claims"
        hint = f"{mend}; the invariant is at {path}:{line}" if self.rows else None
        is_error = self.level == "error"
        severity = Severity.ERROR if is_error else Severity.NOTE
        problem = Problem(self.summary, hint, severity, code="invariant", related=tuple(related))
        return problem.at(*places.get(self.culprit or "", self.declared_at))


def problems(
    store: Store, found: Sequence[Violation], places: Mapping[str, tuple[str, int]] | None = None
) -> list[Problem]:
    """Report violations at the lines of their rows. `places` has those that were just typed."""
    ids = {row.id for violation in found for row in violation.rows}
    located = {**(store.locate(ids) if ids else {}), **(places or {})}
    return [violation.problem(located) for violation in found]


def _shortened(path: tuple[str, ...]) -> tuple[str, ...]:
    return path if len(path) <= _NAMES_SHOWN else (*path[: _NAMES_SHOWN - 2], "…", path[-1])
