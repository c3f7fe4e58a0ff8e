"""Scores claims by how close they are in meaning to some words.

The exact search filters first, and compares the vector of every row that passes. The approximate
search ranks the sketches of all rows, filters afterwards, and compares the vectors of a shortlist.
The cheaper of the two is chosen from counts of visible rows, and never from what is cached, so
that an answer is the same warm or cold.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from cave_git import progress
from cave_git.engine.search import sketch
from cave_git.engine.search.embedding import Model, Vector
from cave_git.engine.search.ranking import Candidates, Ranking
from cave_git.language.claim import Claim
from cave_git.language.lexical import unquote
from cave_git.store import sketches, vectors
from cave_git.store.search import Scored
from cave_git.text.graph import Row

SHORTLIST = 1000  # rows, at the least
EXACT_UP_TO = 10_000  # candidates, which take too little time to give up exactness for

_SHORTLIST_PER_HIT = 10
# What each step costs for one row, in units of comparing a row's vector.
_SCAN_COST = 0.03  # counting the row and scoring its sketch
_FILTER_COST = 0.25  # asking whether it passes the filters

_CHUNK = 1000  # texts that are held and saved together, so an interrupted run loses little
_JOINER = re.compile(r"(?<=\w)[-_/](?=\w)")


class Semantic:
    """A `ranking.Meaning`. It keeps the model's vectors, and its index, under `cache`."""

    def __init__(self, model: Model, cache: Path, *, exact: bool = False) -> None:
        self._model = model
        self._cache = cache
        self._exact = exact
        self.vectors_file = cache / "vectors" / f"{model.digest[:32]}.db"

    def __call__(self, words: str, candidates: Candidates, wanted: int) -> Ranking:
        question, total = self._model.embed(words), candidates.total()
        size = max(SHORTLIST, _SHORTLIST_PER_HIT * wanted)
        may_index = not self._exact and total > EXACT_UP_TO
        approximate = may_index and index_is_cheaper(candidates.store.count(), total, size)
        if approximate:
            estimates = self._estimates(question, candidates)
            ids = sketch.shortlist(estimates, size, candidates.passing, total / len(estimates.ids))
            rows = candidates.store.rows(id=ids, order=None)
        else:
            rows = candidates.rows()
        return Ranking(list(self._cosines(question, rows)), total, approximate)

    def _estimates(self, question: Vector, candidates: Candidates) -> sketch.Estimates:
        def sketcher(rows: list[Row]) -> list[bytes]:
            return sketch.sketches(self.vectors([prose(row.claim) for row in rows]))

        kind = f"{sketch.VERSION}-{self.vectors_file.stem}"
        estimate = partial(sketch.estimate, question)
        return sketches.scan(candidates.store, self._cache / "search", kind, sketcher, estimate)

    def _cosines(self, question: Vector, rows: Iterable[Row]) -> Iterator[Scored]:
        ids = defaultdict(list)
        for row in rows:
            ids[prose(row.claim)].append(row.id)
        texts = sorted(ids)
        with progress.stage("comparing meanings"):
            for start in range(0, len(texts), _CHUNK):
                progress.advance(start, len(texts))
                chunk = texts[start : start + _CHUNK]
                [scores], [places] = faiss.knn(
                    question[np.newaxis],
                    self.vectors(chunk),
                    len(chunk),
                    faiss.METRIC_INNER_PRODUCT,
                )
                for score, place in zip(scores.tolist(), places.tolist(), strict=True):
                    yield from (Scored(id, score) for id in ids[chunk[place]])

    def vectors(self, texts: list[str]) -> Vector:
        """A matrix with each text's vector. Only those that are not in the cache are computed."""
        known = vectors.read(self.vectors_file, texts, 4 * self._model.size)
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                computed = [vector.tobytes() for vector in pool.map(self._model.embed, missing)]
            new = dict(zip(missing, computed, strict=True))
            vectors.write(self.vectors_file, new)
            known |= new
        floats = b"".join(known[text] for text in texts)
        return np.frombuffer(floats, np.float32).reshape(len(texts), self._model.size)


def index_is_cheaper(rows: int, candidates: int, shortlist: int) -> bool:
    """Whether to filter after ranking. The fewer rows pass, the more must be asked about."""
    asked_about = shortlist * rows / candidates
    return rows * _SCAN_COST + asked_about * _FILTER_COST + shortlist < candidates


def prose(claim: Claim) -> str:
    """The fact and its comment, as near to a sentence as they get."""
    verb = f"{claim.verb.lower()} not" if claim.negated else claim.verb.lower()
    parts = (claim.subject, verb, claim.attribute, claim.object, claim.value)
    fact = _JOINER.sub(" ", " ".join(unquote(part) for part in parts if part))
    return f"{fact}. {claim.comment}" if claim.comment else fact
