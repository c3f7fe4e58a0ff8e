"""What may be typed at the cursor: a name, a verb, an attribute, a value, a context or a tag."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from cave_git.app.editing.places import Span
from cave_git.app.editing.view import AtCursor, View
from cave_git.engine.shapes import expects
from cave_git.engine.shapes.expects import Expectation
from cave_git.language.lexical import is_entity, is_verb
from cave_git.language.parts import Kind, Part, parts
from cave_git.language.verbs import KNOWN_VERBS, QUALIFIER_WORDS
from cave_git.store import in_use
from cave_git.store.store import Column, Store

MOST = 50  # an editor asks again as more is typed
_LOOK_UP = 200  # lines, for the claim that an indented line continues


class Suggestion(NamedTuple):
    text: str
    kind: Kind
    detail: str | None = None


class Completion(NamedTuple):
    replaces: Span
    suggestions: list[Suggestion]  # the likeliest first


class Complete(AtCursor):
    def run(self, view: View) -> Completion:
        line = view.text.line(self.line)[: self.column]
        start = _start_of_word(line)
        before = _claim_so_far(parts(line[:start]))
        subject = _subject(before) or _subject_above(view, self.line)
        words = _Words(view.store, line[start:], subject, view.row_at(self.line))
        is_comment = any(part.kind in (Kind.COMMENT, Kind.ID) for part in parts(line))
        distinct: dict[str, Suggestion] = {}
        for suggestion in () if is_comment else words.after(before):
            distinct.setdefault(suggestion.text, suggestion)
            if len(distinct) == MOST:
                break
        return Completion(Span(view.path, self.line, start, len(line)), [*distinct.values()])


class _Words:
    def __init__(self, store: Store, typed: str, subject: str | None, own: str | None) -> None:
        """`own` is the row of the line itself, whose half-typed words are not in use."""
        self._store = store
        self._typed = typed
        self._subject = subject
        self._own = own

    def after(self, before: list[Part]) -> Iterable[Suggestion]:
        """Suggest what can follow these parts of a claim."""
        if self._typed.startswith("@"):
            found = in_use.starting(self._store, "context", self._typed[1:])
            return self._others(Kind.CONTEXT, (f"@{context}" for context in found))
        if self._typed.startswith("#"):
            tags = in_use.tags(self._store, self._typed[1:], MOST)
            return self._others(Kind.TAG, (f"#{tag}" for tag in tags))
        match [part for part in before if part.kind is not Kind.KEYWORD]:
            case [] if self._subject and not before:  # on an indented line
                return chain(self._qualifiers(), self._verbs(), self.names())
            case []:
                return self.names()
            case [Part(Kind.NAME | Kind.STRING | Kind.VARIABLE)]:
                return self._verbs()
            case [*_, Part(Kind.VERB, _, "HAS")]:
                return self._attributes()
            case [*_, Part(Kind.VERB, _, verb)]:
                return chain(self._objects(verb), self.names())
            case [*_, Part(Kind.ATTRIBUTE) as attribute]:
                return self._values(attribute.term)
        return ()

    def names(self) -> Iterator[Suggestion]:
        for name in names(self._store, self._typed):
            if name != self._typed or self._is_used_elsewhere(name):
                yield Suggestion(name, Kind.NAME)

    def _qualifiers(self) -> Iterator[Suggestion]:
        return (Suggestion(w, Kind.KEYWORD) for w in sorted(QUALIFIER_WORDS) if self._fits(w))

    def _verbs(self) -> Iterator[Suggestion]:
        store = self._store
        yield from self._expected(Kind.VERB)
        declared = (term for _, c, _ in store.declarations() for term in (c.subject, c.payload))
        used = (verb for verb in in_use.starting(store, "verb", "") if verb != self._typed)
        verbs = chain(["IS", "HAS"], used, sorted({*filter(is_verb, declared), *KNOWN_VERBS}))
        for verb in filter(self._fits, map(store.vocabulary.preferred, verbs)):
            yield Suggestion(verb, Kind.VERB)

    def _attributes(self) -> Iterator[Suggestion]:
        yield from self._expected(Kind.ATTRIBUTE)
        for name in filter(self._fits, in_use.starting(self._store, "attribute", "")):
            if self._store.has(attribute=name, machinery=False):
                yield Suggestion(f"{name}:", Kind.ATTRIBUTE)

    def _expected(self, kind: Kind) -> Iterator[Suggestion]:
        """Suggest what the subject's types expect, and first what it still lacks."""
        if not self._subject:
            return
        store, entities = self._store, [self._subject]
        report = expects.check(store, entities)
        missing = {found.expectation for found in report.violations if not found.found}
        for shape in sorted(report.expectations, key=lambda shape: shape not in missing):
            is_wanted = shape.is_relation == (kind is Kind.VERB) and self._fits(shape.name)
            if is_wanted and expects.instances(store, shape.type, entities):
                text = shape.name if shape.is_relation else f"{shape.name}:"
                yield Suggestion(text, kind, _expecting(shape, is_missing=shape in missing))

    def _objects(self, verb: str) -> Iterator[Suggestion]:
        stored, is_inverse = self._store.vocabulary.resolve(verb)
        end: Column = "subject" if is_inverse else "object"
        found = in_use.common(self._store, end, self._typed, verb=stored, among="asserted")
        return self._others(Kind.NAME, found)

    def _values(self, attribute: str) -> Iterator[Suggestion]:
        store, typed = self._store, self._typed
        found = in_use.common(store, "value", typed, attribute=attribute, among="asserted")
        return self._others(Kind.STRING, found)

    def _others(self, kind: Kind, words: Iterable[str]) -> Iterator[Suggestion]:
        """Leave out the word that is typed already, which the line itself may have put in use."""
        return (Suggestion(word, kind) for word in words if word != self._typed)

    def _is_used_elsewhere(self, name: str) -> bool:
        return any(
            row.id != self._own for row in self._store.rows(naming=name, order=None, limit=2)
        )

    def _fits(self, word: str) -> bool:
        return self._typed.casefold() in word.casefold()


