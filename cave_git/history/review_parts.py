"""What a review and a merge preview share: which rows they may show, and some of their items."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from cave_git.batching import batches
from cave_git.engine import judgements
from cave_git.engine.review.items import (
    Dispute,
    Item,
    ItemKind,
    Review,
    Rewrite,
    Side,
    loosens,
    rows_of,
)
from cave_git.engine.review.masking import masked
from cave_git.errors import InputError
from cave_git.git.changes import Changes
from cave_git.git.repository import Version, usable_invariants
from cave_git.language.sensitivity import Level
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text.graph import Row

#: Gives rows as the caller will show them, by id, while their store is open.
View: TypeAlias = Callable[[Store, Iterable[Row]], Mapping[str, Any]]


def views_of(view: View | None, store: Store, items: list[Item]) -> Mapping[str, Any]:
    return view(store, (row for item in items for row in rows_of(item, cited=True))) if view else {}


def assembled(
    old: Version, new: Version, items: list[Item], ceiling: Level, *, complete: bool
) -> Review:
    order = {kind: n for n, kind in enumerate(ItemKind)}
    items = sorted(map(masked, items), key=lambda item: (not loosens(item), order[item.kind]))
    return Review(Side(old.name, old.commit), Side(new.name, new.commit), items, ceiling, complete)


def index_of(scratch: Scratch, version: Version) -> Index:
    """Index a version. A problem in a commit gets a path such as `main:knowledge.cave`."""
    try:
        return scratch.at(version.files, keep=not version.commit)
    except InputError as error:
        prefix = f"{version.name}:" if version.commit else ""
        raise InputError(p._replace(path=prefix + p.path) for p in error.problems) from None


def shown(store: Store, rows: Iterable[Row]) -> list[Row]:
    """Those of the rows that the store has, and shows."""
    found: list[Row] = []
    for batch in batches(rows):
        ids = store.ids(id=[row.id for row in batch])
        found += (row for row in batch if row.id in ids)
    return found


def shown_pairs(old: Store, new: Store, pairs: list[tuple[Row, Row]]) -> list[tuple[Row, Row]]:
    """One content of an id gives the other away, so both are shown or neither is."""
    in_both = set(shown(new, shown(old, [was for was, _ in pairs])))
    return [pair for pair in pairs if pair[0] in in_both]


def rewrites(old: Store, new: Store, changed: Changes) -> Iterator[Rewrite]:
    yield from (Rewrite(ItemKind.REMOVED, row) for row in shown(old, changed.removed))
    gone = {row.id for row in changed.removed}
    edges = [edge for edge in changed.removed_edges if gone.isdisjoint(edge)]
    ends = old.get(id for edge in edges for id in (edge.parent, edge.child))
    for parent, role, child in edges:
        if parent in ends and child in ends:
            yield Rewrite(ItemKind.REMOVED, ends[child], under=(ends[parent], role))
    yield from (Rewrite(ItemKind.EDITED, *pair) for pair in shown_pairs(old, new, changed.edited))


def has_invariants(versions: Sequence[Version]) -> bool:
    """Only a team that has some pays for importing the code that checks them."""
    return bool(usable_invariants(*versions))


def invariant_verdicts(
    versions: Sequence[Version], olds: Sequence[Store], new: Store, touched: Collection[Row]
) -> Iterator[Item]:
    if has_invariants(versions):
        from cave_git.history import invariant_review

        yield from invariant_review.verdicts(versions, olds, new, touched)


def new_forks(olds: Sequence[Store], new: Store, rows: Collection[Row]) -> Iterator[Dispute]:
    """The new supersession forks. Each lists the superseded claim and then its rival successors."""
    found = judgements.forks(new, changed=rows)
    known = {(f.row, *f.successors) for old in olds if found for f in judgements.forks(old)}
    for fork in found:
        if (rivals := (fork.row, *fork.successors)) not in known:
            yield Dispute(ItemKind.FORK, rivals)
