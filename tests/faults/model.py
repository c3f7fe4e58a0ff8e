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


def with_cited(change, whole):
    """A change, with the rows of `whole` that it names."""
    ids = {end for fact in change if isinstance(fact, Edge) for end in (fact.parent, fact.child)}
    return change | {row for row in rows(whole) if row.id in ids}


def with_lineage(change, whole):
    """A change, with all of `whole` that it rests on, however far down."""
    while True:
        change = with_cited(change, whole)
        ids = {row.id for row in rows(change)}
        below = {fact for fact in whole if isinstance(fact, Edge) and fact.parent in ids}
        if below <= change:
            return change
        change |= below
