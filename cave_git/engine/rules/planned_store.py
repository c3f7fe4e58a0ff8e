"""The store as it will be once some planned rows are appended. The store itself is only read."""

from collections.abc import Iterable

from cave_git.engine.query import aliases
from cave_git.engine.query.facts import ID, SUBJECT, TARGET, Fact, Names, fact_of
from cave_git.engine.query.matching import Matcher, fits
from cave_git.language.query import Pattern
from cave_git.language.sensitivity import UNLABELLED, Level, level_of, tag_level
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Edge, Graph, Row


class PlannedStore:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.planned = Graph()
        self.labels = _labels(store)  # of the rows above the default sensitivity, by id
        self._superseded: set[str] = set()

    def plan(self, row: Row, edges: Iterable[Edge] = (), *, after: str | None) -> None:
        """`after` is the believed row of the same series, if there is one."""
        self.planned.rows[row.id] = row
        self.planned.edges.update(edges)
        if after:
            self._superseded.add(after)
        if row.claim.tags and (level := level_of(row.claim.tags)) > UNLABELLED:
            self.labels[row.id] = level

    def level(self, id: str) -> Level:
        """A row's sensitivity, or the default if that is higher."""
        return self.labels.get(id, UNLABELLED)

    def facts(self, form: Pattern, names: Names) -> list[Fact]:
        """What is believed and fits. Watermarks do not, or a rule could keep itself going."""
        among = f"+c.attribute IS NOT 'derive-watermark' AND {self.store.believed()}"
        stored = Matcher(self.store, names, among)(form, {})
        planned = (row for row in self.planned.rows.values() if row.claim.conf > 0)
        return [
            *(fact for fact in stored if fact[ID] not in self._superseded),
            *(fact_of(id, claim) for id, claim, _ in planned if fits(form, claim, names)),
        ]


def linked(links: Iterable[Fact]) -> Names:
    return Names(aliases.closure((link[SUBJECT], link[TARGET]) for link in links))


def _labels(store: Store) -> dict[str, Level]:
    execute = store.connection.execute
    keys = (key for (key,) in execute("SELECT DISTINCT key FROM cave_tag") if tag_level(key, None))
    tags = execute(f"SELECT claim_id, key, value FROM cave_tag WHERE key {IN_LIST}", [listed(keys)])
    levels = sorted((level_of([(key, value)]), id) for id, key, value in tags)
    return {id: level for level, id in levels if level > UNLABELLED}
