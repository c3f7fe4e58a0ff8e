"""Creates and validates the schema that all CAVE tools share."""

import re
import sqlite3
from contextlib import closing
from functools import cache

from cave_git.errors import CaveError
from cave_git.files import shipped

VERSION = 1  # what we create
NEWEST = 2  # what we accept: it only adds an index


@cache
def statements(name: str, kind: str = "") -> tuple[str, ...]:
    """The statements of a file in schemas/ that create this kind of thing."""
    script = re.sub(r"--.*", "", shipped(f"schemas/{name}.sql"))
    parts = (part.strip() for part in script.split(";"))
    return tuple(part for part in parts if part.startswith(f"CREATE {kind}"))


def create(connection: sqlite3.Connection, name: str, kind: str = "") -> None:
    """Unlike `executescript`, this stays inside the caller's transaction."""
    for statement in statements(name, kind):
        connection.execute(statement)


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())


def version(connection: sqlite3.Connection, path: str) -> int:
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if not 0 <= found <= NEWEST:
        raise CaveError(
            f"{path}: the store has schema version {found}, and this release reads up to {NEWEST}",
            "upgrade cave-git, or export the store as text with the tool that wrote it",
        )
    return found


def validate(connection: sqlite3.Connection, path: str) -> None:
    """Refuse a store that lacks part of the schema. It is never patched up."""
    with closing(sqlite3.connect(":memory:")) as model:
        create(model, "store")
        missing = _structure(model) - _structure(connection)
    if missing:
        raise CaveError(
            f"{path}: the store is damaged: it has no {min(missing)}", "restore it from a backup"
        )


def _structure(connection: sqlite3.Connection) -> set[str]:
    found = connection.execute(
        """SELECT m.name, c.name FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c
           WHERE (m.name GLOB 'cave_*' OR m.name GLOB 'idx_*') AND m.name NOT GLOB 'cave_fts_*'"""
    ).fetchall()
    return {name for name, _ in found} | {f"{name}.{column}" for name, column in found if column}
