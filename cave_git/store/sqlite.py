"""What we need of the SQLite library, and how it wants a file named."""

import sqlite3
from pathlib import PurePath
from urllib.parse import quote

from cave_git.errors import CaveError

_OLDEST = (3, 34)


def check_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        found, oldest = (".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, _OLDEST))
        raise CaveError(
            f"this Python has SQLite {found}, which is too old",
            f"install cave-git in a Python that has SQLite {oldest} or later",
            code="sqlite-too-old",
        )


def uri(path: PurePath, query: str) -> str:
    """Name an absolute path. `as_uri` makes a UNC path's server a host, which SQLite refuses."""
    name = quote(path.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{name if name.startswith('/') else f'/{name}'}?{query}"
