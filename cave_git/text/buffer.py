"""A text that is addressed by line, and is never split: an editor's may have a million lines."""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

_CHUNK = 1 << 13  # bytes


class Buffer:
    """Lines count from 1 and end with LF. A column counts characters from 0."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._counted = [0]  # the start of `_newlines`, as far as it is known from before an edit

    @classmethod
    def of(cls, text: str) -> "Buffer":
        return cls(_encoded(text))

    @property
    def last_line(self) -> int:
        """After a final newline, this is an empty line."""
        return self._newlines[-1] + 1

    def line(self, number: int) -> str:
        """Give a line without its ending. One past the end is empty."""
        return self.lines(number, number)[0]

    def lines(self, first: int, last: int) -> list[str]:
        text = self.data[self.offset(first) : self.offset(last + 1)]
        return _decoded(text).split("\n")[: last + 1 - first]

    def offset(self, line: int, column: int = 0) -> int:
        if column:
            return self.offset(line) + len(_encoded(self.line(line)[:column]))
        if not 1 < line <= self.last_line:
            return 0 if line <= 1 else len(self.data)
        chunk = bisect_left(self._newlines, line - 1) - 1
        text = self.data[chunk * _CHUNK : (chunk + 1) * _CHUNK]
        rest = text.split(b"\n", line - 1 - self._newlines[chunk])[-1]
        return chunk * _CHUNK + len(text) - len(rest)

    def line_at(self, offset: int) -> int:
        chunk = offset // _CHUNK
        return 1 + self._newlines[chunk] + self.data.count(b"\n", chunk * _CHUNK, offset)

    def position(self, offset: int) -> tuple[int, int]:
        """Give the line and the column of an offset."""
        start = self.data.rfind(b"\n", 0, offset) + 1
        return self.line_at(offset), len(_decoded(self.data[start:offset]))

    def replaced(self, start: int, end: int, text: str) -> "Buffer":
        view = memoryview(self.data)
        edited = Buffer(b"".join([view[:start], _encoded(text), view[end:]]))
        edited._counted = self._newlines[: start // _CHUNK + 1]
        return edited

    @cached_property
    def _newlines(self) -> list[int]:
        """How many newlines come before each chunk, and then how many there are in all."""
        *known, last = self._counted
        starts = range(len(known) * _CHUNK, len(self.data), _CHUNK)
        counts = (self.data.count(b"\n", start, start + _CHUNK) for start in starts)
        return [*known, *accumulate(counts, initial=last)]


def _encoded(text: str) -> bytes:
    """A lone surrogate is let through, so that the reader reports it with its line."""
    return text.replace("\r\n", "\n").encode(errors="surrogatepass")


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace")
