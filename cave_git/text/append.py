"""Adds rows to the text of one file, and proves that the result reads back."""

from cave_git.errors import CaveError
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import blocks, reader, writer
from cave_git.text.graph import Graph


def extended(
    path: str, text: bytes, graph: Graph, vocabulary: Vocabulary, *, in_place: bool
) -> bytes:
    """`text` with the graph in it, which must include both ends of its edges.

    `in_place` promises that the text is canonical and that no old row changes its spelling.
    """
    result = blocks.splice(text, graph) if in_place else None
    if result is None:
        whole = reader.read(path, text).rewritable().graph
        whole = Graph(graph.rows | whole.rows, graph.edges | whole.edges)
        whole.respell(whole.vocabulary())
        result = writer.write(whole)
    _prove(path, blocks.compare(text, result).added, graph, vocabulary)
    return result


def _prove(path: str, added: bytes, graph: Graph, vocabulary: Vocabulary) -> None:
    written = reader.read(path, added, vocabulary=vocabulary)
    faults = [problem.message for problem in written.problems] or [
        f"{row.claim.fact} would read back as another claim"
        for row in graph.rows.values()
        if written.graph.rows.get(row.id) != row.spelled(vocabulary)
    ]
    if faults:
        raise CaveError(f"{path}: nothing was written: {faults[0]}", "reword that claim")
