"""How an editor shows a buffer: the parts of its lines, and what can be folded away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cave_git.app.base import Request
from cave_git.app.editing.view import View
from cave_git.language.parts import Part, parts
from cave_git.text.buffer import Buffer

_INDENTED = re.compile(rb"(?:\n[ \t]++\S.*+)++")
_COMMENTS = re.compile(rb"\n;(?!@).*+(?:\n;(?!@).*+)++")


class ColouredLine(NamedTuple):
    number: int
    text: str
    parts: list[Part]
    is_superseded: bool  # a later row of its series has replaced or retracted its row


class Colour(Request):
    first: int
    last: int

    def run(self, view: View) -> list[ColouredLine]:
        rows = view.rows_between(self.first, self.last)
        stated = view.store.ids(id=rows.values(), among="stated")
        superseded = stated - view.store.ids(id=stated, among="current")
        return [
            ColouredLine(number, text, parts(text), rows.get(number) in superseded)
            for number, text in enumerate(view.text.lines(self.first, self.last), self.first)
        ]


class Fold(NamedTuple):
    first: int  # stays in sight
    last: int
    is_comment: bool = False


class Folds(Request):
    """Each claim that has lines under it, and each block of comments. It needs the text alone."""

    def run(self, text: Buffer) -> list[Fold]:
        found = [
            fold
            for run in _INDENTED.finditer(text.data)
            for fold in _nested(text.line_at(run.start()), run[0].split(b"\n")[1:])
        ]
        for run in _COMMENTS.finditer(b"\n" + text.data):
            first = text.line_at(run.start())
            found.append(Fold(first, first + run[0].count(b"\n") - 1, is_comment=True))
        return sorted(found)


def _nested(head: int, lines: list[bytes]) -> Iterator[Fold]:
    """Yield the folds of a line at the margin and of the indented lines that follow it."""
    opened = [(0, head)]  # the depth and the number of each line that later ones may be under
    for number, line in enumerate([*lines, b""], head + 1):
        depth = len(line) - len(line.lstrip())
        while opened and opened[-1][0] >= depth:
            if (first := opened.pop()[1]) < number - 1:
                yield Fold(first, number - 1)
        opened.append((depth, number))
