"""Opens the small caches beside the scratch store, and tells when any such file is damaged."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_BUSY_WAIT = 1.0  # seconds, after which doing without is quicker than waiting
_SEAL = 1_000_000_000  # the modification time that we leave on a database; any write changes it
_DAMAGE = ("CORRUPT", "NOTADB", "IOERR", "FULL", "CANTOPEN", "READONLY")
_ALTERED = ("no such table", "no such column", "Could not decode")


def using(path: Path, work: Callable[[sqlite3.Connection], T]) -> T | None:
    """Do `work` and commit it, or return None if that fails. A damaged file is removed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not is_sealed(path):
            path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path, timeout=_BUSY_WAIT)) as connection, connection:
            return work(connection)
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, OSError) or is_damage(error) or str(error).startswith(_ALTERED):
            with suppress(OSError):
                path.unlink()
        return None
    finally:
        seal(path)


def error_name(error: Exception) -> str:
    """SQLite's name for the kind of an error, such as BUSY, or "" if it is not SQLite's."""
    return getattr(error, "sqlite_errorname", "SQLITE_").split("_")[1]


def is_damage(error: Exception) -> bool:
    """Whether SQLite blames the file or the disk, as opposed to the statement or a lock."""
    return error_name(error) in _DAMAGE


def seal(path: Path) -> None:
    with suppress(OSError):
        if path.stat().st_mtime != _SEAL:
            os.utime(path, (_SEAL, _SEAL))


def is_sealed(path: Path) -> bool:
    """Whether no other program has written to the file. SQLite would miss damage in a page."""
    with suppress(OSError):
        in_use = any(path.with_suffix(suffix).exists() for suffix in (".db-wal", ".db-journal"))
        return in_use or path.stat().st_mtime == _SEAL
    return False
