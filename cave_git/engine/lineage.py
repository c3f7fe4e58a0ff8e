"""What a row rests on, and what rests on it.

A tree is a flat list in reading order, so that neither walking it nor printing it recurses.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from cave_git.store.store import Store
from cave_git.text.graph import Row


class Standing(StrEnum):
    CURRENT = "current"
    SUPERSEDED = "superseded"  # a later row of its series is believed
    RETRACTED = "retracted"  # its series ends at 0%
    CONDITION = "condition"  # of another claim, so it was never believed


class Node(NamedTuple):
    """A row in a tree. Its parent is the nearest node before it that is one level less deep."""

    depth: int  # from 1
    role: str
    row: Row
    standing: Standing
    repeated: bool  # what is below it is listed at an earlier node
    truncated: bool  # what is below it is beyond the depth that was asked for


class Tree(NamedTuple):
    nodes: list[Node]
    complete: bool


class Lineage(NamedTuple):
    row: Row
    standing: Standing
    cites: Tree
    cited_by: Tree


def lineage(
    store: Store, row: Row, *, depth: int | None = None, limit: int | None = None
) -> Lineage:
    """Both trees of a row, each with at most `limit` nodes and `depth` levels."""
    cites, cited_by = (_tree(store, row.id, depth, limit, inward=way) for way in (False, True))
    return Lineage(row, standings(store, [row])[row.id], cites, cited_by)


def standings(store: Store, rows: Iterable[Row]) -> dict[str, Standing]:
    """The standing of each row, by id. A row whose successor is hidden counts as superseded."""
    keys = {row.id: row.claim.key for row in rows}
    ends = list(store.columns("key", "id", "conf", key=set(keys.values()), among="current"))
    current = {id for _, id, _ in ends}
    retracted = {key for key, _, conf in ends if conf == 0}
    conditions = store.ids(id=keys.keys() - current, condition=True)

    def standing(id: str) -> Standing:
        if id in conditions:
            return Standing.CONDITION
        if keys[id] in retracted:
            return Standing.RETRACTED
        return Standing.CURRENT if id in current else Standing.SUPERSEDED

    return {id: standing(id) for id in keys}


def _tree(store: Store, root: str, deepest: int | None, limit: int | None, *, inward: bool) -> Tree:
    def below(id: str, depth: int) -> list[tuple[str, str, int]]:
        """A node's children, reversed for the stack. A rule is listed after its premises."""
        edges = store.edges(children=[id]) if inward else store.edges(parents=[id])
        ends = ((edge.parent if inward else edge.child, edge.role, depth + 1) for edge in edges)
        return sorted(ends, key=lambda end: (end[1] == "VIA", end), reverse=True)

    visits: list[tuple[str, str, int, bool, bool]] = []
    pending, opened, complete = below(root, 0), {root}, True
    while pending and len(visits) != limit:
        id, role, depth = pending.pop()
        repeated = id in opened
        following = [] if repeated else below(id, depth)
        truncated = bool(following) and depth == deepest
        if truncated:
            complete = False
        elif following:
            opened.add(id)
            pending += following
        visits.append((id, role, depth, repeated, truncated))
    rows = store.get({visit[0] for visit in visits})
    standing = standings(store, rows.values())
    nodes = [
        Node(depth, role, rows[id], standing[id], repeated, truncated)
        for id, role, depth, repeated, truncated in visits
    ]
    return Tree(nodes, complete and not pending)
