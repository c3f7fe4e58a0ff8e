"""Facts in memory, indexed on demand, for a join that runs again and again as they grow."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain

from cave_git.engine.query import paths
from cave_git.engine.query.facts import TARGET, Bound, Fact, Names
from cave_git.language.comparison import value_key
from cave_git.language.query import WILDCARD, Pattern, variable


def shape(pattern: Pattern) -> Pattern:
    """What a pattern asks of a row. Patterns that differ only in their variables share a table."""
    if pattern.transitive:
        return paths.hop(pattern)
    subject, verb, target = (WILDCARD if variable(slot) else slot for slot in pattern.slots)
    assert subject and verb
    return pattern._replace(subject=subject, verb=verb, target=target)


class Table:
    def __init__(self, pattern: Pattern, facts: Iterable[Fact], names: Names) -> None:
        self._facts = list(facts)
        self._holds_values = pattern.attribute is not None
        self._names = names
        self._indexes: dict[int, dict[Hashable, list[Fact]]] = {}

    def extend(self, facts: list[Fact]) -> None:
        self._facts += facts
        for field in self._indexes:
            self._index(field, facts)

    def find(self, bound: Bound) -> Iterable[Fact]:
        """Look facts up through whichever bound field leaves the fewest."""
        choices = [[self._facts]]
        for field, texts in bound.items():
            if field not in self._indexes:
                self._indexes[field] = defaultdict(list)
                self._index(field, self._facts)
            index, keys = self._indexes[field], dict.fromkeys(map(self._key(field), texts))
            choices.append([index[key] for key in keys if key in index])
        return chain.from_iterable(min(choices, key=lambda lists: sum(map(len, lists))))

    def _index(self, field: int, facts: list[Fact]) -> None:
        index, key = self._indexes[field], self._key(field)
        for fact in facts:
            index[key(fact[field])].append(fact)

    def _key(self, field: int) -> Callable[[str], Hashable]:
        """A key function that is equal for any two texts that the join treats as the same."""
        groups = self._names.groups
        if field == TARGET and self._holds_values:
            return lambda text: groups.get(text) or value_key(text)
        return self._names.entity if groups else str
