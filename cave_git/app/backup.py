"""Taking, checking and restoring snapshots of a SQLite store."""

from pathlib import Path

from cave_git.app.base import Request, Result
from cave_git.store import backup


class SnapshotResult(Result):
    """The output of backup --json and restore --json: the file that was written or checked."""

    format = "cave-git.snapshot"

    dry_run: bool
    path: str
    sha256: str
    bytes: int
    rows: int
    schema_version: int


class Backup(Request):
    store: Path
    out: Path
    force: bool = False
    dry_run: bool = False

    def run(self) -> SnapshotResult:
        verified = backup.backup(self.store, self.out, force=self.force, dry_run=self.dry_run)
        return SnapshotResult(self.dry_run, str(self.out), *verified)


class Verify(Request):
    snapshot: Path
    sha256: str | None = None
    dry_run: bool = False

    def run(self) -> SnapshotResult:
        verified = backup.verify(self.snapshot, self.sha256)
        return SnapshotResult(self.dry_run, str(self.snapshot), *verified)


class Restore(Request):
    snapshot: Path
    db: Path
    sha256: str | None = None
    force: bool = False
    dry_run: bool = False

    def run(self) -> SnapshotResult:
        how = {"force": self.force, "dry_run": self.dry_run}
        verified = backup.restore(self.snapshot, self.db, self.sha256, **how)
        return SnapshotResult(self.dry_run, str(self.db), *verified)
