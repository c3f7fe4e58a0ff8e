"""Adds rows to the text of one file, and proves that the result reads back."""

from collections.abc import Iterable
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import blocks, reader, writer
from cave_git.text.graph import Graph, Row
from cave_git.text.reader import Reading


class Extended(NamedTuple):
    text: bytes
    spliced: Reading | None  # the new blocks, if the old ones are all as they were


def extended(
    path: str, text: bytes, graph: Graph, vocabulary: Vocabulary, *, in_place: bool
) -> Extended:
    """Add a graph to the text. The graph must include both ends of each of its edges.

    `in_place` promises that the text is canonical and that no old row changes its spelling.
    """
    spliced = blocks.splice(text, graph) if in_place else None
    result = spliced or _rewritten(path, text, graph)
    written = _read_back(path, blocks.compare(text, result).added, graph, vocabulary)
    return Extended(result, written if spliced else None)


def require_readable(rows: Iterable[Row]) -> None:
    """Refuse rows that no text could hold, for a store whose own writes would not notice."""
    graph = Graph({row.id: row for row in rows})
    text = "".join(writer.annotated(row, None, 0) for row in graph.rows.values())
    _read_back(
        "the new rows", text.encode(errors="surrogatepass"), graph, Vocabulary(prelude=False)
    )


def _rewritten(path: str, text: bytes, graph: Graph) -> bytes:
    whole = reader.read(path, text).rewritable().graph
    whole = Graph(graph.rows | whole.rows, graph.edges | whole.edges)
    whole.respell(whole.vocabulary())
    return writer.write(whole)


def _read_back(path: str, added: bytes, graph: Graph, vocabulary: Vocabulary) -> Reading:
    written = reader.read(path, added, vocabulary=vocabulary, like=graph.rows)
    faults = [problem.message for problem in written.problems] or [
        f"{row.claim.fact} would read back as another claim"
        for row in graph.rows.values()
        if written.graph.rows.get(row.id) != row.spelled(vocabulary)
    ]
    if faults:
        hint = "reword that claim"
        raise CaveError(f"{path}: nothing was written: {faults[0]}", hint, code="unwritable-claim")
    return written
