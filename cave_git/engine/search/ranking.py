"""Finds claims by their words, by their meaning, or by both.

Filters choose the rows before anything is ranked or cut, so they never shorten an answer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from cave_git.engine.reachability import reachable
from cave_git.errors import CaveError
from cave_git.language.lexical import as_term, is_entity
from cave_git.store.filters import Among, far_end
from cave_git.store.search import Scored, all_words, matching
from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.text.series import IMPORT_DIGEST

LIMIT = 20

#: Scores every row by how close its meaning is to some words.
Meaning: TypeAlias = Callable[[str, Iterable[Row]], Iterable[Scored]]

_DAMPING = 60  # the k of reciprocal rank fusion


class Near(NamedTuple):
    """The claims that name an entity, or whose subject is at most `depth` links from it."""

    entity: str
    depth: int = 1


class Hit(NamedTuple):
    row: Row
    score: float
    current: bool  # whether it is still believed


class Found(NamedTuple):
    hits: list[Hit]
    total: int  # that there would be with no limit


def search(
    store: Store,
    words: str,
    *,
    limit: int = LIMIT,
    history: bool = False,
    raw: bool = False,
    near: Near | None = None,
    meaning: Meaning | None = None,
    keywords: bool = True,
) -> Found:
    """Search current beliefs, or with `history` every row. `raw` takes an FTS5 query."""
    among: Among = "all" if history else "believed"
    nearby = _around(store, near) if near else None
    digests = store.ids(attribute=IMPORT_DIGEST)  # they repeat the key of every record
    arms = []
    if keywords:
        matches = matching(store, words if raw else all_words(words))
        kept = store.ids(id=[id for id, _ in matches if not nearby or id in nearby], among=among)
        arms.append([match for match in matches if match.id in kept and match.id not in digests])
    if meaning:
        scores = meaning(words, store.rows(id=nearby, among=among, order=None))
        arms.append(_best_first(scored for scored in scores if scored.id not in digests))
    best = (_fused(arms, max(5 * limit, 50)) if len(arms) > 1 else arms[0])[:limit]
    rows = store.get(scored.id for scored in best)
    believed = store.ids(id=rows, among="believed")
    hits = [Hit(rows[id], score, id in believed) for id, score in best]
    return Found(hits, max(map(len, arms)))


def _fused(arms: list[list[Scored]], depth: int) -> list[Scored]:
    """Merge rankings by reciprocal rank, since a BM25 score and a cosine have no common scale."""
    scores: dict[str, float] = defaultdict(float)
    for arm in arms:
        for rank, (id, _) in enumerate(arm[:depth], 1):
            scores[id] += 1 / (_DAMPING + rank)
    return _best_first(map(Scored._make, scores.items()))


def _best_first(scores: Iterable[Scored]) -> list[Scored]:
    return sorted(scores, key=lambda scored: (-scored.score, scored.id))


def _around(store: Store, near: Near) -> set[str]:
    """The ids of the rows near an entity. Asserted links are followed in both directions."""
    entity = as_term(near.entity)
    if not store.has(naming=entity):
        raise CaveError(f"no claim names {entity}", "check the spelling, or search for it first")

    def linked(names: set[str]) -> Iterable[str]:
        claims = store.columns("subject", "object", "value", naming=names, among="asserted")
        ends = {name for start, *far in claims if (end := far_end(*far)) for name in (start, end)}
        return filter(is_entity, ends)

    return store.ids(subject=reachable([entity], linked, near.depth)) | store.ids(naming=entity)
