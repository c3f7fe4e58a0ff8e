"""Runs of text as HTML. This is where a name, an address or a source becomes a link."""

from collections.abc import Callable
from functools import cache

from markupsafe import Markup

from cave_git.language.lexical import is_verb
from cave_git.language.provenance import source_address, web_address
from cave_git.render.spans import Line, Span, Tone
from cave_git.wording import inert

_LINK = Markup('<a class="{}" href="{}">{}</a>')
_TEXT = Markup('<span class="{}">{}</span>')
_EDITS = {Tone.OLD: Markup("<del>{}</del>"), Tone.NEW: Markup("<ins>{}</ins>")}


class Lines:
    """A site repeats the same few thousand spans, so each is made once."""

    def __init__(
        self,
        entity: Callable[[str], str | None],
        cited: Callable[[str, str | None], str | None] = lambda _context, _commit: None,
    ) -> None:
        """The two give the address of an entity, and of a source as a commit had it."""
        self._entity = entity
        self._cited = cited
        self._span = cache(self._html)
        self._contexts = cache(self._contexts_html)

    def __call__(self, line: Line, commit: str | None = None) -> Markup:
        parts = (
            self._contexts(span.text, commit) if span.tone is Tone.CONTEXT else self._span(span)
            for span in line
        )
        return Markup(" ".join(parts))

    def address(self, term: str) -> str | None:
        return web_address(term) or self._entity(term)

    def _html(self, span: Span) -> Markup:
        text, tone = span
        if tone in _EDITS:
            return _EDITS[tone].format(inert(text))
        if tone in (Tone.ENTITY, Tone.PLAIN) and (address := web_address(text)):
            return link("web", address, text)
        is_name = tone is Tone.ENTITY or (tone is Tone.PLAIN and is_verb(text))  # such as DNS
        return link(tone, self._entity(text) if is_name else None, text)

    def _contexts_html(self, text: str, commit: str | None) -> str:
        return " ".join(
            link("context", source_address(word[1:]) or self._cited(word[1:], commit), word)
            for word in text.split(" ")
        )


def link(style: str, address: str | None, text: str) -> Markup:
    """Without an address, it is only text."""
    if address:
        return _LINK.format(style, inert(address), inert(text))
    return _TEXT.format(style, inert(text))
