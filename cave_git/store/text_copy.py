"""The scratch store's copy of the text that it indexes, to compare the next text with."""

import io
import sqlite3
import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PIECE = 1 << 18  # bytes
_QUICKEST = 1  # the level of compression


def read(connection: sqlite3.Connection, path: str) -> bytes:
    pieces = connection.execute(
        "SELECT bytes FROM scratch_text WHERE path = ? ORDER BY piece", [path]
    )
    text = io.BytesIO()  # joining the pieces would hold the text twice
    try:
        text.writelines(zstd.decompress(piece) for (piece,) in pieces)
    except (zstd.ZstdError, TypeError) as error:
        raise sqlite3.DatabaseError(f"the copy of {path} is damaged") from error
    return text.getvalue()


def write(connection: sqlite3.Connection, path: str, old: bytes, new: bytes) -> None:
    """Replace the copy, which is `old`. Only the pieces that differ are written."""
    starts = range(0, len(new), _PIECE)
    connection.executemany(
        "INSERT OR REPLACE INTO scratch_text VALUES (?, ?, ?)",
        (
            (path, number, zstd.compress(piece, _QUICKEST))
            for number, start in enumerate(starts)
            if (piece := new[start : start + _PIECE]) != old[start : start + _PIECE]
        ),
    )
    connection.execute(
        "DELETE FROM scratch_text WHERE path = ? AND piece >= ?", (path, len(starts))
    )
