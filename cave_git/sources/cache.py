"""Remembers what each file of a source states, by the blob ids of everything that was read.

It only saves time: a cache that is missing, damaged or unwritable changes no result.
"""

import hashlib
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from cave_git import files, release
from cave_git.errors import CaveError, Problem
from cave_git.sources.formats.base import Pointer
from cave_git.sources.statements import Statement

_SPARE = 200  # readings that are kept for other branches and for the parents of a commit
_CHECKSUM = 4  # bytes


class Reading(msgspec.Struct, array_like=True, gc=False):
    """What a file states, or several files that are read as one."""

    statements: list[Statement] = []
    problems: list[Problem] = []
    pointers: list[Pointer] = []
    paths: list[str] = []  # of every file that was read
    others: dict[str, str] = {}  # the digests of those that are read by way of the first ones
    verbs: list[str] = []  # that the language does not know, and so a repository may respell
    declarations: list[Statement] = []  # of verbs


class Cache:
    """The readings of one source, in one file."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / "sources" / name
        self._readings: dict[str, Reading] = {}
        self._used: dict[str, Reading] = {}
        self._is_changed = False
        with suppress(OSError, msgspec.DecodeError):
            content = self._path.read_bytes()
            if content[:_CHECKSUM] == _checksum(packed := content[_CHECKSUM:]):
                self._readings = msgspec.msgpack.decode(packed, type=dict[str, Reading])

    def get(self, key: str) -> Reading | None:
        if reading := self._readings.get(key):
            self._used[key] = reading
        return reading

    def put(self, key: str, reading: Reading) -> None:
        self._readings[key] = self._used[key] = reading
        self._is_changed = True

    def save(self) -> None:
        if not self._is_changed:
            return
        self._is_changed = False
        unused = (pair for pair in self._readings.items() if pair[0] not in self._used)
        kept = self._used | dict(islice(unused, min(_SPARE, 2 * len(self._used))))
        with suppress(OSError, CaveError, UnicodeEncodeError):  # the last for a path's odd bytes
            packed = msgspec.msgpack.encode(kept)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            files.replace(self._path, _checksum(packed) + packed)


def recipe(*settings: object) -> str:
    """Give the start of the keys of readings that are made under these settings."""
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]


def _checksum(packed: bytes) -> bytes:
    """Sum the release with the bytes, since another release may read a file differently."""
    return zlib.crc32(packed, zlib.crc32(release.VERSION.encode())).to_bytes(_CHECKSUM)
