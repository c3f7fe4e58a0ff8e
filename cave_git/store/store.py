"""The store as the engine sees it: one transaction's worth of rows, to read and append to.

Every read goes through `visible`, which is the only sensitivity filter (§9.7) and the only
as-of cut (§12.3). Code that is given a narrowed store cannot see, count or follow other rows.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cave_git.language.claim import GROUPED
from cave_git.language.ids import Minter
from cave_git.language.provenance import DIMENSIONS, Provenance
from cave_git.language.sensitivity import UNLABELLED, Level, tag_level
from cave_git.language.vocabulary import Vocabulary, is_declaration
from cave_git.store import tables
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Edge, Graph, Row
from cave_git.text.intake import Origin

T = TypeVar("T")

#: Row `c` is a qualifier only if its home is one. Being cited does not count.
NOT_A_QUALIFIER = f"""coalesce((
    SELECT role FROM cave_edge WHERE child_id = c.id AND +parent_id < c.id
    ORDER BY +parent_id, +role LIMIT 1), '{GROUPED}') = '{GROUPED}'"""


class Store:
    def __init__(
        self,
        connection: sqlite3.Connection,
        *,
        prelude: bool = True,
        as_of: str | None = None,
        ceiling: Level = Level.RESTRICTED,
    ) -> None:
        self.connection = connection
        self.prelude = prelude
        self.as_of = as_of
        self.ceiling = ceiling
        self.added = Graph()  # by `insert`, so far

    def narrowed(self, *, as_of: str | None = None, ceiling: Level = Level.RESTRICTED) -> "Store":
        """A view for reading, of the rows up to an id and a sensitivity. It never widens."""
        if self.ceiling == Level.RESTRICTED > ceiling:
            self.connection.create_function("tag_level", 2, tag_level, deterministic=True)
        view = copy(self)
        view.as_of = min((id for id in (as_of, self.as_of) if id is not None), default=None)
        view.ceiling = min(ceiling, self.ceiling)
        view.added = Graph()
        for cached in ("vocabulary", "mint"):
            vars(view).pop(cached, None)
        return view

    # Conditions on a `cave_claim` row, for use in SQL.

    def visible(self, row: str = "c") -> str:
        if self.ceiling == Level.RESTRICTED:
            return self._recorded(row)
        level = f"(SELECT max(tag_level(key, value)) FROM cave_tag WHERE claim_id = {row}.id)"
        return f"{self._recorded(row)} AND coalesce({level}, {UNLABELLED:d}) <= {self.ceiling:d}"

    def current(self, row: str = "c") -> str:
        """The latest of its series. A hidden row counts here, so it never revives an older one."""
        return f"""NOT EXISTS (SELECT 1 FROM cave_claim later
            WHERE later.claim_key = {row}.claim_key AND later.tx > {row}.tx
            AND {self._recorded("later")})"""

    def believed(self, row: str = "c") -> str:
        return f"+{row}.conf > 0 AND {self.current(row)}"

    def asserted(self, row: str = "c") -> str:
        """Believed, and not a negation."""
        return f"{row}.negated = 0 AND {self.believed(row)}"

    def _recorded(self, row: str) -> str:
        if self.as_of is None:
            return "1"
        bound = self.as_of.replace("'", "''")
        return f"{row}.tx <= '{bound}'"

    # Reading.

    def select(
        self, columns: str, where: str = "1", parameters: Sequence[object] = (), tail: str = ""
    ) -> sqlite3.Cursor:
        """Columns of the visible rows, which are called `c`."""
        return self.connection.execute(
            f"SELECT {columns} FROM cave_claim c WHERE ({where}) AND {self.visible()} {tail}",
            parameters,
        )

    def scalar(self, column: str, where: str = "1", parameters: Sequence[object] = ()) -> Any:
        return self.select(column, where, parameters).fetchone()[0]

    def rows(
        self, where: str = "1", parameters: Sequence[object] = (), tail: str = "ORDER BY +c.id"
    ) -> Iterator[Row]:
        columns = tables.row_columns(self.connection)
        return map(tables.to_row, self.select(columns, where, parameters, tail))

    def get(self, ids: Iterable[str]) -> dict[str, Row]:
        return {row.id: row for row in self.rows(f"c.id {IN_LIST}", [listed(ids)])}

    def latest(self, keys: Iterable[str]) -> dict[str, Row]:
        """The current row of each of these series that has one, by key."""
        rows = self.rows(f"c.claim_key {IN_LIST} AND {self.current()}", [listed(keys)])
        return {row.claim.key: row for row in rows}

    def edges(
        self, *, parents: Iterable[str] | None = None, children: Iterable[str] | None = None
    ) -> set[Edge]:
        """The edges whose two ends are visible, or those of them with these ends."""
        ends = {"parent_id": parents, "child_id": children}
        chosen = {column: listed(ids) for column, ids in ends.items() if ids is not None}
        conditions = ["parent_id != child_id", *(f"{column} {IN_LIST}" for column in chosen)]
        if self.as_of is not None or self.ceiling < Level.RESTRICTED:
            conditions += [
                f"EXISTS (SELECT 1 FROM cave_claim c WHERE c.id = {end} AND {self.visible()})"
                for end in ends
            ]
        found = self.connection.execute(
            f"SELECT parent_id, role, child_id FROM cave_edge WHERE {' AND '.join(conditions)}",
            list(chosen.values()),
        )
        return set(map(Edge._make, found))

    def graph(self) -> Graph:
        return Graph({row.id: row for row in self.rows(tail="")}, self.edges())

    def origins(self, ids: Iterable[str]) -> dict[str, Origin]:
        """The raw line and the provenance that are stored for each of these rows."""
        wanted = [listed(ids)]
        names: dict[tuple[str, str], list[str]] = defaultdict(list)
        for id, dimension, value in self.connection.execute(
            f"SELECT claim_id, dimension, value FROM cave_provenance WHERE claim_id {IN_LIST}",
            wanted,
        ):
            names[id, dimension].append(value)
        return {
            id: Origin(
                raw, Provenance(*(tuple(sorted(names.get((id, d), ()))) for d in DIMENSIONS))
            )
            for id, raw in self.select("c.id, c.raw_line", f"c.id {IN_LIST}", wanted)
        }

    def locate(self, ids: Collection[str]) -> dict[str, tuple[str, int]]:
        """The path and line of each of these rows, if the store is an index of a text."""
        return {}

    def count(self) -> int:
        return int(self.scalar("count(*)"))

    def fingerprint(self) -> tuple[object, ...]:
        """Differs whenever the rows do. A database only grows, so its size will do."""
        return self.count(), self.newest()

    def newest(self) -> str | None:
        found = self.select("c.id", tail="ORDER BY c.id DESC LIMIT 1").fetchone()
        return found[0] if found else None

    def declarations(self) -> list[Row]:
        """The rows that declare verbs, in id order."""
        candidates = """c.rowid IN (
            SELECT rowid FROM cave_claim WHERE verb IN ('REVERSE', 'RENAMED-TO')
            UNION ALL SELECT rowid FROM cave_claim WHERE object = 'verb')"""
        rows = self.rows(f"{candidates} AND {NOT_A_QUALIFIER}")
        return [row for row in rows if is_declaration(row.claim)]

    def read_vocabulary(self, *more: Row) -> Vocabulary:
        """A vocabulary of the caller's own, with `more` declarations taken in."""
        rows = {row.id: row for row in (*more, *self.declarations())}
        return Graph(rows).vocabulary(prelude=self.prelude)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.read_vocabulary()

    # Appending.

    @cached_property
    def mint(self) -> Minter:
        """Call it for an id above every id in the store."""
        return Minter(self.newest())

    def insert(self, graph: Graph, origins: Mapping[str, Origin] | None = None) -> None:
        """Append rows and edges that the store does not hold. Edges may end at rows it does."""
        tables.insert_rows(self.connection, graph.rows.values(), origins or {})
        tables.insert_edges(self.connection, graph.edges)
        self.added.rows |= graph.rows
        self.added.edges |= graph.edges
        if graph.rows:
            self.mint.observe(max(graph.rows))
        vars(self).pop("vocabulary", None)


class Source(Protocol):
    """Where knowledge is kept: a repository's text, or a database file.

    `work` may be called again if the first attempt is spoilt, so it acts only on the store.
    """

    @property
    def label(self) -> str: ...

    def files(self) -> list[Path]:
        """The existing files that hold the knowledge."""

    def read(self, work: Callable[[Store], T]) -> T: ...

    def write(self, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
        """Keep all that `work` inserts, or if it raises, none of it."""
