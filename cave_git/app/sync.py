"""Merging in the rows of another store, under their own ids."""

from functools import partial
from pathlib import Path

from cave_git.app.base import Request, Result
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.source import Source
from cave_git.engine.sync import Incoming, Synced, conclude, sync
from cave_git.errors import Problem, note
from cave_git.git import settings
from cave_git.git.bulk_append import append_text
from cave_git.sources.stamps import source_names
from cave_git.store.database import Database
from cave_git.store.database import is_database as is_database
from cave_git.store.store import Store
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
        merged, skipped, edges, record, notes = self._whole(source) or self._row_by_row(source)
        claim = str(record.claim) if record else None
        return SyncResult(merged, skipped, edges, self.dry_run, diagnostics(notes), claim)

    def _whole(self, source: Source) -> Synced | None:
        origin, is_work_tree = self.origin, source.has_revisions and source.revision is None
        if isinstance(origin, Path) or not is_work_tree or source.settings_version().sources:
            return None
        rest = partial(conclude, origin, self.labels)
        return append_text(source.repository, origin.data, rest, dry_run=self.dry_run)

    def _row_by_row(self, source: Source) -> Synced:
        if isinstance(origin := self.origin, Path):
            incoming = Database(origin).read(lambda store: Incoming.from_store(str(origin), store))
        else:
            incoming = Incoming.from_text(*origin, prelude=source.prelude)

        def work(store: Store) -> Synced:
            synced = sync(store, incoming, labels=self.labels)
            return synced._replace(notes=synced.notes + _shared_source_names(source, store))

        return source.write(work, dry_run=self.dry_run)


def _shared_source_names(source: Source, store: Store) -> list[Problem]:
    """Note each declared source whose stamp is on new rows, which `connect` takes as its own."""
    entries = source.settings_version().sources if source.has_revisions else ()
    rows = store.added.rows.values() if entries else ()
    stamped = {name for row in rows for name in source_names(row.claim)}
    return [
        note(
            f"some of the rows are of a source named {entry.name}, like this one;"
            " connect will retract those that its files do not state",
            "if they are another repository's, rename the source there and sync again",
            code="shared-source-name",
        ).at(settings.FILE, entry.place("name").line)
        for entry in entries
        if entry.name in stamped
    ]
