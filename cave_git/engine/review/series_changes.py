"""What appended rows did to their belief series. The cost follows the rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from cave_git.batching import batches
from cave_git.language.claim import CONDITION, Claim
from cave_git.language.credentials import masked_claim
from cave_git.store.store import Store
from cave_git.text.graph import Edge, Graph, Row


class ChangeKind(StrEnum):
    NEW = "new"
    VALUE = "value"
    CONFIDENCE = "confidence"
    RETRACTED = "retracted"
    REASSERTED = "reasserted"  # believed again, after a retraction
    RESTATED = "restated"  # the same value and confidence; tags or comment may differ
    QUALIFIED = "qualified"  # an old row has a new line under it
    SUPERSEDED = "superseded"  # arrived older than the row that stands, so to no effect


class Qualifier(NamedTuple):
    role: str
    row: Row
    depth: int
    at_home: bool  # written here, as opposed to cited


class SeriesChange(NamedTuple):
    """The net effect on one series. `old` is what stood before, and `new` the last row added."""

    move: ChangeKind
    old: Row | None
    new: Row
    steps: tuple[Row, ...]  # all the rows added to the series
    qualifiers: tuple[Qualifier, ...]


def classify(old: Row | None, new: Row) -> ChangeKind:
    """What a row does to the one before it in its series."""
    if new.claim.conf == 0:
        return ChangeKind.RETRACTED
    if old is None:
        return ChangeKind.NEW
    if old.claim.conf == 0:
        return ChangeKind.REASSERTED
    if old.claim.value != new.claim.value:
        return ChangeKind.VALUE
    return ChangeKind.RESTATED if old.claim.conf == new.claim.conf else ChangeKind.CONFIDENCE


def replaced(store: Store, rows: Collection[Row]) -> dict[str, Row]:
    """The beliefs that a store's newest rows have changed, by the id of the row that now stands.

    Saying the same again replaces nothing, and a retraction says by itself what it withdraws.
    """
    if not rows:
        return {}
    first = min(row.id for row in rows)
    before = store.narrowed(as_of=first[:-1] + chr(ord(first[-1]) - 1))
    if before.newest() is None:
        return {}
    held = before.latest({row.claim.key for row in rows})
    believed = {key: row for key, row in held.items() if row.claim.conf}
    return {
        new.id: believed[key]
        for key, new in store.latest(believed).items()
        if _says_more(new.claim, believed[key].claim)
    }


def _says_more(new: Claim, old: Claim) -> bool:
    if new.conf == 0:
        return new.value not in (old.value, masked_claim(old).value)
    return new._replace(comment=None) != old._replace(comment=None)


def series_changes(
    old: Store, new: Store, rows: Collection[Row], edges: Collection[Edge]
) -> list[SeriesChange]:
    """What these rows and edges, which `new` has and `old` lacks, changed; in id order.

    A series whose current row is hidden is left out: no older row may stand in for it.
    A condition changes no series, and is listed under its claim.
    """
    added = {row.id for row in rows}
    conditions = new.ids(id=[e.child for e in edges if e.role == CONDITION], condition=True)
    graph = Graph(new.get(id for edge in edges for id in (edge.parent, edge.child)), set(edges))
    children = graph.children()
    homes = Graph(edges=new.edges(children=graph.rows)).homes()

    def under(id: str) -> Iterator[Qualifier]:
        pending = [(edge, 0) for edge in reversed(children.get(id, ()))]
        while pending:
            edge, depth = pending.pop()
            at_home = homes.get(edge.child) == edge
            yield Qualifier(edge.role, graph.rows[edge.child], depth, at_home)
            if at_home and edge.child in added:
                pending += [(below, depth + 1) for below in reversed(children.get(edge.child, ()))]

    found = [
        SeriesChange(ChangeKind.QUALIFIED, graph.rows[id], graph.rows[id], (), tuple(under(id)))
        for id in children.keys() - added
    ]
    for batch in batches(_by_series(row for row in rows if row.id not in conditions)):
        before = old.latest(key for key, _ in batch)
        standing = new.ids(id=[steps[-1].id for _, steps in batch], among="current")
        later = new.latest(key for key, steps in batch if steps[-1].id not in standing)
        for key, steps in batch:
            last, was = steps[-1], later.get(key) or before.get(key)
            if last.id in standing or key in later:
                move = ChangeKind.SUPERSEDED if key in later else classify(was, last)
                found.append(SeriesChange(move, was, last, tuple(steps), tuple(under(last.id))))
    return sorted(found, key=lambda moved: moved.new.id)


def _by_series(rows: Iterable[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Group rows by key, one subject at a time, so that the keys are never all in memory."""
    subject = attrgetter("claim.subject")
    for _, own in groupby(sorted(rows, key=subject), subject):
        series = defaultdict(list)
        for row in own:
            series[row.claim.key].append(row)
        yield from series.items()
