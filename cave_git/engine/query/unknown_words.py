"""Explains an empty answer by the words of the query that no row has."""

from collections.abc import Iterator
from difflib import get_close_matches

from cave_git.errors import Problem, note
from cave_git.language.lexical import is_literal
from cave_git.language.query import Pattern, Query, is_term, premises_in
from cave_git.language.values import is_scalar
from cave_git.store import patterns
from cave_git.store.store import Store

_MOST = 5


def notes(store: Store, query: Query) -> list[Problem]:
    """Name each verb, attribute and name that occurs nowhere, with the nearest that does."""
    found = []
    for kind, word in list(dict.fromkeys(_unknown(store, query)))[:_MOST]:
        hint = nearest(store, kind, word)
        found.append(note(f"no claim has the {kind} {word}", hint, code=f"unknown-{kind}"))
    return found


def nearest(store: Store, kind: patterns.WordKind, word: str) -> str | None:
    """A hint at the stored word that is most like an unknown one, if any is."""
    known = {text.casefold(): text for text in sorted(patterns.words_like(store, kind, word))}
    close = get_close_matches(word.casefold(), known, 1, cutoff=0.7)
    close = close or [text for text in known if text.endswith(f"/{word.casefold()}")]
    return f"did you mean {known[close[0]]}?" if close else None


def _unknown(store: Store, query: Query) -> Iterator[tuple[patterns.WordKind, str]]:
    for pattern in premises_in(query.premises):
        if not isinstance(pattern, Pattern):
            continue
        for verb in pattern.verbs:
            if not store.has(verb=store.vocabulary.resolve(verb)[0]):
                yield "verb", verb
        if pattern.attribute and not store.has(attribute=pattern.attribute):
            yield "attribute", pattern.attribute
        for end in filter(None, (pattern.subject, pattern.target)):
            is_name = is_term(end) and not is_literal(end) and not is_scalar(end)
            if is_name and not store.has(naming=end):
                yield "name", end
