"""Lays out a few relations from left to right, as shapes for the SVG template.

The method is the usual one for layered graphs. Boxes take the even columns and verbs the odd
ones, so that no label covers another; an arrow takes a place in every column that it crosses.
The same links always give the same picture.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

from cave_git.language.claim import Claim
from cave_git.language.lexical import is_entity
from cave_git.wording import inert, shortened

_CHARACTER = 7.3  # pixels, in the monospace font of the style sheet
_LONGEST = 30  # characters of a name
_PITCH = 34  # from one box to the next below it
_GAP = 34  # between columns
_SHIFT = 8
_MARGIN = 22
_SHELF = 1040  # the width within which separate parts stand side by side
_SWEEPS = 6


class Link(NamedTuple):
    source: str
    verb: str
    target: str
    tone: str = "plain"

    @classmethod
    def of(cls, claim: Claim, tone: str = "plain") -> "Link | None":
        """A relation between two entities. Types would pull every picture into one knot."""
        if claim.object is None or claim.verb == "IS" or not is_entity(claim.object):
            return None
        return cls(claim.subject, claim.verb + " NOT" * claim.negated, claim.object, tone)


@dataclass(eq=False)
class Shape:
    """A box, a verb or a bend, by its left edge and its middle line."""

    name: str
    tone: str
    padding: int = 0
    prefix: str = ""
    x: float = 0
    y: float = 0
    neighbours: list["Shape"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.prefix + shortened(inert(self.name), _LONGEST)

    @property
    def width(self) -> int:
        cells = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in self.text)
        return round(cells * _CHARACTER) + 2 * self.padding


class Arrow(NamedTuple):
    verb: Shape
    route: list[Shape]  # from source to target
    shift: float = 0  # of its two ends, so that its head lies on no tail of another

    @property
    def path(self) -> str:
        """Curves from edge to edge. The line stops at the verb, and goes on behind it."""
        steps = []
        shift = dict.fromkeys([self.route[0], self.route[-1]], self.shift)
        for a, b in pairwise(self.route):
            start, end = (a.x + a.width, b.x) if a.x < b.x else (a.x, b.x + b.width)
            middle = (start + end) / 2
            first, last = (round(shape.y + shift.get(shape, 0)) for shape in (a, b))
            steps.append(
                f"M{start:.0f} {first}C{middle:.0f} {first} {middle:.0f} {last} {end:.0f} {last}"
            )
        return "".join(steps)


class Picture(NamedTuple):
    width: int
    height: int
    boxes: list[Shape]
    arrows: list[Arrow]


def draw(links: Iterable[Link], tones: Mapping[str, str]) -> Picture:
    """The links, and a box for each name in `tones` even if nothing links it."""
    links = list(dict.fromkeys(links))
    names = dict.fromkeys([*(name for k in links for name in (k.source, k.target)), *tones])
    boxes = {name: Shape(name, tones.get(name, "plain"), padding=10) for name in names}
    ranks = _ranks(names, links)
    column = {box: 2 * ranks[name] for name, box in boxes.items()}
    arrows = []
    for source, verb, target, tone in links:
        first, last = sorted((2 * ranks[source], 2 * ranks[target]))
        forward = ranks[source] <= ranks[target]
        label = Shape(verb, tone, padding=4, prefix="" if forward else "← ")
        between = [label, *(Shape("", tone) for _ in range(first + 2, last))]
        column |= {shape: first + n for n, shape in enumerate(between, 1)}
        route = [boxes[source], *between[:: 1 if forward else -1], boxes[target]]
        for a, b in pairwise(route):
            a.neighbours.append(b)
            b.neighbours.append(a)
        arrows.append(Arrow(label, route))
    parts = [_arranged(part, column) for part in _parts(boxes.values())]
    return Picture(*_shelved(parts), list(boxes.values()), list(map(_shifted, arrows)))


def _shifted(arrow: Arrow) -> Arrow:
    """An arrow that points back meets its boxes off their middles, on the side of its verb."""
    source, *_, target = arrow.route
    if source.x <= target.x:
        return arrow
    is_above = 2 * arrow.verb.y < source.y + target.y
    return arrow._replace(shift=-_SHIFT if is_above else _SHIFT)


def _ranks(names: Iterable[str], links: list[Link]) -> dict[str, int]:
    """Each name's distance from the left. An arrow that closes a cycle points back."""
    targets = defaultdict(list)
    for link in links:
        targets[link.source].append(link.target)
    seen = set()
    order: list[str] = []

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for target in targets[name]:
                visit(target)
            order.insert(0, name)

    for name in names:
        visit(name)
    onward = {
        name: [t for t in targets[name] if t in order[n + 1 :]] for n, name in enumerate(order)
    }
    ranks = dict.fromkeys(order, 0)
    for name in order:
        for target in onward[name]:
            ranks[target] = max(ranks[target], ranks[name] + 1)
    for name in reversed(order):  # as close to its targets as it can stand
        ranks[name] = min((ranks[target] - 1 for target in onward[name]), default=ranks[name])
    return ranks


def _parts(boxes: Iterable[Shape]) -> list[list[Shape]]:
    """The sets of shapes that hang together, the largest first."""
    parts: list[list[Shape]] = []
    for box in boxes:
        if not any(box in part for part in parts):
            parts.append(part := [box])
            for shape in part:
                part += [new for new in dict.fromkeys(shape.neighbours) if new not in part]
    return sorted(parts, key=len, reverse=True)


def _arranged(part: list[Shape], column: Mapping[Shape, int]) -> list[Shape]:
    numbers = sorted({column[shape] for shape in part})
    columns = [[shape for shape in part if column[shape] == n] for n in numbers]
    widths = [max(shape.width for shape in shapes) for shapes in columns]
    lefts = accumulate((width + _GAP for width in widths), initial=0)
    for shapes, left, width in zip(columns, lefts, widths, strict=False):
        _stack(shapes, dict.fromkeys(shapes, 0.0))
        for shape in shapes:
            shape.x = left + (width - shape.width) / 2
    for shapes in [*columns, *reversed(columns)] * _SWEEPS:
        _stack(shapes, {s: fmean(n.y for n in s.neighbours or [s]) for s in shapes})
    return part


def _stack(shapes: list[Shape], wanted: Mapping[Shape, float]) -> None:
    """Put each shape as near its wanted height as the others allow: those that touch, pool."""
    shapes.sort(key=lambda shape: wanted[shape])
    pools: list[list[float]] = []
    for n, shape in enumerate(shapes):
        pools.append([wanted[shape] - n * _PITCH])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    tops = (fmean(pool) for pool in pools for _ in pool)
    for n, (shape, top) in enumerate(zip(shapes, tops, strict=True)):
        shape.y = top + n * _PITCH


def _shelved(parts: list[list[Shape]]) -> tuple[int, int]:
    """Move the parts into rows, and return the size of the whole."""
    left = top = width = height = float(_MARGIN)
    for part in parts:
        wide, highest = max(s.x + s.width for s in part), min(s.y for s in part)
        if left + wide > _SHELF and left > _MARGIN:
            left, top = _MARGIN, height + _PITCH + 8
        for shape in part:
            shape.x, shape.y = shape.x + left, shape.y - highest + top
        width, height = max(width, left + wide), max(height, *(shape.y for shape in part))
        left += wide + 2 * _GAP
    return round(width + _MARGIN), round(height + _MARGIN)
