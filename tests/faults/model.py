"""What a branch must hold, as a plain set. It shares no code with the product."""

import re
from typing import NamedTuple

_STATEMENT = re.compile(r"^( *);@ (\S+).*\n *(?:(WHEN|BECAUSE|VIA) )?(.*)$", re.MULTILINE)
_REVERSED = re.compile(r"^(\S+) FED-BY (\S+)")


class Row(NamedTuple):
    id: str
    line: str


class Edge(NamedTuple):
    parent: str
    role: str | None
    child: str


def facts(text):
    """The rows and edges of annotated text. A declared inverse may respell a row, and only so."""
    found, ancestors = set(), []
    for indent, id, role, line in _STATEMENT.findall(text):
        ancestors[len(indent) // 2 :] = [id]
        found.add(Row(id, _REVERSED.sub(r"\2 FEEDS \1", line)))
        if indent:
            found.add(Edge(ancestors[-2], role, id))
    return frozenset(found)


def rows(facts):
    return sorted(fact for fact in facts if isinstance(fact, Row))


def resting_on(change, whole, *, lineage):
    """A change, with the rows that it cites and their qualifiers; with `lineage`, theirs too."""
    edges = [e for e in whole if isinstance(e, Edge) and (lineage or e.parent < e.child)]
    while True:
        ids = {fact.id if isinstance(fact, Row) else fact.child for fact in change}
        below = {row for row in rows(whole) if row.id in ids}
        below |= {edge for edge in edges if edge.parent in ids}
        if below <= change:
            return change
        change |= below
