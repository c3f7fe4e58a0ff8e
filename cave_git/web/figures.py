"""What the pages draw, worked out from the views."""

from itertools import chain, islice, zip_longest
from typing import NamedTuple

from cave_git.app.pages import Entity, History
from cave_git.language.values import percent
from cave_git.render import picture
from cave_git.render.picture import Link, Picture
from cave_git.wording import shortened

_NEIGHBOURS = 10  # on each side
_STEPS = 8  # of a timeline
_LEFT, _WIDTH, _TOP, _HEIGHT = 56, 960, 30, 90  # of a timeline's plot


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


def neighbourhood(entity: Entity) -> tuple[Picture, int]:
    """The picture, in which the verbs take turns, and how many more relations there are."""
    links: list[Link] = []
    for outward in (False, True):
        groups = (
            [
                Link.of(
                    b.row.claim._replace(verb=group.verb),
                    "derived" if b.row.is_derived else "plain",
                )
                for b in group.beliefs.items
                if not b.overruled
            ]
            for group in entity.relations
            if group.outward == outward
        )
        in_turn = dict.fromkeys(filter(None, chain(*zip_longest(*groups))))
        links += sorted(islice(in_turn, _NEIGHBOURS), key=lambda link: link.verb)
    total = sum(group.beliefs.total for group in entity.relations if group.verb != "IS")
    return picture.draw(links, {entity.name: "focus"}), total - len(links)


def timeline(history: History) -> Timeline:
    rows = [step.belief.row for step in history.steps[-_STEPS:]]
    pitch = _WIDTH // len(rows)
    points = [
        Point(
            _LEFT + n * pitch + 16,
            _level(row.claim.conf),
            shortened(row.claim.value or percent(row.claim.conf), min(pitch // 8, 40))
            if row.claim.conf
            else "retracted",
            row.id,
        )
        for n, row in enumerate(rows)
    ]
    steps = "".join(f"H{point.x}V{point.y}" for point in points[1:])
    path = f"M{points[0].x} {points[0].y}{steps}H{_LEFT + _WIDTH}"
    return Timeline(path, points, [(_level(conf), percent(conf)) for conf in (0, 0.5, 1)])


def _level(conf: float) -> int:
    return round(_TOP + (1 - conf) * _HEIGHT)
