"""Turns solutions into answers: groups them, filters the groups, and sorts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

from cave_git.engine.query.aggregates import Aggregates
from cave_git.engine.query.facts import Solution
from cave_git.engine.query.join import Join
from cave_git.language.comparison import sort_key, value_key
from cave_git.language.query import Query
from cave_git.store.store import Store


class Answer(NamedTuple):
    bindings: dict[str, str]  # a variable that has no value is left out
    solutions: list[Solution]  # one, or with SELECT all that the group has


def answers(
    store: Store, query: Query, join: Join, found: Iterable[Solution], *, streams: bool = False
) -> Iterable[Answer]:
    """Apply the SELECT, WHERE and ORDER BY lines. Ties stay in the order of their rows.

    With `streams`, the solutions come in order, and each answer is given at its first solution.
    """
    selection = query.selection
    if selection.columns:
        groups = _Groups(store, query, join)
        result: Iterable[Answer] = groups.distinct(found) if streams else groups.answers(found)
    else:
        positions = {name: join.position(name) for name in query.variables}
        result = (Answer(_bindings(positions, solution), [solution]) for solution in found)
    rank = cache(sort_key)
    for column, descending in reversed(selection.order):
        result, name = list(result), column.name
        known = [answer for answer in result if name in answer.bindings]
        known.sort(key=partial(_ranked, rank, name), reverse=descending)
        result = known + [answer for answer in result if name not in answer.bindings]
    return map(partial(_only, query.variables), result) if selection.columns else result


def _bindings(positions: dict[str, int], solution: Solution) -> dict[str, str]:
    return {name: solution[at] for name, at in positions.items() if solution[at] is not None}


def _only(names: list[str], answer: Answer) -> Answer:
    """Drop the aggregates that were worked out only to sort or filter by."""
    bindings = answer.bindings
    return Answer({name: bindings[name] for name in names if name in bindings}, answer.solutions)


def _ranked(rank: Callable[[str], Any], name: str, answer: Answer) -> Any:
    return rank(answer.bindings[name])


class _Groups:
    """Groups solutions by the plain variables of SELECT."""

    def __init__(self, store: Store, query: Query, join: Join) -> None:
        columns, self._conditions = query.selection.columns, query.selection.conditions
        self._plain = {c.name: join.position(c.name) for c in columns if not c.function}
        self._aggregates = query.selection.aggregates
        self._store, self._join = store, join
        groups = join.names.groups
        self._same = (lambda text: groups.get(text) or value_key(text)) if groups else value_key

    def distinct(self, found: Iterable[Solution]) -> Iterator[Answer]:
        seen = set()
        for solution in found:
            if (key := self._key(solution)) not in seen:
                seen.add(key)
                yield Answer(_bindings(self._plain, solution), [solution])

    def answers(self, found: Iterable[Solution]) -> Iterator[Answer]:
        groups: dict[Hashable, list[Solution]] = defaultdict(list)
        if not self._plain:
            groups[()] = []  # a total has its row even if nothing matches
        for solution in found:
            groups[self._key(solution)].append(solution)
        every = chain.from_iterable(groups.values())
        aggregates = Aggregates(self._store, self._join, self._aggregates, self._same, every)
        for first, members in sorted((min(each, default=()), each) for each in groups.values()):
            plain = _bindings(self._plain, first)
            for values in filter(self._meets_conditions, aggregates.of(members)):
                yield Answer(plain | values, members)

    def _meets_conditions(self, values: dict[str, str]) -> bool:
        holds = self._join.comparisons.holds
        return all(
            column.name in values and holds(values[column.name], operator, value)
            for column, operator, value in self._conditions
        )

    def _key(self, solution: Solution) -> Hashable:
        return tuple([self._same(solution[at]) for at in self._plain.values()])
