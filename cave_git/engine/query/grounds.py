"""Finds the doubtful rows behind the answers that list no rows: paths, and those to SELECT.

A row is doubtful if it has a condition, or any status but `accepted`. Where an answer can be
reached in several ways, the one with the fewest doubtful rows counts. A total rests on them all.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Set

from cave_git.engine import judgements
from cave_git.engine.query import paths
from cave_git.engine.query.facts import ID, SUBJECT, TARGET, WIDTH, Fact, Finder, Names, Solution
from cave_git.engine.query.join import Join, row_ids
from cave_git.engine.query.selecting import Answer
from cave_git.engine.query.verbs import either
from cave_git.language.claim import CONDITION
from cave_git.language.query import Pattern, Selection
from cave_git.store.store import Store


def doubtful_rows(store: Store, patterns: Collection[Pattern]) -> set[str]:
    """Those of the doubtful rows that have a verb of these patterns."""
    named = [pattern.verbs for pattern in patterns]
    verbs = {verb for some in named for verb in some} if all(named) else None
    conditional = {edge.parent for edge in store.edges(role=CONDITION)}
    judged = {id for id, status in judgements.statuses(store).items() if status != "accepted"}
    return store.ids(id=conditional | judged, verb=verbs)


def behind(
    answers: Collection[Answer], selection: Selection, join: Join, find: Finder, doubtful: Set[str]
) -> list[list[str]]:
    """List for each answer the doubtful rows that it rests on and does not list, oldest first."""
    solutions = [solution for answer in answers for solution in answer.solutions]
    routes = {
        n * WIDTH: _Routes(find, join.names, pattern, doubtful, _facts_of(n, solutions))
        for n, pattern in enumerate(join.patterns)
        if pattern.transitive
    }

    is_total = bool(selection.aggregates)

    def of_solution(solution: Solution) -> set[str]:
        found = set(row_ids(solution)) & doubtful if selection.columns else set()
        for start, route in routes.items():
            found |= route.doubtful_hops(solution[start : start + WIDTH])
        return found

    def of_answer(answer: Answer) -> list[str]:
        ways = list(map(of_solution, answer.solutions))
        needed: set[str] = set[str]().union(*ways) if is_total else min(ways, key=len)
        return sorted(needed)

    return list(map(of_answer, answers))


def _facts_of(n: int, solutions: list[Solution]) -> set[Fact]:
    facts = (solution[n * WIDTH : (n + 1) * WIDTH] for solution in solutions)
    return {fact for fact in facts if fact[SUBJECT] is not None}


class _Routes:
    """Searches the hops of some paths, from whichever of their two ends has fewer names."""

    def __init__(
        self, find: Finder, names: Names, pattern: Pattern, doubtful: Set[str], found: set[Fact]
    ) -> None:
        ends = {end: {path[end] for path in found} for end in (SUBJECT, TARGET)}
        self._near, self._far = sorted(ends, key=lambda end: len(ends[end]))
        self._entity = names.entity
        self._may_be_empty = pattern.reflexive
        starts = names.spellings(ends[self._near])
        hops = list(paths.hops_from(either(find), names, pattern, self._near, starts))
        self._doubtful = {hop[ID] for hop in hops} & doubtful
        self._onward: dict[Hashable, list[Fact]] = defaultdict(list)
        for hop in hops:
            self._onward[names.entity(hop[self._near])].append(hop)
        self._searched: dict[Hashable, dict[Hashable, tuple[str, ...]]] = {}

    def doubtful_hops(self, path: Fact) -> set[str]:
        start, end = self._entity(path[self._near]), self._entity(path[self._far])
        if not self._doubtful or (self._may_be_empty and start == end):
            return set()
        if start not in self._searched:
            self._searched[start] = self._search(start)
        return set(self._searched[start].get(end, ()))

    def _search(self, start: Hashable) -> dict[Hashable, tuple[str, ...]]:
        """Find the fewest doubtful hops on the way to each entity, by Dijkstra's algorithm."""
        reached: dict[Hashable, tuple[str, ...]] = {}
        queue: list[tuple[int, tuple[str, ...], str]] = []

        def leave(entity: Hashable, passed: tuple[str, ...]) -> None:
            for hop in self._onward.get(entity, ()):
                way = (*passed, hop[ID]) if hop[ID] in self._doubtful else passed
                heapq.heappush(queue, (len(way), way, hop[self._far]))

        leave(start, ())
        while queue:
            _, passed, name = heapq.heappop(queue)
            if (entity := self._entity(name)) not in reached:
                reached[entity] = passed
                leave(entity, passed)
        return reached
