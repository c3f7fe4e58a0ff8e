"""Regroups the blocks of many files into a few, each of bounded size and in canonical layout."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from cave_git import progress
from cave_git.errors import CaveError, InputError
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import blocks, reader, writer

_STEPS = 16  # pieces to a full file, which is how finely its size can be chosen
_SPAN = re.compile(rb"[^\n]{0,63}\n|[^\n]{1,64}")  # the pieces by which git compares two files
_SIMILAR = 0.45  # git's threshold is a half, and its hashes make some unequal pieces count too


def packed(texts: Mapping[str, bytes], vocabulary: Vocabulary, max_bytes: int) -> list[bytes]:
    """Make new texts with the same rows and edges. `vocabulary` is that of the whole store."""
    results: list[bytes] = []
    with progress.stage("packing"):
        total = sum(map(len, texts.values()))
        for number, group in enumerate(_groups(texts.values(), max_bytes)):
            progress.advance(min(number * max_bytes, total), total)
            try:
                results += _laid_out(group, vocabulary, max_bytes)
            except InputError:
                for path, text in texts.items():  # report the problem at its real path and line
                    reader.read(path, text).rewritable()
                raise
    return results


def looks_renamed(old: bytes, new: bytes) -> bool:
    """Whether git, seeing one file deleted and the other added, may take that for a rename."""
    enough = _SIMILAR * max(len(old), len(new))
    if not old or min(len(old), len(new)) < enough:
        return False
    shared = Counter(_SPAN.findall(old)) & Counter(_SPAN.findall(new))
    return sum(len(span) * times for span, times in shared.items()) >= enough


def _groups(texts: Iterable[bytes], max_bytes: int) -> Iterator[bytes]:
    group = bytearray()
    for text in texts:
        for piece in blocks.pieces(text, max_bytes // _STEPS):
            if len(group) + len(piece) >= max_bytes:
                yield bytes(group)
                group.clear()
            group += piece if piece.endswith(b"\n") else piece + b"\n"
    yield bytes(group)


def _laid_out(text: bytes, vocabulary: Vocabulary, max_bytes: int) -> Iterator[bytes]:
    """Write one file, or several if one would be too large or would mean something else alone.

    A file grows by the rows that it cites. It reads differently alone if it holds a declaration
    that an older one in another file overrules.
    """
    graph = reader.read("", text, vocabulary=vocabulary).rewritable().graph
    result = writer.write(graph)
    alone = reader.read("", result, like=graph.rows)
    halves = list(blocks.pieces(text, len(text) // 2))
    halves = halves if len(halves) > 1 else list(blocks.pieces(text, 0))
    if (len(result) > max_bytes or alone.respelled) and len(halves) > 1:
        for half in halves:
            yield from _laid_out(half, vocabulary, max_bytes)
    elif alone.problems or alone.graph != graph:
        message, hint = "nothing was packed: a row would not read back", reader.RUN_FMT
        raise CaveError(message, hint, code="unwritable-claim")
    elif graph:
        yield result
