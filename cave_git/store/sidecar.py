"""Small databases beside the scratch store. Like it, they only ever save time."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_BUSY_WAIT = 1.0  # seconds, after which doing without is quicker than waiting


def using(path: Path, work: Callable[[sqlite3.Connection], T]) -> T | None:
    """Do `work`, and commit. None if the file is busy, unwritable, or damaged and now removed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _BUSY_WAIT)) as connection, connection:
            return work(connection)
    except (OSError, sqlite3.DatabaseError) as error:
        if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            with suppress(OSError):
                path.unlink()
        return None
