"""Reads a text that the reader would refuse: in conflict, edited by hand, or both.

Nothing is united or chosen here. Every statement is kept, however often its id occurs.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cave_git.errors import InputError, Problem, note
from cave_git.language.document import Document, Statement, decode
from cave_git.text import blocks, markers, reader
from cave_git.text.graph import Edge, Graph, Row

_TYPED = "~"  # sorts after every id

_LOOSE_ID = note("dropped an id line with no claim under it", code="id-dropped")
_LOOSE_COMMENT = reader.LOOSE_COMMENT._replace(cli_hint=None)  # `fmt` may not read this text


class Stated(NamedTuple):
    """A row at one place in a text."""

    row: Row
    parent: str | None
    statement: Statement

    @property
    def edge(self) -> Edge | None:
        if self.parent and self.statement.role and self.parent != self.row.id:
            return Edge(self.parent, self.statement.role, self.row.id)
        return None

    @property
    def is_citation(self) -> bool:
        return self.parent is not None and self.parent > self.row.id

    def renamed(self, ids: Mapping[str, str]) -> "Stated":
        if self.row.id not in ids and self.parent not in ids:
            return self
        row = self.row._replace(id=ids.get(self.row.id, self.row.id))
        return Stated(row, self.parent and ids.get(self.parent, self.parent), self.statement)


class Salvage(NamedTuple):
    stated: list[Stated]
    problems: list[Problem]
    sides: list[bytes]


def salvage(path: str, text: bytes) -> Salvage:
    try:
        decode(path, text)
    except InputError as error:
        return Salvage([], error.problems, [text])
    sides = markers.sides(text)
    stated: list[Stated] = []
    problems = [problem for side in sides for problem in _read(path, side, stated)]
    return Salvage(stated, list(dict.fromkeys(problems)), [side.text for side in sides])


def _read(path: str, side: markers.Side, stated: list[Stated]) -> list[Problem]:
    document = Document(path, side.text.decode())
    problems = []
    ids: dict[int | None, str] = {}
    for statement in document:
        line = side.numbers[statement.line - 1]
        row = reader.identify(statement)
        if row is reader.NO_ID:
            row = Row(f"{_TYPED}{path}:{line:09}", statement.claim)
        if isinstance(row, Problem):
            problems.append(statement.placed(row, path))
            continue
        ids[statement.line] = row.id
        placed = statement if line == statement.line else statement._replace(line=line)
        stated.append(Stated(row, ids.get(statement.parent), placed))
    problems += document.problems
    problems += reader.at_each(_LOOSE_ID, path, document.loose_annotations)
    problems += reader.at_each(_LOOSE_COMMENT, path, document.loose_comments)
    return [problem._replace(line=side.numbers[problem.line - 1]) for problem in problems]


def unnamed(path: str, old: bytes, new: bytes) -> list[tuple[int, Row]]:
    """The lines of `new` that have no id, and say what a row says that `old` had in their stead."""
    before, after = (
        Counter(one.row for one in salvage(path, part).stated)
        for part in blocks.compare(old, new)[1:]
    )
    lost = {row.claim: row for row in before - after if not is_typed(row.id)}
    typed = (one for one in salvage(path, new).stated if is_typed(one.row.id)) if lost else ()
    return [(one.statement.line, lost[one.row.claim]) for one in typed if one.row.claim in lost]


def is_typed(id: str | None) -> bool:
    """Whether this is the stand-in for the id of a line that has none."""
    return id is not None and id.startswith(_TYPED)


def graph_of(stated: Iterable[Stated]) -> Graph:
    """With the first content of each id."""
    graph = Graph()
    for one in stated:
        graph.rows.setdefault(one.row.id, one.row)
        if edge := one.edge:
            graph.edges.add(edge)
    return graph
