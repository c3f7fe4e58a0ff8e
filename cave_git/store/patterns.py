"""Finds the rows that fit one CAVE-Q pattern and its filters, through an index."""

from collections.abc import Iterable
from typing import Any

from cave_git.errors import CaveError
from cave_git.language import ids
from cave_git.language.periods import Period
from cave_git.language.query import Filter, Pattern, is_term
from cave_git.language.values import is_scalar, parse_value
from cave_git.store.filters import Among, Condition, Where, has_entry
from cave_git.store.store import Column, Store
from cave_git.store.tables import IN_LIST, listed

MAX_TESTS = 2_000  # of one pattern, which keeps a statement within the limits of any SQLite


def fitting(
    store: Store,
    pattern: Pattern,
    subjects: set[str] | None,
    targets: set[str] | None,
    columns: Iterable[Column],
    among: Among,
) -> Iterable[tuple[Any, ...]]:
    """These columns of the rows that fit, oldest first. The two ends may take the names given.

    Values are only narrowed down here: the caller compares them exactly.
    """
    _, verb, _, negated, attribute, target, contexts, tags, filters, metrics = pattern
    if len(contexts) + len(tags) + len(filters) > MAX_TESTS:
        message = f"a pattern has more than {MAX_TESTS:,} contexts, tags and filters"
        raise CaveError(message, "ask for fewer at a time", code="pattern-too-large")
    where = Where(subject=subjects, attribute=attribute, verb=verb if is_term(verb) else None)
    more: list[Condition] = []
    if attribute and target and is_term(target):
        more.append(_has_value(target, plus="" if subjects is None else "+"))
    elif target and not attribute:
        if not is_term(target):
            is_metric = "+c.attribute IS NULL AND +c.value_text IS NOT NULL" if metrics else "0"
            more.append((f"+c.object IS NOT NULL OR {is_metric}",))
        if targets and any(map(is_scalar, targets)):
            more.append((f"coalesce(c.object, c.value_text) {IN_LIST}", listed(targets)))
        else:
            where["object"] = targets
    where["context"] = contexts[0] if contexts else None
    more += [(has_entry("cave_context", "context = ?"), context) for context in contexts[1:]]
    leads = all(wanted is None for wanted in where.values())
    more += [(has_entry("cave_tag", "key = ? AND value IS ?", leads=leads), *tag) for tag in tags]
    more += map(_passes, filters)
    where |= Where(negated=negated, among=among)
    return store.sql(store.select_list(columns), where, *more, tail=("ORDER BY +c.id",))


def _has_value(text: str, plus: str) -> Condition:
    value = parse_value(text)
    if value.kind != "number":
        return f"{plus}c.value_text = ?", text
    number = "c.value_num = ? AND c.value_unit IS ? AND c.value_approx = ?"
    return number, value.num, value.unit, value.approx


def _asks_for_numbers(filter: Filter) -> bool:
    """Text differs from every number, and is not what `value != 5` is asking about."""
    return filter.operator == "!=" and parse_value(str(filter.value)).kind == "number"


def _passes(filter: Filter) -> Condition:
    field, operator, value = filter
    if isinstance(value, Period):
        start, end = map(ids.floor, value)
        if operator in ("=", "!="):
            return f"(c.tx >= ? AND c.tx < ?) {operator} 1", start, end
        comparison = ">=" if operator[0] == ">" else "<"
        return f"c.tx {comparison} ?", end if operator in (">", "<=") else start
    if isinstance(value, float):
        return f"+c.conf {operator} ?", value
    if field == "value":
        return ("+c.value_num IS NOT NULL" if _asks_for_numbers(filter) else "+c.value_text > ''",)
    if field == "context":
        return has_entry("cave_context", "context = ?"), value
    key, colon, text = value.partition(":")
    if colon:
        return has_entry("cave_tag", "key = ? AND value = ?"), key, text
    return has_entry("cave_tag", "key = ?"), key
