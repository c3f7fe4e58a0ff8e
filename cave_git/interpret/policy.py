"""The choices that turn claims and their records into one graph. None is made silently."""

from typing import NamedTuple

from cave_git.engine.query.answers import boundary
from cave_git.errors import CaveError
from cave_git.language.sensitivity import Level
from cave_git.store.store import Store

CHOICES = {
    "statusless": ("include", "exclude", "reject"),
    "branches": ("all", "reject"),
    "unselected": ("all", "reject"),
}


class Policy(NamedTuple):
    statusless: str = "include"
    branches: str = "reject"
    unselected: str = "reject"
    as_of: str | None = None  # as typed, like `at`
    at: str | None = None
    ceiling: Level = Level.INTERNAL

    def check(self) -> None:
        for name, choices in CHOICES.items():
            if (chosen := getattr(self, name)) not in choices:
                raise CaveError(f"{name} cannot be {chosen}", f"use one of: {', '.join(choices)}")

    def cut(self, store: Store) -> Store:
        """The rows that were recorded by `as_of`."""
        return store if self.as_of is None else store.narrowed(as_of=boundary(self.as_of, store))

    def document(self) -> dict[str, str | None]:
        """As results and run claims state it."""
        return {
            "statusless": self.statusless,
            "branches": self.branches,
            "unselected": self.unselected,
            "asOf": self.as_of,
            "at": self.at,
            "maxSensitivity": str(self.ceiling),
        }

    def __str__(self) -> str:
        """As the options that choose it."""
        options = {"asOf": "as-of", "maxSensitivity": "max-sensitivity"}
        chosen = self.document().items()
        return " ".join(f"--{options.get(name, name)} {value}" for name, value in chosen if value)
