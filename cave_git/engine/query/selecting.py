"""Turns solutions into answers: groups them, works out aggregates, and sorts."""

import json
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import MAX_PREC, Context, Decimal, Inexact
from functools import cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

from cave_git.engine.query.facts import ID, SUBJECT, TARGET, VERB, WIDTH, Solution
from cave_git.engine.query.join import Join
from cave_git.language.comparison import sort_key, value_key
from cave_git.language.query import Column, Query
from cave_git.language.values import exact, parse_value
from cave_git.store.store import Store

_EXACT = Context(prec=MAX_PREC)
_AVERAGE_DIGITS = 6


class Answer(NamedTuple):
    bindings: dict[str, str]  # a variable that has no value is left out
    solutions: list[Solution]  # one, or with SELECT all that the group has


def answers(
    store: Store, query: Query, join: Join, found: Iterable[Solution], *, streams: bool = False
) -> Iterable[Answer]:
    """Apply the SELECT, WHERE and ORDER BY lines. Equals stay in the order of their rows.

    If it `streams`, solutions are in order, and a distinct row is given with the first that has it.
    """
    selection = query.selection
    if selection.columns:
        groups = _Groups(store, query, join)
        result: Iterable[Answer] = groups.distinct(found) if streams else groups.answers(found)
    else:
        positions = [(name, join.position(name)) for name in query.variables]
        result = (
            Answer({name: s[at] for name, at in positions if s[at] is not None}, [s]) for s in found
        )
    rank = cache(sort_key)
    for column, descending in reversed(selection.order):
        result, name = list(result), column.name
        known = [answer for answer in result if name in answer.bindings]
        known.sort(key=partial(_ranked, rank, name), reverse=descending)
        result = known + [answer for answer in result if name not in answer.bindings]
    if selection.columns:  # drop what was worked out only to sort or filter by
        shown = query.variables
        return (Answer({n: b[n] for n in shown if n in b}, solutions) for b, solutions in result)
    return result


def _ranked(rank: Callable[[str], Any], name: str, answer: Answer) -> Any:
    return rank(answer.bindings[name])


class _Groups:
    def __init__(self, store: Store, query: Query, join: Join) -> None:
        columns, self._conditions = query.selection.columns, query.selection.conditions
        self._plain = {c.name: join.position(c.name) for c in columns if not c.function}
        self._aggregates = query.selection.aggregates
        self._store, self._join = store, join
        self._scopes: dict[str, tuple[str, ...]] = {}
        groups = join.names.groups
        self._same = (lambda text: groups.get(text) or value_key(text)) if groups else value_key

    def distinct(self, found: Iterable[Solution]) -> Iterator[Answer]:
        seen = set()
        for solution in found:
            if (key := self._key(solution)) not in seen:
                seen.add(key)
                yield Answer(self._bindings(solution), [solution])

    def answers(self, found: Iterable[Solution]) -> Iterator[Answer]:
        holds = self._join.comparisons.holds
        groups: dict[Hashable, list[Solution]] = defaultdict(list, {} if self._plain else {(): []})
        for solution in found:
            groups[self._key(solution)].append(solution)
        self._read_scopes(groups.values())
        for first, members in sorted((min(each, default=()), each) for each in groups.values()):
            plain = self._bindings(first)
            for values in self._aggregated(members):
                if all(
                    column.name in values and holds(values[column.name], operator, value)
                    for column, operator, value in self._conditions
                ):
                    yield Answer(plain | values, members)

    def _key(self, solution: Solution) -> Hashable:
        return tuple([self._same(solution[at]) for at in self._plain.values()])

    def _bindings(self, solution: Solution) -> dict[str, str]:
        return {name: solution[at] for name, at in self._plain.items() if solution[at] is not None}

    def _aggregated(self, members: list[Solution]) -> list[dict[str, str]]:
        """Units are never converted, so a group gives a row for each unit that it measures in."""
        counts, measures = {}, defaultdict(list)
        for column in self._aggregates:
            if column.function == "count":
                at = self._join.position(column.variable)
                texts = {solution[at] for solution in members} - {None}
                counts[column.name] = str(len(set(map(self._same, texts))))
            else:
                measures[column.variable].append(column)
        if not measures:
            return [counts]
        choices = [self._measured(members, name, columns) for name, columns in measures.items()]
        return [reduce(operator.or_, choice, counts) for choice in product(*choices)]

    def _measured(
        self, members: list[Solution], name: str, columns: list[Column]
    ) -> list[dict[str, str]]:
        by_kind = defaultdict(list)
        for text in self._values(members, name):
            by_kind[sort_key(text)[:2]].append(text)
        rows = []
        for _, texts in sorted(by_kind.items()):
            values = {column.name: _measure(column.function, texts) for column in columns}
            if not all(values.values()):
                self._join.comparisons.holds(texts[0], ">=", "0")  # notes that it is no number
            if any(values.values()):
                rows.append({name: value for name, value in values.items() if value})
        return rows or [{column.name: "0" for column in columns if column.function == "sum"}]

    def _values(self, members: list[Solution], name: str) -> list[str]:
        """One value for each fact, however many sources state it or matches share it."""
        at, same = self._join.position(name), self._same
        start, facts = at - at % WIDTH, {}
        for solution in sorted(members, reverse=True):
            if solution[at] is not None:
                fact = solution[start : start + WIDTH]
                scope = self._scopes.get(fact[ID])
                facts[same(fact[SUBJECT]), fact[VERB], same(fact[TARGET]), scope] = solution[at]
        return list(facts.values())[::-1]

    def _read_scopes(self, groups: Iterable[list[Solution]]) -> None:
        """A cost in production and the same cost in staging are two facts."""
        added = {c.variable for c in self._aggregates if c.function in ("sum", "avg")}
        starts = {self._join.position(name) // WIDTH * WIDTH for name in added}
        if starts:
            ids = {s[start + ID] for members in groups for s in members for start in starts}
            scope = cache(lambda text: tuple(c for c in json.loads(text) if c[:4] != "src:"))
            found = self._store.columns("id", "contexts", id=ids)
            self._scopes = {id: scope(contexts) for id, contexts in found}


def _measure(function: str | None, texts: list[str]) -> str | None:
    """Work out an aggregate of values of one kind, or give None if they cannot be added."""
    if function in ("min", "max"):
        return (min if function == "min" else max)(texts, key=sort_key)
    numbers = [number for text in texts if (number := exact(text)) is not None]
    if not numbers:
        return None
    result = reduce(_EXACT.add, numbers)
    if function == "avg":
        result = _average(result, len(numbers))
    unit = parse_value(texts[0]).unit
    gap = " " if any(" " in text for text in texts) else ""
    mark = "~" if any(text.startswith("~") for text in texts) else ""
    return f"{mark}{_EXACT.normalize(_EXACT.plus(result)):f}{gap + unit if unit else ''}"


def _average(total: Decimal, count: int) -> Decimal:
    """Divide exactly if the digits end, and otherwise round."""
    generous = Context(prec=len(total.as_tuple().digits) + count.bit_length())
    quotient = generous.divide(total, count)
    if not generous.flags[Inexact]:
        return quotient
    return Context(prec=max(_AVERAGE_DIGITS, quotient.adjusted() + 3)).divide(total, count)
