"""A store as canonical text, under a sensitivity ceiling."""

from typing import NamedTuple

from cave_git.errors import refuse
from cave_git.language.claim import CONDITION
from cave_git.language.sensitivity import Level, labelled_as, level_of
from cave_git.store.store import Store
from cave_git.text import writer
from cave_git.text.graph import Edge, Graph
from cave_git.text.reader import NO_ID


class Export(NamedTuple):
    text: bytes
    complete: bool  # False if the ceiling left rows out


def export(
    store: Store, *, tx: bool = False, current: bool = False, ceiling: Level = Level.INTERNAL
) -> Export:
    visible = store.narrowed(ceiling=ceiling)
    if tx:  # a stand-in would become a real id in whichever store took the text
        refuse([NO_ID.at(*place) for place in visible.stand_ins().values()])
    graph = _current(visible) if current else visible.graph()
    complete = len(graph.rows) == store.count(among="current" if current else "all")
    only_nested = _add_conditions(visible, graph, tx=tx) if current else set()
    if current and not tx:
        _spell_out_labels(store, graph)
    # A database keeps rows as they came, also those that a declaration synced later respells.
    graph.respell(graph.vocabulary(prelude=store.prelude))
    for id, origin in store.origins(graph.rows if tx else ()).items():
        graph.rows[id] = graph.rows[id].stating(origin.provenance)
    text = writer.write(graph) if tx else writer.write_plain(graph, omit=only_nested)
    return Export(text, complete)


def _current(store: Store) -> Graph:
    """The current rows. Each edge's ends move to theirs, so a claim keeps its reasons."""
    rows = {row.id: row for row in store.rows(among="current", order=None)}
    edges = {edge for edge in store.edges() if edge.role != CONDITION}
    ends = {id for edge in edges for id in (edge.parent, edge.child)}
    keys = dict(store.columns("id", "key", id=ends, among="stated"))
    latest = store.latest(keys.values())
    moved = {id: latest[key].id for id, key in keys.items() if key in latest}
    return Graph(
        rows,
        {
            Edge(moved[parent], role, moved[child])
            for parent, role, child in edges
            if parent in moved and child in moved and moved[parent] != moved[child]
        },
    )


def _add_conditions(store: Store, graph: Graph, *, tx: bool) -> set[str]:
    """Give each row the newest conditions of its series, and return the rows that this adds.

    With ids, a condition is one only under the row that it was written with. So where it could
    otherwise replace a fact, that row comes too.
    """
    written = store.edges(role=CONDITION)
    current = {row.claim.key: id for id, row in graph.rows.items()} if written else {}
    parents = {edge.parent for edge in written}
    newest = dict(store.columns("key", "id", id=parents, among="stated", order="oldest"))
    heirs = {id: current[key] for key, id in newest.items() if key in current}
    edges = {edge._replace(parent=heirs[edge.parent]) for edge in written if edge.parent in heirs}
    added: set[str] = set()
    while edges:
        graph.edges |= edges
        new = store.get({id for e in edges for id in (e.parent, e.child)} - graph.rows.keys())
        graph.rows |= new
        added.update(new)
        conditions = store.ids(id=new, condition=True)
        edges = store.edges(parents=conditions)
        if tx:
            rivals = [id for id in conditions if new[id].claim.key in current]
            edges.update(Graph(edges=store.edges(children=rivals)).homes().values())
        edges -= graph.edges
    return added


def _spell_out_labels(store: Store, graph: Graph) -> None:
    """Label the rows that inherit a level, since the rows that gave it may be left out."""
    for id, level in store.labels.levels().items():
        if (row := graph.rows.get(id)) and level > level_of(row.claim.tags):
            graph.rows[id] = row._replace(claim=labelled_as(row.claim, level))
