"""What the join works on: a row cut down to the five fields that a pattern can bind or weigh.

Facts are plain tuples, straight from SQLite, because a derivation handles millions of them.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, TypeAlias

from cave_git.engine.query import aliases
from cave_git.language.claim import Claim
from cave_git.language.query import Pattern, is_term
from cave_git.store.store import Store

#: The target is the object, or else the value. A path along `VERB+` has no id, and is certain.
Fact: TypeAlias = tuple[Any, ...]
ID, CONF, SUBJECT, VERB, TARGET = range(5)
WIDTH = 5

#: One fact for each pattern, end to end. Solutions sort as their rows do: the earliest first.
Solution: TypeAlias = tuple[Any, ...]

#: For some fields, the texts that other patterns have bound.
Bound: TypeAlias = Mapping[int, Collection[str]]

#: Gives the facts that fit a pattern's terms. It may leave out those that `Bound` rules out.
Finder: TypeAlias = Callable[[Pattern, Bound], Iterable[Fact]]


class Names:
    """Which names are one entity. With no groups, each name stands alone."""

    def __init__(self, groups: Mapping[str, frozenset[str]] | None = None) -> None:
        self.groups = groups or {}

    @classmethod
    def of(cls, store: Store, *, aliased: bool) -> "Names":
        return cls(aliases.groups(store) if aliased else None)

    def entity(self, name: str) -> Hashable:
        """A key that is equal for all the names of one entity."""
        return self.groups.get(name, name)

    def spellings(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        return found.union(*{self.groups[name] for name in found if name in self.groups})

    def wanted(self, slot: str | None, bound: Iterable[str] | None) -> set[str] | None:
        """The names that a slot can take, or None if it can take any."""
        names = [slot] if slot and is_term(slot) else bound
        return None if names is None else self.spellings(names)


def fact_of(id: str, claim: Claim) -> Fact:
    return id, claim.conf, claim.subject, claim.verb, claim.object or claim.value
