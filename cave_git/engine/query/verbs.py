"""Spells a pattern's verbs as their rows are stored, and matches a choice of verbs."""

import heapq
from collections.abc import Iterable, Iterator

from cave_git.engine.query.facts import SUBJECT, TARGET, Bound, Fact, Finder
from cave_git.errors import CaveError
from cave_git.language.query import WILDCARD, Pattern
from cave_git.language.vocabulary import Vocabulary


def as_stored(pattern: Pattern, vocabulary: Vocabulary) -> Pattern:
    resolved = {verb: vocabulary.resolve(verb) for verb in pattern.verbs}
    for written, (verb, swaps) in resolved.items():
        if swaps and pattern.attribute:
            message = f"{written} is an inverse, and has no attributes"
            raise CaveError(message, f"use {verb}", code="attribute-of-inverse")
    if pattern.either:
        return pattern._replace(either=tuple(dict.fromkeys(resolved.values())))
    return _spelt(pattern, *resolved[pattern.verb]) if resolved else pattern


def branches(pattern: Pattern) -> list[tuple[Pattern, bool]]:
    """Give a pattern for each verb of a choice, and whether its two ends have changed places."""
    single = pattern._replace(either=())
    return [(_spelt(single, *choice), choice[1]) for choice in pattern.either] or [(single, False)]


def either(find: Finder) -> Finder:
    """Make a Finder for `(A|B)`. The facts of an inverse verb come turned around."""

    def backward(pattern: Pattern, bound: Bound) -> Iterator[Fact]:
        turned = {SUBJECT + TARGET - field: texts for field, texts in bound.items()}
        for id, conf, subject, verb, target in find(pattern, turned):
            yield id, conf, target, verb, subject

    def find_either(pattern: Pattern, bound: Bound) -> Iterable[Fact]:
        found = ((backward if swaps else find)(one, bound) for one, swaps in branches(pattern))
        return heapq.merge(*found)

    return find_either


def _spelt(pattern: Pattern, verb: str, swaps: bool) -> Pattern:
    if not swaps:
        return pattern._replace(verb=verb)
    return pattern._replace(subject=pattern.target or WILDCARD, verb=verb, target=pattern.subject)
