"""What a source states, in a form that can be cached, and compared with stored rows as text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count

import msgspec

from cave_git.language.claim import CONDITION
from cave_git.language.document import Document
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import writer
from cave_git.text.graph import Edge, Graph, Row


class Statement(msgspec.Struct, array_like=True, gc=False):
    """One belief. Its text is the stamped claim's canonical line, and the lines under that."""

    key: str
    text: str
    path: str
    line: int


def of(graph: Graph, places: Mapping[str, tuple[str, int]]) -> list[Statement]:
    """Make a statement of each row that is not a condition."""
    conditions = {edge.child for edge in graph.edges if edge.role == CONDITION}
    nested = nested_texts(graph)
    return [
        Statement(claim.key, nested.get(id) or str(claim), *places[id])
        for id, claim, _ in graph.rows.values()
        if id not in conditions
    ]


def nested_texts(graph: Graph) -> dict[str, str]:
    """Write each row that has lines under it, with those lines. The graph must be a forest."""
    children = graph.children()

    def lines(top: str) -> Iterator[str]:
        pending: list[tuple[str, str | None, int]] = [(top, None, 0)]
        while pending:
            id, role, depth = pending.pop()
            yield writer.plain(graph.rows[id], role, depth)
            pending += [(e.child, e.role, depth + 1) for e in reversed(children.get(id, ()))]

    return {id: "".join(lines(id)).removesuffix("\n") for id in children}


def as_rows(
    statements: Sequence[Statement], vocabulary: Vocabulary, mint: Callable[[], str]
) -> tuple[Graph, dict[str, tuple[str, int]]]:
    """Make rows of statements, spelled as the vocabulary stores them. Gives their places too."""
    graph, places = Graph(), {}
    by_line: dict[int | None, str] = {}
    upcoming = iter(statements)
    for parsed in Document("", "\n".join([statement.text for statement in statements])):
        if not parsed.indent:
            current = next(upcoming)
        id = by_line[parsed.line] = mint()
        graph.rows[id] = Row(id, vocabulary.canonical(parsed.claim))
        places[id] = current.path, current.line
        if parsed.role:
            graph.edges.add(Edge(by_line[parsed.parent], parsed.role, id))
    return graph, places


def respelled(statements: Iterable[Statement], vocabulary: Vocabulary) -> list[Statement]:
    """Spell statements as a vocabulary with more inverse or renamed verbs stores them."""
    return [of(*as_rows([statement], vocabulary, numbering()))[0] for statement in statements]


def numbering() -> Callable[[], str]:
    """Make a source of rising ids, for rows that are never stored."""
    numbers = count()
    return lambda: f"{next(numbers):012}"
