"""A belief whose evidence a change touches, as an entry of the review."""

from collections.abc import Iterator

from cave_git.app.results.evidence import Evidence
from cave_git.engine.review.items import Drifted
from cave_git.render.evidence import comparison
from cave_git.render.spans import Line, Span, Tone, aside

_MOST_LINES = 8
_TONES = {"-": Tone.OLD, "+": Tone.NEW}


def below(item: Drifted) -> Iterator[Line]:
    evidence = Evidence.of(item.evidence)
    yield [Span(evidence.message), *([] if item.is_new else [aside("(it had drifted before)")])]
    for line in comparison(evidence, _MOST_LINES):
        yield [Span(line, _TONES.get(line[:1], Tone.ASIDE))]
