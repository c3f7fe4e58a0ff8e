"""The cache of one model's vectors. Each is kept under the digest of its text, so none is stale."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from cave_git.store import sidecar
from cave_git.store.tables import IN_LIST, listed


def read(path: Path, texts: Iterable[str], size: int) -> dict[str, bytes]:
    """The vectors, of `size` bytes each, that the cache has for any of these texts."""
    by_key = {_key(text): text for text in texts}

    def select(cache: sqlite3.Connection) -> dict[str, bytes]:
        _create(cache)
        query = f"SELECT key, floats FROM vector WHERE key {IN_LIST} AND length(floats) = ?"
        return {by_key[key]: floats for key, floats in cache.execute(query, [listed(by_key), size])}

    return sidecar.using(path, select) or {}


def write(path: Path, vectors: Mapping[str, bytes]) -> None:
    def replace(cache: sqlite3.Connection) -> None:
        _create(cache)
        keyed = ((_key(text), floats) for text, floats in vectors.items())
        cache.executemany("REPLACE INTO vector VALUES (?, ?)", keyed)

    sidecar.using(path, replace)


def _create(cache: sqlite3.Connection) -> None:
    cache.execute("CREATE TABLE IF NOT EXISTS vector (key TEXT PRIMARY KEY, floats BLOB)")


def _key(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
