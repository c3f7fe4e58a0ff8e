"""Selects from data that is no CAVE store: another program's database, or a file's records."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from cave_git.errors import CaveError
from cave_git.store.user_sql import READING

_ROLLBACK_JOURNAL = b"\x01\x01"  # in the header; SQLite opens no WAL database in memory


class Selected(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def from_database(database: Path | bytes, table: str | None, sql: str | None) -> Selected:
    """Read a table, or run a statement. Only a path brings the changes that wait in a WAL file."""
    uri = f"{database.resolve().as_uri()}?mode=ro" if isinstance(database, Path) else ":memory:"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            if isinstance(database, bytes):
                connection.deserialize(database[:18] + _ROLLBACK_JOURNAL + database[20:])
            listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1"
            tables = [name for (name,) in connection.execute(listing)]
            hint = f"its tables are: {', '.join(tables)}"
            if (table is None) == (sql is None):
                raise CaveError("give either a table or some SQL", hint, code="no-table")
            return _select(connection, sql or f"SELECT * FROM {_quoted(table or '')}", hint)
    except sqlite3.Error as error:
        hint = "check that it is a SQLite database"
        raise CaveError(f"cannot be read: {error}", hint, code="bad-database") from None


def from_records(columns: Sequence[str], rows: Iterable[Sequence[object]], sql: str) -> Selected:
    """Run a statement over rows, as the table `records`."""
    hint = f"select from the table records, whose columns are: {', '.join(columns)}"
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"CREATE TABLE records ({', '.join(map(_quoted, columns))})")
        except sqlite3.Error as error:
            message = f"the records make no table: {error}"
            raise CaveError(message, "give each column its own name", code="bad-sql") from None
        places = ", ".join("?" * len(columns))
        connection.executemany(f"INSERT INTO records VALUES ({places})", rows)
        return _select(connection, sql, hint)


def _select(connection: sqlite3.Connection, sql: str, hint: str) -> Selected:
    allowed = (*READING, sqlite3.SQLITE_READ)
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')")  # see `user_sql.select`
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in allowed else sqlite3.SQLITE_DENY
    )
    connection.set_progress_handler(lambda: None, 100_000)  # lets Python see a Ctrl-C
    try:
        found = connection.execute(sql)
        return Selected([column[0] for column in found.description or ()], found.fetchall())
    except (sqlite3.Error, ValueError) as error:
        raise CaveError(f"the SQL was refused: {error}", hint, code="bad-sql") from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
