"""What the pages draw, worked out from the views."""

from heapq import nsmallest
from typing import NamedTuple

from cave_git.app.pages.history import History
from cave_git.app.pages.index import Index, Reach
from cave_git.language.claim import Claim
from cave_git.language.credentials import masked_claim
from cave_git.language.values import percent
from cave_git.wording import alphabetical, shortened

_NEIGHBOURS = 10  # on each side
_RINGS = ("Directly", "2 steps away", "3 steps away", "Further")
_STEPS = 8  # of a timeline
_LEFT, _WIDTH, _TOP, _HEIGHT = 56, 960, 30, 90  # of a timeline's plot
_LETTER = 8  # the width of one, in a label
_LONGEST_LABEL = 40


class Point(NamedTuple):
    x: int
    y: int
    label: str
    id: str


class Timeline(NamedTuple):
    """Confidence by step. Steps stand evenly apart, since edits come in bursts."""

    path: str
    points: list[Point]
    levels: list[tuple[int, str]]


class Branch(NamedTuple):
    """The neighbours that one verb links to an entity, from one side."""

    verb: str
    ends: list[tuple[str, bool]]  # each with whether only rules say so
    undrawn: int


class Ring(NamedTuple):
    """The entities at one distance from another, or at that distance and beyond."""

    title: str
    names: list[str]
    total: int


def branches(index: Index, name: str, *, inward: bool) -> list[Branch]:
    """One side of the picture. Types are left out, since each would add all its instances."""
    links = (index.inward if inward else index.outward).get(name, {})
    verbs = sorted(links.keys() - {"IS"})
    found = []
    for verb in verbs:
        ends, share = links[verb], max(_NEIGHBOURS // len(verbs), 2)
        drawn = share if len(ends) <= share else share - 1  # the last place counts the others
        names = nsmallest(drawn, ends, key=alphabetical)
        found.append(Branch(verb, [(end, ends[end]) for end in names], len(ends) - len(names)))
    return found


def rings(reach: Reach, limit: int, *, all_direct: bool) -> list[Ring]:
    """Each ring lists up to `limit` names, but with `all_direct` the first lists them all."""
    last = len(_RINGS) - 1
    levels = reach.levels[:last]
    if further := [name for level in reach.levels[last:] for name in level]:
        levels.append(further)
    found: list[Ring] = []
    for title, level in zip(_RINGS, levels, strict=False):
        listed = len(level) if all_direct and not found else limit
        found.append(Ring(title, nsmallest(listed, level, key=alphabetical), len(level)))
    return found


def timeline(history: History) -> Timeline:
    rows = [step.belief.row for step in history.steps[-_STEPS:]]
    pitch = _WIDTH // len(rows)
    points = [
        Point(
            _LEFT + n * pitch + 16,
            _level(row.claim.conf),
            _label(row.claim, longest=min(pitch // _LETTER, _LONGEST_LABEL)),
            row.id,
        )
        for n, row in enumerate(rows)
    ]
    steps = "".join(f"H{point.x}V{point.y}" for point in points[1:])
    path = f"M{points[0].x} {points[0].y}{steps}H{_LEFT + _WIDTH}"
    return Timeline(path, points, [(_level(conf), percent(conf)) for conf in (0, 0.5, 1)])


def _label(claim: Claim, *, longest: int) -> str:
    if not claim.conf:
        return "retracted"
    return shortened(masked_claim(claim).value or percent(claim.conf), longest)


def _level(conf: float) -> int:
    return round(_TOP + (1 - conf) * _HEIGHT)
