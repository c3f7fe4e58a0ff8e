"""Shows annotated text with one line for each claim, for people to read in git's own diffs."""

import re

from cave_git.language import ids
from cave_git.text import blocks

_STATEMENT = re.compile(
    rb"^[ \t]*;@[ \t]+(%b)(?:[ \t]+(\S.*)|[ \t]*)\n([ \t]*)([^;\s].*)" % ids.PATTERN.encode(),
    re.MULTILINE,
)


def readable(data: bytes) -> bytes:
    """Fold each id line into its claim. Nothing is parsed, so damage and edits stay visible."""

    def folded(match: re.Match[bytes]) -> bytes:
        id, payload, indent, claim = match.groups()
        line = b"%b[%b] %b" % (indent, ids.short(id.decode()).encode(), claim)
        return b"%b ;@ %b" % (line, payload) if payload else line

    return _STATEMENT.sub(folded, blocks.normalised(data))
