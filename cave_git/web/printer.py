"""Fills the templates that both forms of the catalogue share."""

from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from markupsafe import Markup

from cave_git.app.pages.catalogue import Frame
from cave_git.app.pages.history import TimelineEntry
from cave_git.app.pages.index import is_name
from cave_git.app.results.beliefs import Brought
from cave_git.app.results.rows import RowView
from cave_git.app.source import Source
from cave_git.language import ids
from cave_git.language.claim import Claim
from cave_git.language.credentials import masked_claim
from cave_git.language.lexical import unquote
from cave_git.language.query import label
from cave_git.render import outline, review_html, spans, templating
from cave_git.render.html_lines import Lines, link
from cave_git.web import data, figures
from cave_git.web.address import Address
from cave_git.web.place import Place

_TYPES = 12  # in the side bar
_STANDINGS = {"superseded": "plain", "retracted": "old"}


class Flag(NamedTuple):
    tone: str
    text: str
    why: str = ""


class Printer:
    """Prints any number of pages whose links are alike. An error or a review has no `frame`."""

    def __init__(
        self, source: Source, here: Address | Place, frame: Frame | None, **values: Any
    ) -> None:
        self._frame = frame
        self._claims: dict[str, tuple[Markup, Markup]] = {}
        host = frame and frame.host
        entity = partial(_entity, here)
        self._lines = Lines(entity, host.cited) if host else Lines(entity)
        self._values = values | {
            "here": here,
            "frame": frame,
            "index": frame and frame.entities,
            "host": host,
            "ceiling": source.ceiling if source.may_hide else None,
            "side_types": list(islice(frame.entities.instances, _TYPES)) if frame else [],
            "lines": self._lines,
            "linking": lambda there: Lines(partial(_entity, there)),
            "claim": self._claim,
            "change": self._change,
            "qualifier": self._qualifier,
            "flags": self._flags,
            "term": cache(self._term),
            "chip": cache(self._chip),
            "hue": self._hue,
            "day": _day,
            "tones": review_html.TONES,
            "data": data,
            "figures": figures,
            "ids": ids,
            "label": label,
            "outline": outline,
        }

    def page(self, template: str, view: Any) -> str:
        return templating.render(f"web/{template}.html", view=view, ui=self._macros, **self._values)

    @cached_property
    def _macros(self) -> Any:
        return templating.environment().get_template("web/macros.html").make_module(self._values)

    def _term(self, term: str, text: str | None = None) -> Markup:
        """A name or a value as people read it, without the quotes of the language."""
        return link("term", self._lines.address(term), text or unquote(term))

    def _chip(self, name: str) -> Markup:
        types = self._frame.entities.types(name) if self._frame else []
        style = f"chip {self._hue(types[0])}" if types else "chip"
        return link(style, self._lines.address(name), unquote(name))

    def _hue(self, type: str) -> str:
        return self._hues.get(type, "")

    @cached_property
    def _hues(self) -> dict[str, str]:
        return data.hues(self._frame.entities) if self._frame else {}

    def _claim(
        self, row: RowView, standing: str, commit: Brought | None = None, own: str | None = None
    ) -> Markup:
        """On the page of the entity `own`, its rows leave its name out."""
        if row.id not in self._claims:
            subject, *rest = spans.claim(_shown(row, standing))
            self._claims[row.id] = (
                self._lines([subject]),
                self._lines(rest, commit.id if commit else None),
            )
        first, others = self._claims[row.id]
        return others if row.claim.subject == own else Markup(f"{first} {others}")

    def _change(self, step: TimelineEntry, own: str | None = None) -> Markup:
        """A row as what it changed, with the old value beside the new."""
        row, standing, commit = step.belief.row, step.belief.standing, step.commit
        if step.previous is None or step.move not in ("value", "confidence"):
            return self._claim(row, standing, commit, own)
        now = _shown(row, standing)
        was = _shown(step.previous, "superseded")._replace(comment=now.comment)
        line = spans.difference(was, now, subject=now.subject != own)
        return self._lines(line, commit.id if commit else None)

    def _qualifier(self, row: RowView, role: str, standing: str) -> Markup:
        return self._lines(spans.claim(_shown(row, standing), role=role))

    def _flags(self, row: RowView, standing: str) -> list[Flag]:
        """What to say beside a row. It is the same on every page."""
        flags = [Flag("changed", mark) for mark in row.marks]
        if standing in _STANDINGS:
            flags.append(Flag(_STANDINGS[standing], standing))
        elif self._frame and row.id in self._frame.disputes.overruled:
            flags.append(Flag("changed", "overruled", self._frame.disputes.overruled[row.id]))
        elif self._frame and row.id in self._frame.entities.lapsed:
            flags.append(Flag("plain", "not in force", "Its time is over, or yet to come."))
        return flags


def _entity(here: Address | Place, term: str) -> str | None:
    return here.entity(term) if is_name(term) else None


def _shown(row: RowView, standing: str) -> Claim:
    """A credential that was withdrawn is not published again."""
    return masked_claim(row.claim) if standing in _STANDINGS else row.claim


def _day(milliseconds: int) -> str:
    return ids.timestamp(ids.floor(milliseconds))[:10]
