"""Stops a join that runs away, by the pairs that it has tried or by the clock."""

from collections.abc import Callable
from dataclasses import dataclass

from cave_git.errors import CaveError
from cave_git.store.deadline import Deadline

MAX_STEPS = 5_000_000

_BETWEEN_LOOKS = 10_000  # steps between two looks at the clock


def _too_much_work() -> CaveError:
    hint = "make the patterns share variables, name more terms, or ask for fewer matches"
    return CaveError(
        f"the query was stopped after trying {MAX_STEPS:,} ways to match",
        hint,
        cli_hint=f"{hint}; --timeout SECONDS lets it run for that long instead",
        code="too-much-work",
    )


@dataclass
class Budget:
    """A step pairs a partial match with a fact, or reaches a name along a path.

    A deadline takes the place of the limit on steps.
    """

    steps: int = MAX_STEPS
    error: Callable[[], CaveError] = _too_much_work
    deadline: Deadline | None = None

    def __post_init__(self) -> None:
        if self.deadline:
            self.steps = 0

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            if self.deadline is None:
                raise self.error()
            self.deadline.check()
            self.steps = _BETWEEN_LOOKS
