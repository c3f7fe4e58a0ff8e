"""Cuts a line into pieces that remember their columns, so that an error can point at one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.language.lexical import LITERAL

COMMA = r",(?=[ \t?]|$)"  # a comma between two parts, unlike the one in 1,000


class Piece(NamedTuple):
    """Part of a line, trimmed, and the column at which it starts."""

    text: str
    column: int


def split(piece: Piece, separator: str, skip: str = LITERAL) -> list[Piece]:
    """Cut at the matches of a regular expression that lie outside literals and outside `skip`."""
    text = piece.text
    cuts = [cut for cut in re.finditer(f"{LITERAL}|{skip}|({separator})", text) if cut[1]]
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(text)]
    pieces = []
    for start, end in zip(starts, ends, strict=True):
        unindented = text[start:end].lstrip(" \t")
        pieces.append(Piece(unindented.rstrip(" \t"), piece.column + end - len(unindented)))
    return pieces


@contextmanager
def within(piece: Piece) -> Iterator[None]:
    """Add the piece's position to an error, whose column counts from the start of the piece."""
    try:
        yield
    except CaveError as error:
        message = f"{error.message}, in the part at column {piece.column}"
        column = piece.column + max(error.column - 1, 0)
        raise CaveError(message, error.hint, code=error.code, column=column) from None
