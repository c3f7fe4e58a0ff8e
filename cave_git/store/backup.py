"""Exact snapshots of a `--db` store. A file is put in place only once it is verified."""

import hashlib
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cave_git import files
from cave_git.errors import CaveError
from cave_git.store import schema, sqlite
from cave_git.store.database import Database, is_database
from cave_git.store.sidecar import error_name
from cave_git.store.store import Store

_SIDECARS = ("-wal", "-shm", "-journal")
_ANOTHER = "use another backup"


class Verified(NamedTuple):
    sha256: str
    bytes: int
    rows: int
    schema_version: int


def backup(store: Path, out: Path, *, force: bool = False, dry_run: bool = False) -> Verified:
    """Others may go on reading and writing: the snapshot is one committed state."""

    def fill(draft: Path) -> Verified:
        def vacuum(source: Store) -> None:
            source.connection.rollback()  # VACUUM opens its own transaction
            source.connection.execute("VACUUM INTO ?", [str(draft)])

        Database(store).read(vacuum)
        return _checked(draft, str(store), "nothing was written; restore the last good backup")

    return _publish(store, out, fill, force=force, dry_run=dry_run)


def restore(
    snapshot: Path,
    store: Path,
    sha256: str | None = None,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Verified:
    expected = verify(snapshot, sha256).sha256

    def fill(draft: Path) -> Verified:
        shutil.copyfile(snapshot, draft)
        return _checked(draft, f"the copy of {snapshot}", "check the disk", expected)

    return _publish(snapshot, store, fill, force=force, dry_run=dry_run)


def verify(snapshot: Path, sha256: str | None = None) -> Verified:
    if not snapshot.is_file():
        raise CaveError(f"{snapshot}: no such snapshot", "check the path")
    if sidecar := _sidecar(snapshot):
        raise CaveError(
            f"{snapshot} is a store in use, not a snapshot: part of it is in {sidecar.name}",
            "take a snapshot of it with: cave-git backup",
        )
    return _checked(snapshot, str(snapshot), _ANOTHER, sha256)


def _publish(
    source: Path, target: Path, fill: Callable[[Path], Verified], *, force: bool, dry_run: bool
) -> Verified:
    if not source.exists():
        raise CaveError(f"{source}: no such store", "check the path")
    _require_replaceable(source, target, force=force)
    if dry_run:
        with TemporaryDirectory() as folder:
            return fill(Path(folder, "draft"))
    target.parent.mkdir(parents=True, exist_ok=True)
    with files.drafting(target) as draft:
        if not target.exists():  # a private store gets a private copy
            draft.chmod(source.stat().st_mode & 0o666 | 0o600)
        verified = fill(draft)
        _require_replaceable(source, target, force=force)  # copying took time
    return verified


def _require_replaceable(source: Path, target: Path, *, force: bool) -> None:
    if target.suffix == ".cave":
        raise CaveError(f"{target}: a .cave file is for text", "name a file that ends in .db")
    if target.exists() and target.samefile(source):
        raise CaveError(f"{target} is the file that is being copied", "name another file")
    if sidecar := _sidecar(target):
        raise CaveError(
            f"{target} is in use, or was not closed: {sidecar.name} is beside it",
            "stop all that use it; if that file stays, move it away with its store",
        )
    if target.exists() and not (force and target.is_file()):
        cli_hint = "name another file, or replace it with --force"
        raise CaveError(f"{target} exists already", "name another file", cli_hint=cli_hint)
    if _is_locked(target):
        raise CaveError(f"{target} is in use", "stop all that use it, and try again")


def _sidecar(store: Path) -> Path | None:
    paths = (Path(f"{store.resolve()}{suffix}") for suffix in _SIDECARS)
    return next(filter(Path.exists, paths), None)


def _is_locked(store: Path) -> bool:
    """Whether another process is in a transaction, which leaves no file until it writes."""
    if not is_database(store):
        return False
    with closing(sqlite3.connect(store, timeout=0, isolation_level=None)) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:  # a damaged store is what restore is for
            return error_name(error) == "BUSY"
    return False


def _checked(path: Path, name: str, hint: str, expected: str | None = None) -> Verified:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if expected is not None and digest != expected.lower():
        raise CaveError(f"{name}: its SHA-256 is {digest}, not {expected}", hint)
    if not is_database(path):
        raise CaveError(f"{name}: not a SQLite store", "name a file that cave-git backup wrote")
    try:
        with closing(sqlite3.connect(sqlite.uri(path.resolve(), "immutable=1"), uri=True)) as db:
            (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict.splitlines()[-1])
            version = schema.version(db, name)
            if version < schema.VERSION:
                raise CaveError(f"{name}: not a snapshot of a CAVE store", hint)
            schema.validate(db, name)
            if orphan := db.execute("PRAGMA foreign_key_check").fetchone():
                raise sqlite3.DatabaseError(f"{orphan[0]} refers to a row that is not there")
            return Verified(digest, path.stat().st_size, Store(db).count(), version)
    except sqlite3.DatabaseError as error:
        raise CaveError(f"{name} is damaged: {error}", hint) from error
