"""Sketches keep four bits of each number in a vector, and choose the rows worth a closer look.

Nothing is trained: a sketch is made from its own vector alone. Its score is a sum of whole numbers
that a float holds exactly, so no other row and no order of rows can change it.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from cave_git.engine.search.embedding import Vector
from cave_git.store.sketches import Page

#: Part of an index's name. Raise it when a row would get another sketch than before.
VERSION = 1

_LEVELS = 16
_MIDDLE = (_LEVELS - 1) / 2  # the level that stands for zero
_QUESTION_LEVELS = 127  # on each side of zero


class Estimates(NamedTuple):
    ids: list[str]
    scores: Vector  # each is nearly in proportion to that row's cosine


def sketches(vectors: Vector) -> list[bytes]:
    """Each vector's levels, two to a byte, after the length of the vector that they stand for."""
    steps = np.abs(vectors).max(axis=1, keepdims=True) / (_LEVELS / 2)
    levels = np.clip(np.floor(vectors / steps) + _LEVELS / 2, 0, _LEVELS - 1).astype(np.uint8)
    packed = np.empty(len(vectors), _layout(vectors.shape[1]))
    packed["length"] = np.linalg.norm(levels - _MIDDLE, axis=1)
    high, low = _halves(levels)
    packed["levels"] = high << 4 | low
    return [sketch.tobytes() for sketch in packed]


def estimate(question: Vector, pages: Iterable[Page]) -> Estimates:
    whole = np.rint(question / np.abs(question).max() * _QUESTION_LEVELS)
    (high, low), offset, layout = _halves(whole), _MIDDLE * whole.sum(), _layout(len(question))
    ids, scores = [], []
    for page in pages:
        packed = np.frombuffer(page.sketches, layout)
        levels = packed["levels"]
        sums = _dots(levels >> 4, high) + _dots(levels & 0xF, low)
        ids += page.ids
        scores.append((sums - offset) / packed["length"])
    return Estimates(ids, np.concatenate(scores))


def shortlist(
    estimates: Estimates, size: int, passing: Callable[[list[str]], set[str]], share: float
) -> list[str]:
    """The `size` best rows that pass a filter, with ties by id. About `share` of all rows pass.

    If too few of the best pass, it looks further, so a filter never shortens the list.
    """
    ids, scores = estimates
    kept: list[tuple[float, str]] = []
    reach, asked_above = int(1.2 * size / share), np.inf
    while len(kept) < size and asked_above > scores.min():
        least = np.partition(scores, -reach)[-reach] if reach < len(ids) else scores.min()
        places = np.flatnonzero((scores >= least) & (scores < asked_above))
        by_id = {ids[place]: float(scores[place]) for place in places}
        kept += [(-by_id[id], id) for id in passing(list(by_id))]
        reach, asked_above = 2 * reach, least
    return [id for _, id in sorted(kept)[:size]]


def _dots(levels: Any, question: Vector) -> Any:
    """Multiply on this thread. BLAS would wake its own for each page, which is slower."""
    return np.einsum("ij,j->i", levels.astype(np.float32), question)


def _layout(dimensions: int) -> Any:
    return np.dtype([("length", "<f4"), ("levels", "u1", ((dimensions + 1) // 2,))])


def _halves(numbers: Any) -> Any:
    """Split the last axis in two, adding a zero if its length is odd."""
    padding = [(0, 0)] * (numbers.ndim - 1) + [(0, numbers.shape[-1] % 2)]
    return np.split(np.pad(numbers, padding), 2, axis=-1)
