"""A store as canonical text, under a sensitivity ceiling."""

from typing import NamedTuple

from cave_git.language.sensitivity import Level
from cave_git.store.store import Store
from cave_git.text import writer
from cave_git.text.graph import Edge, Graph


class Export(NamedTuple):
    text: bytes
    complete: bool  # False if the ceiling left rows out


def export(
    store: Store, *, tx: bool = False, current: bool = False, ceiling: Level = Level.INTERNAL
) -> Export:
    visible = store.narrowed(ceiling=ceiling)
    graph = _current(visible) if current else visible.graph()
    # A database keeps rows as they came, also those that a declaration synced later respells.
    graph.respell(graph.vocabulary(prelude=store.prelude))
    total = store.count(among="current" if current else "all")
    text = writer.write(graph) if tx else writer.write_plain(graph)
    return Export(text, len(graph.rows) == total)


def _current(store: Store) -> Graph:
    """Each edge's ends move to their series' current rows, so a claim keeps its conditions."""
    rows = {row.id: row for row in store.rows(among="current", order=None)}
    edges = store.edges()
    ends = store.get({id for edge in edges for id in (edge.parent, edge.child)})
    latest = store.latest(row.claim.key for row in ends.values())
    moved = {id: latest[row.claim.key].id for id, row in ends.items() if row.claim.key in latest}
    return Graph(
        rows,
        {
            Edge(moved[parent], role, moved[child])
            for parent, role, child in edges
            if parent in moved and child in moved and moved[parent] != moved[child]
        },
    )
