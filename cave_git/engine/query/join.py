"""The one join, behind queries, invariants, rules, actions and automations.

It works a set at a time: the partial solutions so far are hashed on the variables that they share
with the next pattern, whose facts are fetched in one go. Patterns are taken in the order that
keeps the sets small, but the answer is that of joining from left to right.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from cave_git.batching import batches
from cave_git.engine.query import constraints, paths
from cave_git.engine.query.budget import Budget
from cave_git.engine.query.facts import (
    ID,
    SUBJECT,
    TARGET,
    VERB,
    WIDTH,
    Bound,
    Fact,
    Finder,
    Names,
)
from cave_git.engine.query.facts import Solution as Solution
from cave_git.engine.query.verbs import as_stored, either
from cave_git.errors import CaveError
from cave_git.language.comparison import Comparisons, equality_key, value_key
from cave_git.language.query import (
    Constraint,
    Pattern,
    Premise,
    is_term,
    variable,
    variables,
)
from cave_git.language.vocabulary import Vocabulary

_Getter: TypeAlias = Callable[[tuple[Any, ...]], Any]
_Sameness: TypeAlias = Callable[[str], Hashable] | None

MAX_PATTERNS = 500  # each one nests a generator, and Python bounds the depth of those

_BATCH = 50_000  # partial solutions held at once
_SORTED = 10_000  # solutions that `in_order` may find before it needs them


class Place(NamedTuple):
    pattern: int
    field: int


class _Stage(NamedTuple):
    pattern: int
    shared: dict[int, int]  # a field of the fact -> where the partial solution has its variable
    of_partial: _Getter
    of_fact: _Getter
    tests: list[_Getter]


class Join:
    """Joins premises. Given an `outer` join, it extends the solutions of that one."""

    def __init__(
        self,
        premises: Sequence[Premise],
        vocabulary: Vocabulary,
        names: Names,
        *,
        budget: Budget | None = None,
        size: Callable[[Pattern], int] | None = None,
        outer: "Join | None" = None,
    ) -> None:
        self.names = names
        self.budget: Budget = outer.budget if outer else budget or Budget()
        self.comparisons: Comparisons = outer.comparisons if outer else Comparisons()
        self.patterns: list[Pattern] = list(outer.patterns) if outer else []  # spelt as stored
        self.places: dict[str, list[Place]] = {}
        if outer:  # only the place that binds a variable, so that no group changes how others match
            self.places = {name: places[:1] for name, places in outer.places.items()}
        self._given = len(self.patterns)
        self._size = size  # about how many facts fit a pattern's terms
        self._constraints = [premise for premise in premises if isinstance(premise, Constraint)]
        self._variables = variables(slot for premise in premises for slot in premise.slots)
        self._plans: dict[tuple[int, int | None], list[_Stage]] = {}
        waiting = [as_stored(p, vocabulary) for p in premises if isinstance(p, Pattern)]
        if self._given + len(waiting) > MAX_PATTERNS:
            message = f"more than {MAX_PATTERNS} patterns are joined"
            hint = "use fewer, or follow a chain with VERB+"
            raise CaveError(message, hint, code="join-too-large")
        while waiting:  # a VERB* goes after a pattern that binds one of its ends
            ready = next(n for n, p in enumerate(waiting) if not p.is_loose(self.places))
            self._add(waiting.pop(ready))

    def solutions(
        self, find: Finder, *, through: tuple[int, Iterable[Fact]] | None = None
    ) -> Iterator[Solution]:
        """Every solution, or those in which one pattern takes one of some facts that fit it."""
        return self.extended([()], find, through=through)

    def extended(
        self,
        partials: Iterable[Solution],
        find: Finder,
        *,
        through: tuple[int, Iterable[Fact]] | None = None,
        is_done: Callable[[Solution], bool] | None = None,
    ) -> Iterator[Solution]:
        """Extend solutions of the outer join, in any order, until each of them `is_done`."""
        return self._run(self._ready(partials), self._given, find, through, is_done)

    def in_order(self, find: Finder) -> Iterator[Solution]:
        """Every solution, the earliest first, at a cost that follows how many are taken."""
        return self._in_order(self._ready([()]), 0, find)

    def facts(self, find: Finder, n: int, bound: Bound) -> Iterable[Fact]:
        """Find the facts of one pattern. They are in order, unless a path has several ends."""
        pattern = self.patterns[n]
        find = either(find) if pattern.either else find
        if pattern.transitive:
            return paths.find_paths(find, self.names, pattern, bound, self.budget)
        return find(pattern, bound)

    def position(self, name: str) -> int:
        """Where a solution holds a variable. Of several spellings, the leftmost is bound."""
        pattern, field = self.places[name][0]
        return pattern * WIDTH + field

    def bindings(self, solution: Solution) -> dict[str, str]:
        return {name: solution[self.position(name)] for name in self._variables}

    def _add(self, pattern: Pattern) -> None:
        if variable(pattern.target) in self.places and not pattern.attribute:
            pattern = pattern._replace(metrics=True)
        for field, slot in zip((SUBJECT, VERB, TARGET), pattern.slots, strict=True):
            if name := variable(slot):
                self.places.setdefault(name, []).append(Place(len(self.patterns), field))
        self.patterns.append(pattern)

    # Running.

    def _ready(self, partials: Iterable[Solution]) -> Iterator[Solution]:
        """Apply the constraints that need none of this join's own patterns."""
        found = iter(partials)
        for constraint in self._constraints:
            if all(pattern < self._given for pattern in self._needed(constraint)):
                test = constraints.test(constraint, self.position, self.names, self.comparisons)
                found = filter(test, found)
        return found

    def _run(
        self,
        found: Iterator[Solution],
        placed: int,
        find: Finder,
        through: tuple[int, Iterable[Fact]] | None = None,
        is_done: Callable[[Solution], bool] | None = None,
    ) -> Iterator[Solution]:
        """Complete partial solutions that hold the first `placed` patterns."""
        first, facts = through or (None, None)
        stages = self._plan(placed, first)
        for stage in stages:
            given = facts if stage.pattern == first else None
            found = self._extend(found, stage, find, given, is_done)
        order = [*range(placed), *(stage.pattern for stage in stages)]
        if order == sorted(order):
            return found
        starts = (order.index(pattern) * WIDTH for pattern in sorted(order))
        return map(operator.itemgetter(*(s + f for s in starts for f in range(WIDTH))), found)

    def _in_order(
        self, partials: Iterator[Solution], placed: int, find: Finder
    ) -> Iterator[Solution]:
        """Sort the solutions of a few partial ones at a time, and split a set that has too many."""
        for batch in batches(partials, _BATCH, first=1):
            if len(batch) == 1 and placed + 1 == len(self.patterns):  # in order already
                yield from self._run(iter(batch), placed, find)
                continue
            most = max(_SORTED, len(batch))
            found = list(islice(self._run(iter(batch), placed, find), most + 1))
            if len(found) <= most:
                yield from sorted(found)
            elif len(batch) > 1:
                yield from self._in_order(iter(batch), placed, find)
            else:
                longer = self._extend(iter(batch), self._plan(placed, placed)[0], find)
                yield from self._in_order(longer, placed + 1, find)

    def _extend(
        self,
        partials: Iterator[Solution],
        stage: _Stage,
        find: Finder,
        given: Iterable[Fact] | None = None,
        is_done: Callable[[Solution], bool] | None = None,
    ) -> Iterator[Solution]:
        def pairs() -> Iterator[Solution]:
            of_partial, of_fact, spend = stage.of_partial, stage.of_fact, self.budget.spend
            for batch in batches(partials, _BATCH):
                waiting = defaultdict(list)
                for partial in batch:
                    waiting[of_partial(partial)].append(partial)
                bound = {f: {p[at] for p in batch} - {None} for f, at in stage.shared.items()}
                for fact in self.facts(find, stage.pattern, bound) if given is None else given:
                    if fitting := waiting.get(of_fact(fact)):
                        if is_done:
                            fitting[:] = [partial for partial in fitting if not is_done(partial)]
                        spend(len(fitting))
                        for partial in fitting:
                            yield partial + fact

        found = pairs()
        if len(stage.tests) > 1:
            return (pair for pair in found if all(test(pair) for test in stage.tests))
        return filter(stage.tests[0], found) if stage.tests else found

    # Planning.

    def _plan(self, placed: int, first: int | None) -> list[_Stage]:
        if (placed, first) in self._plans:
            return self._plans[placed, first]
        stages = self._plans[placed, first] = []
        starts = {n: n * WIDTH for n in range(placed)}  # where a partial solution has each fact
        while rest := [n for n in range(len(self.patterns)) if n not in starts]:
            known = {
                name: starts[place.pattern] + place.field
                for name, places in self.places.items()
                for place in places
                if place.pattern in starts
            }
            chosen = first if first in rest else self._most_selective(rest, known)
            starts[chosen] = len(starts) * WIDTH
            stages.append(self._stage(chosen, starts, known))
        return stages

    def _most_selective(self, rest: list[int], known: dict[str, int]) -> int:
        """Prefer a pattern that joins those before it or has a subject, and else the smallest."""
        rest = [n for n in rest if not self.patterns[n].is_loose(known)]
        joining = [n for n in rest if known.keys() & variables(self.patterns[n].slots)]
        rest = joining or [n for n in rest if self._equalities(n, known)] or rest
        is_narrow = joining or any(_selectivity(self.patterns[n], known)[0] for n in rest)
        if self._size and not is_narrow and len(rest) > 1:
            sizes = {n: self._size(self.patterns[n]) for n in rest}
            rest = [n for n in rest if sizes[n] == min(sizes.values())]
        return max(rest, key=lambda n: _selectivity(self.patterns[n], known))

    def _stage(self, pattern: int, starts: dict[int, int], known: dict[str, int]) -> _Stage:
        shared, sameness, tests = {}, [], []
        for name, places in self.places.items():
            fields = [place.field for place in places if place.pattern == pattern]
            if fields and name in known:
                shared[fields[0]] = known[name]
                sameness.append(self._sameness(name))
            if len(fields) > 1:
                positions = [starts[pattern] + field for field in fields]
                tests.append(_all_equal(_key(positions, [self._sameness(name) for _ in fields])))

        def position(name: str) -> int:
            place = self.places[name][0]
            return starts[place.pattern] + place.field

        for constraint in self._constraints:
            needed = self._needed(constraint)
            if pattern in needed and needed <= starts.keys():
                tests.append(constraints.test(constraint, position, self.names, self.comparisons))
        hashed = [*shared.items()]
        for own, other in self._equalities(pattern, known):
            if self.places[other][0].pattern in starts:
                hashed.append((self.places[own][0].field, position(other)))
                sameness.append(equality_key)
        of_partial = _key([at for _, at in hashed], sameness)
        return _Stage(pattern, shared, of_partial, _key([f for f, _ in hashed], sameness), tests)

    def _needed(self, constraint: Constraint) -> set[int]:
        return {self.places[name][0].pattern for name in variables(constraint.slots)}

    def _equalities(self, pattern: int, known: dict[str, int]) -> list[tuple[str, str]]:
        """List each `?own = ?other` between a variable that the pattern binds and a known one."""
        pairs = (variables(c.slots) for c in self._constraints if c.operator == "=")
        return [
            (own, other)
            for pair in pairs
            if len(pair) == 2
            for own, other in (pair, pair[::-1])
            if self.places[own][0].pattern == pattern and other in known
        ]

    def _sameness(self, name: str) -> _Sameness:
        """Once bound, a variable matches as a term would: by number in a value, else by entity."""
        later = self.places[name][1:]
        if any(field == TARGET and self.patterns[pattern].attribute for pattern, field in later):
            return value_key
        return self.names.entity if self.names.groups else None


def row_ids(solution: Solution) -> list[str]:
    """The distinct rows of a solution, in the order of its patterns."""
    return list(dict.fromkeys(filter(None, solution[ID::WIDTH])))


def _selectivity(pattern: Pattern, known: dict[str, int]) -> tuple[bool, ...]:
    """Higher for a pattern that is likely to give fewer facts."""
    subject, target = (is_term(slot) or variable(slot) in known for slot in pattern.slots[::2])
    is_single = not pattern.transitive
    return subject and is_single, subject, target and not pattern.attribute, target, is_single


def _key(positions: list[int], sameness: list[_Sameness]) -> _Getter:
    if positions and not any(sameness):
        return operator.itemgetter(*positions)
    pairs = list(zip(positions, sameness, strict=True))
    return lambda fields: tuple([same(fields[at]) if same else fields[at] for at, same in pairs])


def _all_equal(texts: _Getter) -> _Getter:
    return lambda solution: len(set(texts(solution))) == 1
