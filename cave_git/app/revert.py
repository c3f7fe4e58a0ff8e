"""Undoing a commit by appending."""

from cave_git.app.append import AppendResult
from cave_git.app.base import Request
from cave_git.app.source import Source
from cave_git.engine import notes
from cave_git.history import revert
from cave_git.store.store import Store


class Revert(Request):
    revision: str
    mainline: int = 1  # of a merge, the parent to go back to
    reason: str | None = None
    force: bool = False  # also revert the series that have changed since
    check: bool = False
    dry_run: bool = False

    def run(self, source: Source) -> AppendResult:
        moved = revert.moves(source.repository, self.revision, self.mainline)

        def undo(store: Store) -> AppendResult:
            undone = revert.revert(
                store, moved, reason=self.reason, force=self.force, check=self.check
            )
            noted = notes.on(source.visible(store), undone.rows, subjects=notes.ANY_WRITE)
            return AppendResult.of(source, store, undone, dry_run=self.dry_run, noted=noted)

        return source.write(undo, dry_run=self.dry_run)
