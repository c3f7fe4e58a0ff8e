"""The part of a review that is about beliefs which now cite other lines, and say the same.

The lines are part of a claim's key, so such a belief is stored as a retraction and a new row.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from cave_git.engine.judgements import carried_over
from cave_git.engine.renames import Renames
from cave_git.engine.review.items import BeliefChange, Item, ItemKind
from cave_git.engine.review.series_changes import ChangeKind
from cave_git.evidence.citations import citations
from cave_git.language.claim import CONDITION
from cave_git.store.store import Store
from cave_git.text.graph import Row


def joined(store: Store, items: Sequence[Item]) -> Iterator[Item]:
    """Give the items, with one restatement in the place of each such pair."""
    changes = [item for item in items if isinstance(item, BeliefChange) and item.via is None]
    pairs = list(_pairs(store, changes))
    olds = {new.id: old for old, _, new in pairs}
    retractions = {retraction.id for _, retraction, _ in pairs}
    judgements = set(carried_over(store, {old.id: new.id for old, _, new in pairs}))
    for item in items:
        if not isinstance(item, BeliefChange):
            yield item
        elif old := olds.get(item.moved.new.id):
            kind = item.kind if item.kind is ItemKind.GOVERNANCE else ItemKind.RESTATED
            yield BeliefChange(kind, item.moved._replace(move=ChangeKind.RESTATED, old=old))
        elif item.moved.qualifiers or not (
            item.moved.new.id in retractions or item.moved.new.claim in judgements
        ):
            yield item


def _pairs(store: Store, changes: Sequence[BeliefChange]) -> Iterator[tuple[Row, Row, Row]]:
    """Yield each belief that has moved, its retraction, and the row that takes its place."""
    renames = Renames(store)

    def said(row: Row) -> Hashable:
        """A row's series and belief, whichever lines it cites."""
        cited = {one.context for one in citations(row)}
        claim = row.claim._replace(contexts=tuple(c for c in row.claim.contexts if c not in cited))
        return renames.key(claim), claim.value, claim.conf

    def conditions(row: Row) -> set[Hashable]:
        lines = store.get(edge.child for edge in store.edges(parents=[row.id], role=CONDITION))
        return set(map(said, lines.values()))

    withdrawn = defaultdict(list)
    for _, (move, old, new, _, _), _ in changes:
        if move is ChangeKind.RETRACTED and old and old.claim.conf and citations(old):
            withdrawn[said(old)].append((old, new))
    for _, (move, _, new, _, _), _ in changes if withdrawn else ():
        if move in (ChangeKind.NEW, ChangeKind.REASSERTED) and citations(new):
            candidates = withdrawn[said(new)]
            if candidates and conditions(candidates[0][0]) == conditions(new):
                yield *candidates.pop(0), new