def names(store: Store, text: str) -> Iterator[str]:
    """Yield the entities that something is believed of: those that start so, then the rest."""

    def spelt() -> Iterator[str]:
        yield from islice(in_use.starting(store, "subject", text), 2 * MOST)
        yield from islice(in_use.starting(store, "object", text), 2 * MOST)
        yield from in_use.containing(store, "subject", text, 2 * MOST)
        yield from in_use.containing(store, "object", text, 2 * MOST)

    seen = set()
    for name in filter(is_entity, spelt()):
        if name not in seen and store.has(naming=name, among="believed", machinery=False):
            yield name
        seen.add(name)


def _expecting(shape: Expectation, *, is_missing: bool) -> str:
    unit = f" in {shape.unit}" if shape.unit else ""
    return f"{shape.type} EXPECTS {shape.name}{unit}{' (missing)' if is_missing else ''}"


def _start_of_word(line: str) -> int:
    """Find where the word that ends a line starts. A quote that is still open starts one."""
    opened = (line.rfind(quote) for quote in '"`' if line.count(quote) % 2)
    return next(opened, max(line.rfind(" "), line.rfind("\t")) + 1)


def _claim_so_far(found: list[Part]) -> list[Part]:
    """Drop the earlier premises of a rule."""
    ends = [n + 1 for n, part in enumerate(found) if part.text in (",", "=>")]
    return found[max(ends, default=0) :]


def _subject(found: list[Part]) -> str | None:
    first = next((part for part in found if part.kind is not Kind.KEYWORD), None)
    return first.term if first and first.kind in (Kind.NAME, Kind.STRING) else None


def _subject_above(view: View, line: int) -> str | None:
    """Find the subject of the claim that a line is indented under."""
    *above, own = view.text.lines(max(line - _LOOK_UP, 1), line) or [""]
    depth = len(own) - len(own.lstrip(" \t"))
    for text in reversed(above) if depth else ():
        found = parts(text)
        if found and found[0].kind not in (Kind.ID, Kind.COMMENT) and found[0].start < depth:
            if subject := _subject(found):
                return subject
            depth = found[0].start
    return None
