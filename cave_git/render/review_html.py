"""A review as one HTML file that needs no network and runs no script."""

from typing import Any, NamedTuple

from cave_git.engine.review.items import (
    ATTENTION,
    BeliefChange,
    Dispute,
    Item,
    ItemKind,
    Review,
    Rewrite,
    Verdict,
)
from cave_git.engine.review.series_changes import ChangeKind
from cave_git.render import outline, picture, templating
from cave_git.render.picture import Link

_DRAWN = 24  # relations, and lone entities: beyond that a picture explains nothing
_UNDRAWN = (ItemKind.GOVERNANCE, ItemKind.BOOKKEEPING, ItemKind.RESTATED, ItemKind.SUPERSEDED)
_TONES = {ChangeKind.NEW: "new", ChangeKind.REASSERTED: "new", ChangeKind.RETRACTED: "old"}


class _Box(NamedTuple):
    name: str
    tone: str


def html(review: Review, *, stat: bool = False) -> str:
    policy = templating.policy(style=["page.css"])
    return templating.render("review.html", policy=policy, review=view(review, stat=stat))


def view(review: Review, *, stat: bool = False) -> dict[str, Any]:
    """What the `review` macro shows."""
    drawn = [] if stat else list(map(_drawn, review.items))
    links = list(dict.fromkeys(mark for mark in drawn if isinstance(mark, Link)))
    tones: dict[str, str] = {}
    for name, tone in (mark for mark in drawn if isinstance(mark, _Box)):
        tones.setdefault(name, tone)  # the gravest comes first
    linked = {name for link in links[:_DRAWN] for name in (link.source, link.target)}
    lone = [name for name in tones if name not in linked]
    kept = {*linked, *lone[: max(_DRAWN - len(links), 0)]}
    sections = [] if stat else outline.sections(review)
    groups = (group for section in sections for group in section.groups)
    titled = (group.title[0].text for group in groups if group.title and not group.tally)
    anchors = {name: f"entity-{n}" for n, name in enumerate(titled)}
    return {
        "anchor": anchors.get,
        "link": lambda name: f"#{anchors[name]}" if name in anchors else None,
        "heading": outline.heading(review),
        "tallies": [(kind in ATTENTION, text) for kind, text in outline.tallies(review).items()],
        "summary": outline.summary(review),
        "caveat": outline.caveat(review),
        "sections": sections,
        "picture": picture.draw(links[:_DRAWN], {n: t for n, t in tones.items() if n in kept}),
        "undrawn": len(links[_DRAWN:]) + len(tones.keys() - kept),
    }


def _drawn(item: Item) -> Link | _Box | None:
    """A relation is drawn as an arrow; any other change marks the box of its entity."""
    match item:
        case Verdict(ItemKind.VIOLATION, violation):
            return _Box(violation.entity, "alert")
        case Dispute(ItemKind.CONTRADICTION | ItemKind.DIVERGENCE, (row, *_)):
            return _Box(row.claim.subject, "alert")
        case Rewrite(_, old, _, None):
            return Link.of(old.claim, "alert") or _Box(old.claim.subject, "alert")
        case BeliefChange(kind, moved) if kind not in _UNDRAWN:
            claim, tone = moved.new.claim, _TONES.get(moved.move, "changed")
            arrow = "derived" if kind is ItemKind.DERIVED and tone == "new" else tone
            return Link.of(claim, arrow) or _Box(claim.subject, tone.replace("old", "changed"))
    return None
