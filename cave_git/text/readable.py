"""Annotated text with one line a claim, for people to read in git's own diffs."""

import re

from cave_git.language import ids
from cave_git.text import blocks

_STATEMENT = re.compile(
    rb"^[ \t]*;@[ \t]+(%b)(?:[ \t]+(\S.*)|[ \t]*)\n([ \t]*)([^;\s].*)" % ids.PATTERN.encode(),
    re.MULTILINE,
)


def readable(data: bytes) -> bytes:
    """Nothing is parsed or dropped, so a damaged file shows as it is, and so does an edit."""

    def folded(match: re.Match[bytes]) -> bytes:
        id, payload, indent, claim = match.groups()
        line = b"%b[%b] %b" % (indent, ids.short(id.decode()).encode(), claim)
        return b"%b ;@ %b" % (line, payload) if payload else line

    return _STATEMENT.sub(folded, blocks.normalised(data))
