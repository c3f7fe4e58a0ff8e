"""The tag in which a claim remembers the text that it cites, as digests and never as text.

    #anchor:1.SOURCE.BLOB.TEXT                      for a whole file
    #anchor:1.SOURCE.BLOB.TEXT.ABOVE.BELOW.COPIES   for some of its lines

Users keep these for ever, so the meaning of version 1 never changes. Another version, or any other
`#anchor` tag, is carried along and not read. docs/reference/formats.md defines each field.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from cave_git.language.claim import Claim, Tag, sorted_tags

KEY = "anchor"
SOURCE_DIGITS, BLOB_DIGITS, TEXT_DIGITS, LANDMARK_DIGITS = 4, 12, 12, 5
LONGEST_LANDMARK = 9  # lines

_LANDMARK = rf"(x|0|[1-9][0-9a-f]{{{LANDMARK_DIGITS}}})"
_VALUE = re.compile(
    rf"1\.([0-9a-f]{{{SOURCE_DIGITS}}})\.([0-9a-f]{{{BLOB_DIGITS}}})\.([0-9a-f]{{{TEXT_DIGITS}}})"
    rf"(?:\.{_LANDMARK}\.{_LANDMARK}\.([12]))?"
)


class Landmark(NamedTuple):
    """The fewest non-blank lines next to the cited ones that stood nowhere else in the file."""

    size: int
    digest: str


EDGE = Landmark(0, "")  # the start or the end of the file


class Anchor(NamedTuple):
    blob: str  # how git's id of the file began. The blob itself may be gone.
    digest: str  # of the cited text
    above: Landmark | None = None
    below: Landmark | None = None
    is_repeated: bool | None = None  # whether the file had the same lines again; None if whole

    def tag(self, context: str) -> Tag:
        fields = ["1", _source_digest(context), self.blob, self.digest]
        if self.is_repeated is not None:
            fields += [_spelt(self.above), _spelt(self.below), "2" if self.is_repeated else "1"]
        return KEY, ".".join(fields)


def digest(lines: Iterable[bytes], digits: int) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:digits]


def anchor_of(claim: Claim, context: str) -> Anchor | None:
    """The anchor of one of a claim's sources. It lapses if that source is spelt otherwise."""
    for key, value in claim.tags:
        match = _VALUE.fullmatch(value or "") if key == KEY else None
        if match and match[1] == _source_digest(context):
            _, blob, text, above, below, copies = match.groups()
            if copies is None:
                return Anchor(blob, text)
            return Anchor(blob, text, _landmark(above), _landmark(below), copies == "2")
    return None


def anchored(claim: Claim, anchors: dict[str, Anchor]) -> Claim:
    """The claim with these anchors, by context, and those that it has for its other sources."""
    kept = {c: anchor for c in claim.sources if (anchor := anchor_of(claim, c))}
    tags = [anchor.tag(context) for context, anchor in (kept | anchors).items()]
    return claim._replace(tags=sorted_tags([*without_anchors(claim).tags, *tags]))


def without_anchors(claim: Claim) -> Claim:
    """The claim as people are shown it. An anchor means nothing to a reader."""
    if all(key != KEY for key, _ in claim.tags):
        return claim
    return claim._replace(tags=tuple(tag for tag in claim.tags if not is_anchor(tag)))


def is_anchor(tag: Tag) -> bool:
    return tag[0] == KEY and _VALUE.fullmatch(tag[1] or "") is not None


def _source_digest(context: str) -> str:
    return digest([context.encode()], SOURCE_DIGITS)


def _spelt(landmark: Landmark | None) -> str:
    return "x" if landmark is None else f"{landmark.size}{landmark.digest}"


def _landmark(field: str) -> Landmark | None:
    return None if field == "x" else Landmark(int(field[0]), field[1:])
