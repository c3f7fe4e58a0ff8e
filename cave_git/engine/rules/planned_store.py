"""The store as it will be once some planned rows are appended. The store itself is only read."""

from collections import defaultdict
from collections.abc import Iterable, Set

from cave_git.engine.query import aliases
from cave_git.engine.query.facts import ID, SUBJECT, TARGET, Fact, Names, fact_of
from cave_git.engine.query.matching import Matcher, fits
from cave_git.engine.rules import lookup_keys
from cave_git.engine.rules.lookup_keys import Key
from cave_git.language.claim import Claim
from cave_git.language.query import Pattern
from cave_git.language.sensitivity import UNLABELLED, Level, level_of
from cave_git.store.store import Store
from cave_git.text.graph import Edge, Graph, Row


class PlannedStore:
    def __init__(self, store: Store, rejected: Set[str]) -> None:
        self.store = store
        self.graph = Graph()
        self._planned: dict[Key, list[Row]] = defaultdict(list)
        self.labels = {
            id: level for id, level in store.labels.levels().items() if level > UNLABELLED
        }
        # Rules do not read watermarks, or one could keep itself going.
        self._left_out = store.ids(attribute="derive-watermark")
        # A judgement holds for as long as the value does, so for a new confidence too.
        judged = list(store.columns("id", "key", "value", id=rejected, among="believed"))
        self._left_out.update(id for id, _, _ in judged)
        self._rejected = {(key, value) for _, key, value in judged}

    def is_premise(self, claim: Claim) -> bool:
        """Whether rules may read a conclusion, which they may unless it is judged against."""
        return not self._rejected or (claim.key, claim.value) not in self._rejected

    def plan(self, row: Row, edges: Iterable[Edge] = (), *, after: str | None) -> None:
        """Plan a row. `after` is the id of the believed row that it supersedes, if any."""
        self.graph.rows[row.id] = row
        self.graph.edges.update(edges)
        for key in lookup_keys.of_claim(row.claim):
            self._planned[key].append(row)
        if after:
            self._left_out.add(after)
        if row.claim.tags and (level := level_of(row.claim.tags)) > UNLABELLED:
            self.labels[row.id] = level

    def level(self, id: str) -> Level:
        """A row's sensitivity, or the default if that is higher."""
        return self.labels.get(id, UNLABELLED)

    def facts(self, form: Pattern, names: Names) -> list[Fact]:
        """The facts that fit a pattern and will be believed."""
        stored = Matcher(self.store, names)(form, {})
        planned = (
            row
            for row in self._planned.get(lookup_keys.of_pattern(form, names), ())
            if row.claim.conf > 0 and self.is_premise(row.claim)
        )
        return [
            *(fact for fact in stored if fact[ID] not in self._left_out),
            *(fact_of(id, claim) for id, claim, _ in planned if fits(form, claim, names)),
        ]


def linked(links: Iterable[Fact]) -> Names:
    return Names(aliases.closure((link[SUBJECT], link[TARGET]) for link in links))
