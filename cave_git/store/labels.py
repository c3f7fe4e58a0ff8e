"""Works out how sensitive each row is, which its own label alone does not say.

A row is at least as sensitive as the row that it is written under. A row without a label is as
sensitive as the one before it in its series. A rule, an action or an automation is at least as
sensitive as every label in its text. Nothing is inherited from a newer row, so a level is the
same as of any time.

The work starts from the labels and follows only what they lead to.
"""

import hashlib
from collections.abc import Collection, Iterator

from cave_git.language.sensitivity import UNLABELLED, Level, labels_in, tag_level
from cave_git.store import filters
from cave_git.store.tables import IN_LIST, Tables, listed


class Labels:
    """The levels of a store's rows, worked out when first needed and again after a write."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._connection = tables.connection
        self._levels: dict[str, Level] = {}
        self._inheriting: list[str] = []
        self._changes: int | None = None  # how many the connection had made at the time

    def levels(self) -> dict[str, Level]:
        """The level of each row by id, also as `row_level` in SQL. Other rows are unlabelled."""
        connection = self._connection
        if self._changes is None:
            connection.create_function("row_level", 1, self._levels.get)
        if self._changes != connection.total_changes:
            self._levels.clear()
            self._work_out()
            self._changes = connection.total_changes
        return self._levels

    def digest(self) -> str:
        """A value that changes whenever the level that a row inherits does."""
        levels = self.levels()
        inherited = [(id, int(levels[id])) for id in self._inheriting]
        return hashlib.sha256(repr(inherited).encode()).hexdigest()

    def _work_out(self) -> None:
        levels = self._levels
        for id, level in self._tagged():
            levels[id] = max(level, levels.get(id, level))
        labelled = set(levels)
        for id, level in self._quoted():
            levels[id] = max(level, levels.get(id, UNLABELLED))
        parents, previous = self._heirs([id for id in levels if levels[id] > UNLABELLED])
        parents |= self._homes("child_id", [id for id in levels if levels[id] < UNLABELLED])
        self._inheriting = []
        for id in sorted(parents.keys() | previous.keys()):
            sources = [parents.get(id), None if id in labelled else previous.get(id)]
            level = max((levels.get(s, UNLABELLED) for s in sources if s), default=Level.PUBLIC)
            if level > levels.get(id, UNLABELLED):
                levels[id] = level
                self._inheriting.append(id)

    def _tagged(self) -> Iterator[tuple[str, Level]]:
        """Each label with its row. Its key starts with an S, in any case."""
        execute = self._connection.execute
        spellings = "SELECT DISTINCT key, value FROM cave_tag WHERE key >= ? AND key < ?"
        rows = "SELECT claim_id FROM cave_tag WHERE key = ? AND value IS ?"
        for initials in ("ST", "st", "ſƀ"):
            for tag in execute(spellings, [*initials]):
                if (level := tag_level(*tag)) is not None:
                    yield from ((id, level) for (id,) in execute(rows, tag))

    def _quoted(self) -> Iterator[tuple[str, Level]]:
        found = self._connection.execute(
            """SELECT id, value_text FROM cave_claim
            WHERE attribute IN ('rule', 'action', 'automation') AND value_text LIKE '%#sensitiv%'"""
        )
        return ((id, level) for id, text in found for level in labels_in(text))

    def _heirs(self, ids: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
        """For the rows that may inherit from these, the home parent and the row before."""
        parents: dict[str, str] = {}
        previous: dict[str, str] = {}
        seen = set(ids)
        while ids:
            under = self._homes("parent_id", ids)
            after = dict(self._series([id for id in ids if id not in previous]))
            parents |= under
            previous |= after
            ids = (under.keys() | after.keys()) - seen
            seen.update(ids)
        return parents, previous

    def _homes(self, end: str, ids: Collection[str]) -> dict[str, str]:
        """The parent of each child, for the home edges that have one of these rows at that end."""
        query = f"""SELECT child_id, parent_id FROM cave_edge home
            WHERE {end} {IN_LIST} AND {filters.IS_HOME}"""
        return dict(self._connection.execute(query, [listed(ids)]))

    def _series(self, ids: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each row of these rows' series, with the one before it. A condition passes nothing on."""
        execute = self._connection.execute
        revised = f"""SELECT claim_key FROM cave_claim c
            WHERE id {IN_LIST} AND {self._tables.has_later("1")}"""
        keys = {key for (key,) in execute(revised, [listed(ids)])}
        in_series, *parameters = self._tables.with_keys(keys)
        found = execute(
            f"""SELECT c.claim_key, c.id, {filters.is_condition("c")} FROM cave_claim c
            WHERE {in_series} ORDER BY +c.id""",
            parameters,
        )
        last: dict[str, str] = {}
        for key, id, is_condition in found:
            if key in last:
                yield id, last[key]
            if not is_condition:
                last[key] = id
