"""Which rows each revision of a file brought, worked out once and remembered.

What is remembered depends on nothing but the two blobs that name it, so it is never stale.
"""

import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cave_git import files, progress, release
from cave_git.git import objects
from cave_git.git.repository import Repository
from cave_git.language import ids
from cave_git.text import blocks, reader, writer
from cave_git.text.graph import Graph

Blobs: TypeAlias = tuple[str | None, str]  # the old one, if any, and the new

_CACHE = "arrivals.json.gz"  # gzip, for its checksum
_ID_LINE = re.compile(rb"^[ \t]*;@[ \t]+(%b)" % ids.PATTERN.encode(), re.MULTILINE)
_THREADS = min(os.cpu_count() or 1, 8)


class AddedRows(NamedTuple):
    stated: list[str]  # every id that is new, and perhaps some that are not
    before: str = ""  # the rows that changed in place, as annotated text
    after: str = ""


def between(old: bytes, new: bytes) -> AddedRows:
    delta = blocks.compare(blocks.normalised(old), blocks.normalised(new))
    stated = _ids(delta.added)
    if not (again := set(stated).intersection(_ids(delta.removed))):
        return AddedRows(stated)
    before, after = (reader.read("", part).graph.rows for part in delta[1:])
    edited = [id for id in again & before.keys() & after.keys() if before[id] != after[id]]
    texts = (writer.write(Graph({id: rows[id] for id in edited})) for rows in (before, after))
    return AddedRows(stated, *(text.decode() for text in texts))


def for_blobs(repository: Repository, wanted: list[Blobs]) -> list[AddedRows]:
    """The rows added between each pair of blobs. It is quickest if the oldest pair comes first."""
    cache = repository.private / _CACHE
    known = _load(cache)
    if unknown := [blobs for blobs in dict.fromkeys(wanted) if blobs not in known]:
        with progress.stage("reading the history"):
            for done, (blobs, added) in enumerate(_read(repository, unknown)):
                progress.advance(done, len(unknown))
                known[blobs] = added
        _save(cache, known)
    return [known[blobs] for blobs in wanted]


def _read(repository: Repository, wanted: list[Blobs]) -> Iterator[tuple[Blobs, AddedRows]]:
    """Compare the pairs, newest first. Most commits only append to the text.

    A hash of the newer text's start proves that, far quicker than git can produce the older blob.
    """
    size = objects.sizes(repository.git, {oid for blobs in wanted for oid in blobs if oid})
    pending = set(wanted)
    older = {new: old for old, new in wanted if old}

    def is_start(text: bytes, oid: str) -> bool:
        if text[size[oid] - 1 : size[oid]] != b"\n":
            return False
        header = b"blob %d\0" % size[oid]
        digest = hashlib.new(repository.object_format, header, usedforsecurity=False)
        digest.update(memoryview(text)[: size[oid]])
        return digest.hexdigest() == oid

    def growth(old: str | None, new: str) -> Iterator[tuple[str, str]]:
        """This step and those that led to it, for as long as each made the text longer."""
        while (old, new) in pending and old is not None and size[old] < size[new]:
            yield old, new
            new = old
            old = older.get(new)

    def appends(text: bytes, steps: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        while batch := list(islice(steps, _THREADS)):
            proofs = pool.map(lambda step: is_start(text, step[0]), batch)
            for step, is_proven in zip(batch, proofs, strict=True):
                if not is_proven:
                    return
                yield step

    with objects.reading(repository.git) as read_anew, ThreadPoolExecutor(_THREADS) as pool:
        read = lru_cache(maxsize=4)(read_anew)
        for old, new in filter(pending.__contains__, reversed(wanted)):
            text = read(new)
            for start, end in appends(text, growth(old, new)):
                pending.remove((start, end))
                yield (start, end), AddedRows(_ids(text[size[start] : size[end]]))
                old, new = older.get(start), start
            if (old, new) in pending:
                pending.remove((old, new))
                yield (old, new), between(read(old) if old else b"", text[: size[new]])


def _ids(text: bytes) -> list[str]:
    return [id.decode() for id in _ID_LINE.findall(text)]


def _load(cache: Path) -> dict[Blobs, AddedRows]:
    with suppress(OSError, EOFError, ValueError, zlib.error):
        made_by, entries = json.loads(gzip.decompress(cache.read_bytes()))
        if made_by == release.VERSION:
            return {(old, new): AddedRows(*added) for (old, new), added in entries}
    return {}


def _save(cache: Path, known: dict[Blobs, AddedRows]) -> None:
    document = json.dumps([release.VERSION, list(known.items())])
    with suppress(OSError):
        cache.parent.mkdir(exist_ok=True)
        files.replace(cache, gzip.compress(document.encode(), compresslevel=1))
