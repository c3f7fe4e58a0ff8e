"""Scores claims by how close they are in meaning to some words.

A vector is kept under the digests of its model and its text. So it is computed once, serves
every branch, and cannot go stale. The search is exact: an approximate index would answer by the
order in which rows arrived, and would lose rows to a filter.
"""

import hashlib
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np

from cave_git import progress
from cave_git.engine.search.embedding import Model, Vector
from cave_git.language.claim import Claim
from cave_git.language.lexical import unquote
from cave_git.store import sidecar
from cave_git.store.search import Scored
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Row

_CHUNK = 1000  # texts that are held and saved together, so an interrupted run loses little
_JOINER = re.compile(r"(?<=\w)[-_/](?=\w)")


def closeness(model: Model, directory: Path, words: str, rows: Iterable[Row]) -> Iterator[Scored]:
    """The cosine similarity of every row. Vectors are kept in `directory`."""
    ids = defaultdict(list)
    for row in rows:
        ids[prose(row.claim)].append(row.id)
    texts, wanted = sorted(ids), model.embed(words)[np.newaxis]
    path = directory / f"{model.digest[:32]}.db"
    with progress.stage("comparing meanings"), ThreadPoolExecutor(os.cpu_count()) as pool:
        for start in range(0, len(texts), _CHUNK):
            progress.advance(start, len(texts))
            chunk = texts[start : start + _CHUNK]
            vectors = _vectors(model, path, chunk, pool)
            [scores], [places] = faiss.knn(wanted, vectors, len(chunk), faiss.METRIC_INNER_PRODUCT)
            for score, place in zip(scores.tolist(), places.tolist(), strict=True):
                yield from (Scored(id, score) for id in ids[chunk[place]])


def prose(claim: Claim) -> str:
    """The fact and its comment, as near to a sentence as they get."""
    verb = f"{claim.verb.lower()} not" if claim.negated else claim.verb.lower()
    parts = (claim.subject, verb, claim.attribute, claim.object, claim.value)
    fact = _JOINER.sub(" ", " ".join(unquote(part) for part in parts if part))
    return f"{fact}. {claim.comment}" if claim.comment else fact


def _vectors(model: Model, path: Path, texts: list[str], pool: Executor) -> Vector:
    """A matrix with each text's vector. Only those that are not in the cache are computed."""
    keys = [hashlib.blake2b(text.encode(), digest_size=16).hexdigest() for text in texts]

    def read(kept: sqlite3.Connection) -> dict[str, bytes]:
        kept.execute("CREATE TABLE IF NOT EXISTS vector (key TEXT PRIMARY KEY, floats BLOB)")
        query = f"SELECT key, floats FROM vector WHERE key {IN_LIST} AND length(floats) = ?"
        return dict(kept.execute(query, [listed(keys), 4 * model.size]))

    known = sidecar.using(path, read) or {}
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
    if missing:
        computed = (vector.tobytes() for vector in pool.map(model.embed, missing.values()))
        new = dict(zip(missing, computed, strict=True))
        saving = "REPLACE INTO vector VALUES (?, ?)"
        sidecar.using(path, lambda kept: kept.executemany(saving, new.items()))
        known |= new
    floats = b"".join(known[key] for key in keys)
    return np.frombuffer(floats, np.float32).reshape(len(keys), model.size)
