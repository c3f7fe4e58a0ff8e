"""Merging in the rows of another store, under their own ids."""

from pathlib import Path

from cave_git.app.base import Request, Result
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.source import Source
from cave_git.engine.sync import Incoming, sync
from cave_git.store.database import Database
from cave_git.store.database import is_database as is_database
from cave_git.text.intake import Input


class SyncResult(Result):
    """The output of sync --json."""

    format = "cave-git.sync"

    merged: int
    skipped: int  # rows that were there already
    edges: int
    dry_run: bool
    problems: list[Diagnostic]
    record: str | None = None  # the SYNCED-INTO claim


class Sync(Request):
    origin: Path | Input  # a SQLite store, or text with ids
    labels: tuple[str, str] | None  # of origin and target, to record the merge under
    dry_run: bool = False

    def run(self, source: Source) -> SyncResult:
        if isinstance(origin := self.origin, Path):
            incoming = Database(origin).read(lambda store: Incoming.from_store(str(origin), store))
        else:
            incoming = Incoming.from_text(*origin, prelude=source.prelude)
        merged, skipped, edges, record, notes = source.write(
            lambda store: sync(store, incoming, labels=self.labels), dry_run=self.dry_run
        )
        claim = str(record.claim) if record else None
        return SyncResult(merged, skipped, edges, self.dry_run, diagnostics(notes), claim)
