"""Remembers one small result for the last text that it was worked out for."""

import hashlib
import sqlite3
from pathlib import Path

from cave_git import release
from cave_git.store import sidecar


def recall(path: Path, question: object) -> int | None:
    """The number that was remembered, if it was for this very question."""

    def read(memo: sqlite3.Connection) -> int | None:
        found = memo.execute("SELECT answer FROM memo WHERE question = ?", [_digest(question)])
        return next((int(answer) for (answer,) in found), None)

    return sidecar.using(path, read) if path.exists() else None


def remember(path: Path, question: object, answer: int) -> None:
    def write(memo: sqlite3.Connection) -> None:
        memo.execute("CREATE TABLE IF NOT EXISTS memo (question TEXT, answer INTEGER)")
        memo.execute("DELETE FROM memo")
        memo.execute("INSERT INTO memo VALUES (?, ?)", [_digest(question), answer])

    sidecar.using(path, write)


def _digest(question: object) -> str:
    return hashlib.sha256(repr((release.VERSION, question)).encode()).hexdigest()
