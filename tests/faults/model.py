"""What a branch must hold, as a plain set. It shares no code with the product."""

import re
from typing import NamedTuple

_STATEMENT = re.compile(r"^( *);@ (\S+).*\n *(?:(WHEN|BECAUSE|VIA) )?(.*)$", re.MULTILINE)
_REVERSED = re.compile(r"^(\S+) FED-BY (\S+)")
_SERIES = re.compile(r"\S+ (?:NEEDS \S+|HAS owner:)(?=.* @src:cli)")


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


def resting_on(change, whole):
    """A change, with all that its rows cite or are qualified by, however far."""
    while True:
        ids = {fact.id if isinstance(fact, Row) else fact.child for fact in change}
        below = {fact for fact in whole if fact[0] in ids}  # a row by its id, an edge by its parent
        if below <= change:
            return change
        change |= below


def without(facts, gone):
    """What is left when some rows go, with the edges that touch them."""
    ids = {row.id for row in rows(gone)}
    return frozenset(fact for fact in facts if ids.isdisjoint(fact))


def beliefs(facts):
    """The lines that are believed, of what people stated about needs and owners."""
    newest = {match[0]: row.line for row in rows(facts) if (match := _SERIES.match(row.line))}
    return {line for line in newest.values() if " @ 0%" not in line}
