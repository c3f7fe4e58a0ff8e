"""Full-text matching and BM25 ranking, over exactly the rows that a store shows.

BM25 weighs a word by how rare it is in the whole index, so an index that held hidden rows would
betray them through the order of the visible ones. Each ceiling therefore has an index of
its own. Those of a scratch store lie beside it, and only a search builds or updates them.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from cave_git import progress
from cave_git.errors import CaveError
from cave_git.store import schema, sidecar
from cave_git.store.filters import Condition
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, SEARCHED, listed


class Scored(NamedTuple):
    id: str
    score: float  # higher is better


def all_words(text: str) -> str:
    """An FTS5 query for rows with every word. `team-red` needs its two parts side by side."""
    words = text.replace("\0", " ").split()
    return " ".join('"' + word.replace('"', '""') + '"' for word in words) or '""'


def matching(store: Store, query: str) -> list[Scored]:
    """The visible rows that match an FTS5 query, best first, and then by id."""
    query = query.encode(errors="replace").decode()
    with closing(sqlite3.connect("")) as private:
        schema.create(private, "store", "VIRTUAL TABLE")
        _check(private, query)
        if schema.has_table(store.connection, "cave_fts") and _shows_everything(store):
            return _ranked(store.connection, query)
        if path := _shared_path(store):
            found = sidecar.using(path, lambda index: _ask_shared(index, store, query))
            if found is not None:
                return found
        _add(private, store)
        return _ranked(private, query)


def _check(empty: sqlite3.Connection, query: str) -> None:
    try:
        empty.execute("SELECT 1 FROM cave_fts(?)", [query]).fetchall()
        _ranked(empty, query)
    except sqlite3.OperationalError as error:
        raise CaveError(
            f"not an FTS5 query ({str(error).removeprefix('fts5: ')}): {query}",
            'put "quotes" round words with punctuation, or search for plain words',
            cli_hint='put "quotes" round words with punctuation, or search without --raw',
        ) from None


def _ranked(index: sqlite3.Connection, query: str) -> list[Scored]:
    found = index.execute(
        "SELECT claim_id, -bm25(cave_fts) AS score FROM cave_fts(?) ORDER BY score DESC, claim_id",
        [f"- claim_id : ({query})"],
    )
    return list(map(Scored._make, found))


def _shows_everything(store: Store) -> bool:
    hidden = f"SELECT 1 FROM cave_claim c WHERE NOT ({store.visible})"
    return store.connection.execute(hidden).fetchone() is None


def _shared_path(store: Store) -> Path | None:
    """Where the index is kept, if this is a view of the whole of a shared scratch store."""
    _, _, file = store.connection.execute("PRAGMA database_list").fetchone()
    if file and store.as_of is None and schema.has_table(store.connection, "scratch_state"):
        return Path(file).parent / "search" / f"{store.ceiling}.db"
    return None


def _ask_shared(index: sqlite3.Connection, store: Store, query: str) -> list[Scored]:
    """The index remembers the store's last row. If that stands, only later ones can be new.

    A merge can bring a label that hides older rows, so it remembers what is inherited too.
    """
    index.execute("CREATE TABLE IF NOT EXISTS mark (era, position, id)")
    schema.create(index, "store", "VIRTUAL TABLE")
    index.execute("BEGIN")
    era = f"hex(era) || '{store.labels.digest()}'"
    marks = f"SELECT {era}, c.rowid, c.id FROM scratch_state, cave_claim c WHERE c.rowid ="
    now = store.connection.execute(f"{marks} (SELECT max(rowid) FROM cave_claim)").fetchone()
    then = index.execute("SELECT era, position, id FROM mark").fetchone()
    if then != now:
        index.execute("DELETE FROM mark")
        if then and then == store.connection.execute(f"{marks} ?", [then[1]]).fetchone():
            _add(index, store, ("c.rowid > ?", then[1]))
        else:
            _reconcile(index, store)
        index.executemany("INSERT INTO mark VALUES (?, ?, ?)", [now] if now else [])
    return _ranked(index, query)


def _reconcile(index: sqlite3.Connection, store: Store) -> None:
    """Compare every row, to drop those that are gone and to index those that are new or changed."""
    held = index.execute("SELECT claim_id || raw_line, rowid FROM cave_fts")
    gone = {hash(content): rowid for content, rowid in held}
    if not gone:
        _add(index, store)
        return
    shown = store.sql("c.id, c.id || c.raw_line", {})
    new = listed(id for id, content in shown if gone.pop(hash(content), None) is None)
    index.executemany("DELETE FROM cave_fts WHERE rowid = ?", zip(gone.values()))
    _add(index, store, (f"c.id {IN_LIST}", new))


@progress.stage("indexing for search")
def _add(index: sqlite3.Connection, store: Store, *conditions: Condition) -> None:
    rows = store.sql(f"c.id, {SEARCHED}", {}, *conditions)
    index.executemany("INSERT INTO cave_fts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
