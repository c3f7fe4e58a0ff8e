"""Answers a CAVE-Q pattern and its filters (§12.1, §12.2)."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.language import ids
from cave_git.language.periods import Period
from cave_git.language.query import WILDCARD, Filter, Pattern, Query, variable
from cave_git.language.values import is_scalar, parse_value
from cave_git.store.store import Store
from cave_git.text.graph import Row

_HAS_CONTEXT = "EXISTS (SELECT 1 FROM cave_context WHERE claim_id = c.id AND context = ?)"
_HAS_TAG = "EXISTS (SELECT 1 FROM cave_tag WHERE claim_id = c.id AND key = ? {})"


class Match(NamedTuple):
    bindings: dict[str, str]
    row: Row | None  # a transitive match has none


class Page(NamedTuple):
    matches: list[Match]
    more: bool
    snapshot: str | None


def query(store: Store, query: Query, *, history: bool = False, limit: int | None = None) -> Page:
    """Match current beliefs, or with `history` every row."""
    pattern = _as_stored(store, query.pattern)
    if pattern.transitive:
        if query.filters or any(pattern[3:5]) or pattern.contexts or pattern.tags:
            raise CaveError(f"{query.pattern.verb}+ joins names, not rows", "leave out the rest")
        found = _paths(store, pattern)
    else:
        found = _matches(store, pattern, query.filters, history=history)
    matches = list(islice(found, limit))
    return Page(matches, next(found, None) is not None, store.newest())


def _as_stored(store: Store, pattern: Pattern) -> Pattern:
    verb, swaps = store.vocabulary.resolve(pattern.verb)
    if not swaps:
        return pattern._replace(verb=verb)
    if pattern.attribute:
        raise CaveError(f"{pattern.verb} is an inverse, and has no attributes", f"use {verb}")
    return pattern._replace(subject=pattern.target or WILDCARD, verb=verb, target=pattern.subject)


def _is_term(slot: str | None) -> bool:
    return slot is not None and slot != WILDCARD and variable(slot) is None


def _bind(*slots: tuple[str | None, str | None]) -> dict[str, str] | None:
    """The variables among (slot, text) pairs, unless one would need two texts."""
    bindings: dict[str, str] = {}
    for slot, text in slots:
        if (name := variable(slot)) and text and bindings.setdefault(name, text) != text:
            return None
    return bindings


def _matches(
    store: Store, pattern: Pattern, filters: tuple[Filter, ...], *, history: bool
) -> Iterator[Match]:
    conditions = [*_pattern_conditions(pattern), *map(_filter_condition, filters)]
    if not history:
        by_confidence = any(filter.field == "conf" for filter in filters)
        conditions.append((store.current() if by_confidence else store.believed(),))
    where = " AND ".join(f"({condition[0]})" for condition in conditions)
    for row in store.rows(where, [value for condition in conditions for value in condition[1:]]):
        claim = row.claim
        bindings = _bind(
            (pattern.subject, claim.subject),
            (pattern.verb, claim.verb),
            (pattern.target, claim.value if pattern.attribute else claim.object),
        )
        if bindings is not None:
            yield Match(bindings, row)


def _pattern_conditions(pattern: Pattern) -> Iterator[tuple[object, ...]]:
    """SQL, each followed by its parameters. A `+` keeps SQLite off a less selective index."""
    subject, verb, _, negated, attribute, target, contexts, tags = pattern
    yield "c.negated = ?", negated
    if _is_term(subject):
        yield "c.subject = ?", subject
    if attribute:
        yield f"{'+' * _is_term(subject)}c.attribute = ?", attribute
        if target and _is_term(target):
            value = parse_value(target)
            if value.kind == "number":
                number = "c.value_num = ? AND c.value_unit IS ? AND c.value_approx = ?"
                yield number, value.num, value.unit, value.approx
            else:
                yield "c.value_text = ?", target
    elif target and not _is_term(target):
        yield ("+c.object IS NOT NULL",)
    elif target and is_scalar(target):
        yield "c.object = ? OR (+c.object IS NULL AND c.value_text = ?)", target, target
    elif target:
        yield f"{'+' * _is_term(subject)}c.object = ?", target
    if _is_term(verb):
        narrowed = _is_term(subject) or attribute or (target and _is_term(target))
        yield f"{'+' * bool(narrowed)}c.verb = ?", verb
    for context in contexts:
        yield _HAS_CONTEXT, context
    for key, text in tags:
        yield _HAS_TAG.format("AND value IS ?"), key, text


def _filter_condition(filter: Filter) -> tuple[object, ...]:
    field, operator, value, unit = filter
    if isinstance(value, Period):
        start, end = map(ids.floor, value)
        if operator in ("=", "!="):
            return f"(c.tx >= ? AND c.tx < ?) {operator} 1", start, end
        comparison = ">=" if operator[0] == ">" else "<"
        return f"c.tx {comparison} ?", end if operator in (">", "<=") else start
    if isinstance(value, float):
        if field == "conf":
            return f"+c.conf {operator} ?", value
        return f"c.value_num {operator} ? AND (? IS NULL OR c.value_unit = ?)", value, unit, unit
    if field == "context":
        return _HAS_CONTEXT, value
    key, colon, text = value.partition(":")
    return (_HAS_TAG.format("AND value = ?"), key, text) if colon else (_HAS_TAG.format(""), key)


def _paths(store: Store, pattern: Pattern) -> Iterator[Match]:
    """Pairs joined by one or more hops. A search from each start visits each name once."""
    following = defaultdict(set)
    where = f"c.verb = ? AND +c.object IS NOT NULL AND {store.asserted()}"
    for start, end in store.select("c.subject, c.object", where, [pattern.verb]):
        following[start].add(end)
    for start in [pattern.subject] if _is_term(pattern.subject) else sorted(following):
        reached: set[str] = set()
        frontier = {start}
        while frontier:
            frontier = {end for name in frontier for end in following.get(name, ())} - reached
            reached |= frontier
        for end in sorted(reached & {pattern.target} if _is_term(pattern.target) else reached):
            bindings = _bind((pattern.subject, start), (pattern.target, end))
            if bindings is not None:
                yield Match(bindings, None)
