"""Places in files, and changes to them. Lines count from 1, and columns characters from 0."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from cave_git.text import blocks
from cave_git.text.buffer import Buffer


class Span(NamedTuple):
    """A part of one line."""

    path: Path
    line: int
    start: int = 0
    end: int = 0


class Edit(NamedTuple):
    """Text to put between two positions, each a line and a column."""

    path: Path
    start: tuple[int, int]
    end: tuple[int, int]
    text: str

    @classmethod
    def of(cls, span: Span, text: str) -> Self:
        return cls(span.path, (span.line, span.start), (span.line, span.end), text)


def edits_between(path: Path, old: Buffer, new: bytes) -> Iterator[Edit]:
    """Replace only the blocks that differ, so that the editor keeps its cursor and its folds."""
    for was, now in blocks.hunks(old.data, new):
        start, text = was.start, new[now]
        if text.startswith(old.data[was]):  # lines were added after a block
            start, text = was.stop, text[was.stop - was.start :]
        yield Edit(path, old.position(start), old.position(was.stop), text.decode())
