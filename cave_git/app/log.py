"""Showing rows beside the commits that brought them: `log` and `blame`."""

from collections.abc import Collection

from cave_git.app.base import Data, Request, Result
from cave_git.app.results.rows import RowView, views
from cave_git.app.results.sources import SourcePlace, source_places
from cave_git.app.source import Source
from cave_git.engine.lineage import Standing, standings
from cave_git.engine.renames import Renames
from cave_git.errors import CaveError
from cave_git.git import blame
from cave_git.git.repository import PATHS
from cave_git.history import log
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Commit(Data):
    id: str
    author: str
    email: str
    date: str  # the author's, in UTC
    subject: str
    boundary: bool  # a shallow clone lacks this commit's parents, so the row may be older


class Entry(Data):
    row: RowView
    standing: Standing
    commit: Commit | None  # null for a row that no commit has
    source: SourcePlace | None = None  # the record, if a declared source owns this belief


class LogResult(Result):
    """The output of log --json."""

    format = "cave-git.log"

    rows: list[Entry]
    complete: bool  # false if --limit left older rows out


class BlameResult(LogResult):
    """The output of blame --json."""

    format = "cave-git.blame"


class Log(Request):
    """Every row of each series in which a row matches; with no `text`, the newest rows."""

    text: str = ""  # a pattern, a name or an id
    limit: int | None = None

    @property
    def wanted(self) -> str | None:
        """Git's commands of these names take the file's name, which here means every row."""
        is_file = self.text.removeprefix("./").rstrip("/") in PATHS
        return None if is_file or not self.text else self.text

    def run(self, source: Source) -> LogResult:
        def read(store: Store) -> LogResult:
            rows, complete = log.series(store, self.wanted, self.limit)
            return LogResult(_entries(source, store, rows, {}), complete)

        return source.read(read)


class Blame(Log):
    """The current beliefs that match. One that a rename moved keeps the commit that it had."""

    def run(self, source: Source) -> BlameResult:
        def read(store: Store) -> BlameResult:
            rows, complete = log.beliefs(store, self.wanted, self.limit)
            originals = Renames(store).originals(rows)
            return BlameResult(_entries(source, store, rows, originals), complete)

        if not source.has_revisions:
            raise CaveError("a --db store has no commits", "leave out --db, or use: cave-git log")
        return source.read(read)


def commits(source: Source, store: Store, rows: Collection[Row]) -> dict[str, Commit]:
    """The commit that brought each of the rows that is committed, by the row's id."""
    if not source.has_revisions:
        return {}
    version = source.version()
    found = blame.blame(source.repository, version, rows, store.vocabulary)
    found |= blame.blame_typed(source.repository, version, rows, store)
    return {id: Commit(*commit) for id, commit in found.items()}


def _entries(
    source: Source, store: Store, rows: list[Row], originals: dict[str, Row]
) -> list[Entry]:
    standing, brought = standings(store, rows), commits(source, store, [*rows, *originals.values()])
    brought |= {id: brought[row.id] for id, row in originals.items() if row.id in brought}
    places = source_places(store, [id for id, now in standing.items() if now == "current"])
    return [
        Entry(r, standing[r.id], brought.get(r.id), places.get(r.id)) for r in views(store, rows)
    ]
