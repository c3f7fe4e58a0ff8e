"""Takes a text with conflict markers apart into the texts that it was merged from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from cave_git.language.lexical import CONFLICT_MARKER

_MARKER = re.compile(rb"^(?:%b)[ \t\r]*$" % CONFLICT_MARKER.pattern.encode(), re.MULTILINE)
_OURS, _THEIRS = b"<", b"="  # the markers that open their sections
_NESTING = {b"<": 1, b">": -1}
# Jujutsu's own two styles. All the markers of one conflict have the same length.
_JUJUTSU = re.compile(rb"^<{7,}(?: .*|\r)?\n(?:%{7,}|\+{7,})(?: .*|\r)?$", re.MULTILINE)
_JUJUTSU_MARKER = re.compile(rb"([-+%<>\\])\1{6,}(?=\s|$)")
_DIFF, _WHOLE, _BASE = b"%", b"+", b"-"  # the markers that open its sections


class Side(NamedTuple):
    text: bytes
    numbers: Sequence[int]  # where each of its lines is in the whole text


def sides(text: bytes) -> list[Side]:
    """Split a text into its sides, ours first, each with the lines outside the markers.

    A text without markers is its only side. A side with markers of its own is split in turn.
    """
    found: list[Side] = []
    pending = [Side(text, range(1, text.count(b"\n") + 2))]
    while pending:
        side = pending.pop()
        if _JUJUTSU.search(side.text):
            pending += reversed(_split_jujutsu(side))
        elif _MARKER.search(side.text):
            pending += reversed(_split(side))
        else:
            found.append(side)
    return found


def _split(whole: Side) -> list[Side]:
    """Split at the outermost markers. If some were deleted, both sides get every line."""
    lines = whole.text.split(b"\n")
    markers = [line[:1] if _MARKER.match(line) else b"" for line in lines]
    depths = list(accumulate(_NESTING.get(marker, 0) for marker in markers))
    paired = min(depths) == depths[-1] == 0
    kept: dict[bytes, dict[int, bytes]] = {_OURS: {}, _THEIRS: {}}
    section = b""
    for number, line, marker, depth in zip(whole.numbers, lines, markers, depths, strict=True):
        is_outermost = depth <= (0 if marker == b">" else 1)
        if marker and (is_outermost or not paired):
            section = marker if paired and depth else b""
            continue
        for side, taken in kept.items():
            if section in (b"", side):
                taken[number] = line
    return [Side(b"\n".join(taken.values()), list(taken)) for taken in kept.values()]


def _split_jujutsu(whole: Side) -> list[Side]:
    """Split the conflicts that Jujutsu writes, which have any number of sides.

    A side is written whole, or as a diff from a base. The lines of a base belong to no side.
    """
    common: dict[int, bytes] = {}
    own: dict[int, dict[int, bytes]] = defaultdict(dict)
    section, side = b">", 0
    for number, line in zip(whole.numbers, whole.text.split(b"\n"), strict=True):
        if marker := _JUJUTSU_MARKER.match(line):
            if marker[1] != b"\\":  # which only continues the label of a diff
                section = marker[1]
                side = 0 if section in b"<>" else side + (section != _BASE)
            if side:
                own.setdefault(side, {})
        elif section == _WHOLE:
            own[side][number] = line
        elif section == _DIFF and not line.startswith(b"-"):
            own[side][number] = line[1:] if line.startswith((b"+", b" ")) else line
        elif section not in (_DIFF, _BASE):
            common[number] = line
    texts = (dict(sorted((common | lines).items())) for lines in own.values())
    return [Side(b"\n".join(lines.values()), list(lines)) for lines in texts]
