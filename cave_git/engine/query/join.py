"""The one join, behind queries, rules, actions and automations.

It works a set at a time: the partial solutions so far are hashed on the variables that they share
with the next pattern, whose facts are fetched in one go. Patterns are taken in the order that
keeps the sets small, but the answer is that of joining from left to right.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from cave_git.engine.query import paths
from cave_git.engine.query.facts import (
    ID,
    SUBJECT,
    TARGET,
    VERB,
    WIDTH,
    Fact,
    Finder,
    Names,
)
from cave_git.errors import CaveError
from cave_git.language.comparison import Comparisons, value_key
from cave_git.language.query import (
    WILDCARD,
    Constraint,
    Pattern,
    Premise,
    is_term,
    variable,
    variables,
)
from cave_git.language.vocabulary import Vocabulary

#: One fact for each pattern, end to end. Solutions sort as their rows do: the earliest first.
Solution: TypeAlias = tuple[Any, ...]

_Getter: TypeAlias = Callable[[tuple[Any, ...]], Any]
_Sameness: TypeAlias = Callable[[str], Hashable] | None

MAX_PATTERNS = 500  # each one nests a generator, and Python bounds the depth of those

_BATCH = 50_000  # partial solutions held at once


class _Place(NamedTuple):
    pattern: int
    field: int


class _Stage(NamedTuple):
    pattern: int
    shared: dict[int, int]  # a field of the fact -> where the partial solution has its variable
    of_partial: _Getter
    of_fact: _Getter
    tests: list[_Getter]


class Join:
    def __init__(self, premises: Sequence[Premise], vocabulary: Vocabulary, names: Names) -> None:
        self.names = names
        self.patterns: list[Pattern] = []  # spelt as their rows are stored
        self.comparisons = Comparisons()
        self._constraints = [premise for premise in premises if isinstance(premise, Constraint)]
        self._variables = variables(slot for premise in premises for slot in premise.slots)
        self._places: dict[str, list[_Place]] = {}
        self._plans: dict[int | None, list[_Stage]] = {}
        for premise in premises:
            if isinstance(premise, Pattern):
                self._add(_as_stored(premise, vocabulary))
        if len(self.patterns) > MAX_PATTERNS:
            message = f"more than {MAX_PATTERNS} patterns are joined"
            raise CaveError(
                message, "use fewer, or follow a chain with VERB+", code="join-too-large"
            )

    def solutions(
        self, find: Finder, *, through: tuple[int, Iterable[Fact]] | None = None
    ) -> Iterator[Solution]:
        """Every solution, or those in which one pattern takes one of some facts that fit it."""
        first, facts = through or (None, None)
        if first not in self._plans:
            self._plans[first] = list(self._plan(first))
        stages = self._plans[first]
        tests = (self._test(c, {}) for c in self._constraints if not variables(c.slots))
        found: Iterator[Solution] = iter([()] if all(test(()) for test in tests) else [])
        for stage in stages:
            found = self._extend(found, stage, find, facts if stage.pattern == first else None)
            for test in stage.tests:
                found = filter(test, found)
        order = [stage.pattern for stage in stages]
        if order == sorted(order):
            return found
        starts = (order.index(pattern) * WIDTH for pattern in sorted(order))
        return map(operator.itemgetter(*(s + f for s in starts for f in range(WIDTH))), found)

    def position(self, name: str) -> int:
        """Where a solution holds a variable. Of several spellings, the leftmost is bound."""
        pattern, field = self._places[name][0]
        return pattern * WIDTH + field

    def bindings(self, solution: Solution) -> dict[str, str]:
        return {name: solution[self.position(name)] for name in self._variables}

    def _add(self, pattern: Pattern) -> None:
        if variable(pattern.target) in self._places and not pattern.attribute:
            pattern = pattern._replace(metrics=True)
        for field, slot in zip((SUBJECT, VERB, TARGET), pattern.slots, strict=True):
            if name := variable(slot):
                self._places.setdefault(name, []).append(_Place(len(self.patterns), field))
        self.patterns.append(pattern)

    def _extend(
        self,
        partials: Iterator[Solution],
        stage: _Stage,
        find: Finder,
        given: Iterable[Fact] | None,
    ) -> Iterator[Solution]:
        pattern, of_partial, of_fact = self.patterns[stage.pattern], stage.of_partial, stage.of_fact
        while batch := list(islice(partials, _BATCH)):
            waiting = defaultdict(list)
            for partial in batch:
                waiting[of_partial(partial)].append(partial)
            bound = {field: {p[at] for p in batch} for field, at in stage.shared.items()}
            if pattern.transitive:
                facts: Iterable[Fact] = paths.find_paths(find, self.names, pattern, bound)
            else:
                facts = find(pattern, bound) if given is None else given
            for fact in facts:
                for partial in waiting.get(of_fact(fact), ()):
                    yield partial + fact

    def _plan(self, first: int | None) -> Iterator[_Stage]:
        starts: dict[int, int] = {}  # where each placed pattern's fact is in a partial solution
        while len(starts) < len(self.patterns):
            known = {
                name: starts[place.pattern] + place.field
                for name, places in self._places.items()
                for place in places
                if place.pattern in starts
            }
            rest = {
                n: _selectivity(p, known) for n, p in enumerate(self.patterns) if n not in starts
            }
            chosen = first if first in rest else max(rest, key=rest.__getitem__)
            starts[chosen] = len(starts) * WIDTH
            yield self._stage(chosen, starts, known)

    def _stage(self, pattern: int, starts: dict[int, int], known: dict[str, int]) -> _Stage:
        shared, sameness, tests = {}, [], []
        for name, places in self._places.items():
            fields = [place.field for place in places if place.pattern == pattern]
            if fields and name in known:
                shared[fields[0]] = known[name]
                sameness.append(self._sameness(name))
            if len(fields) > 1:
                positions = [starts[pattern] + field for field in fields]
                tests.append(_all_equal(_key(positions, [self._sameness(name) for _ in fields])))
        for constraint in self._constraints:
            needed = {self._places[name][0].pattern for name in variables(constraint.slots)}
            if pattern in needed and needed <= starts.keys():
                tests.append(self._test(constraint, starts))
        keys = _key([*shared.values()], sameness), _key([*shared], sameness)
        return _Stage(pattern, shared, *keys, tests)

    def _sameness(self, name: str) -> _Sameness:
        """Once bound, a variable matches as a term would: by number in a value, else by entity."""
        later = self._places[name][1:]
        if any(field == TARGET and self.patterns[pattern].attribute for pattern, field in later):
            return value_key
        return self.names.entity if self.names.groups else None

    def _test(self, constraint: Constraint, starts: dict[int, int]) -> _Getter:
        def getter(slot: str) -> _Getter:
            if name := variable(slot):
                pattern, field = self._places[name][0]
                return operator.itemgetter(starts[pattern] + field)
            return lambda _: slot

        left, right = getter(constraint.left), getter(constraint.right)
        holds = self.comparisons.holds
        return lambda solution: holds(left(solution), constraint.operator, right(solution))


def row_ids(solution: Solution) -> list[str]:
    """The distinct rows of a solution, in the order of its patterns."""
    return list(dict.fromkeys(filter(None, solution[ID::WIDTH])))


def _as_stored(pattern: Pattern, vocabulary: Vocabulary) -> Pattern:
    verb, swaps = vocabulary.resolve(pattern.verb)
    if not swaps:
        return pattern._replace(verb=verb)
    if pattern.attribute:
        message = f"{pattern.verb} is an inverse, and has no attributes"
        raise CaveError(message, f"use {verb}", code="attribute-of-inverse")
    return pattern._replace(subject=pattern.target or WILDCARD, verb=verb, target=pattern.subject)


def _selectivity(pattern: Pattern, known: dict[str, int]) -> tuple[bool, ...]:
    """Higher for a pattern that is likely to give fewer facts."""
    subject, target = (is_term(slot) or variable(slot) in known for slot in pattern.slots[::2])
    joins = not known.keys().isdisjoint(variables(pattern.slots))
    return joins, subject, target and not pattern.attribute, target, not pattern.transitive


def _key(positions: list[int], sameness: list[_Sameness]) -> _Getter:
    if positions and not any(sameness):
        return operator.itemgetter(*positions)
    pairs = list(zip(positions, sameness, strict=True))
    return lambda fields: tuple([same(fields[at]) if same else fields[at] for at, same in pairs])


def _all_equal(texts: _Getter) -> _Getter:
    return lambda solution: len(set(texts(solution))) == 1
