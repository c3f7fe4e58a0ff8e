"""Finds the rows that fit one pattern and its filters (§12.1, §12.2), through an index."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from cave_git.engine.query.facts import SUBJECT, TARGET, Bound, Fact, Names, quantity
from cave_git.language import ids
from cave_git.language.claim import Claim
from cave_git.language.periods import Period
from cave_git.language.query import Filter, Pattern, is_term
from cave_git.language.values import is_scalar, parse_value
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, listed

COLUMNS = "c.id, c.conf, c.subject, c.verb, coalesce(c.object, c.value_text)"

_Condition: TypeAlias = tuple[object, ...]  # SQL, then its parameters


class Matcher:
    """A Finder over a store. It sees what is believed, unless `among` is another condition."""

    def __init__(self, store: Store, names: Names, among: str | None = None) -> None:
        self._store = store
        self._names = names
        self._among = among

    def __call__(self, pattern: Pattern, bound: Bound, columns: str = COLUMNS) -> Iterable[Fact]:
        """In id order."""
        store = self._store
        conditions = [*self._conditions(pattern, bound), *map(_filter_condition, pattern.filters)]
        by_confidence = any(filter.field == "conf" for filter in pattern.filters)
        conditions.append((self._among or (store.current if by_confidence else store.believed)(),))
        where = " AND ".join(f"({condition[0]})" for condition in conditions)
        parameters = [value for condition in conditions for value in condition[1:]]
        return store.select(columns, where, parameters, "ORDER BY +c.id")

    def _conditions(self, pattern: Pattern, bound: Bound) -> Iterator[_Condition]:
        """The most selective column comes first. A `+` keeps SQLite off the later ones' indexes."""
        subject, verb, _, negated, attribute, target, contexts, tags, _, metrics = pattern
        plus = ""
        if (subjects := self._names.wanted(subject, bound.get(SUBJECT))) is not None:
            yield f"c.subject {IN_LIST}", listed(subjects)
            plus = "+"
        if attribute:
            yield f"{plus}c.attribute = ?", attribute
            plus = "+"
            if target and is_term(target):
                yield _value_condition(target)
        elif target:
            if not is_term(target):
                is_metric = " OR (+c.attribute IS NULL AND c.value_text IS NOT NULL)" * metrics
                yield ("+c.object IS NOT NULL" + is_metric,)
            targets = self._names.wanted(target, bound.get(TARGET))
            if targets and any(map(is_scalar, targets)):
                yield f"coalesce(c.object, c.value_text) {IN_LIST}", listed(targets)
            elif targets is not None:
                yield f"{plus}c.object {IN_LIST}", listed(targets)
                plus = "+"
        if is_term(verb):
            yield f"{plus}c.verb = ?", verb
            plus = "+"
        for context in contexts:
            yield _marked("cave_context", "context = ?", leads=not plus), context
            plus = "+"
        for key, text in tags:
            yield _marked("cave_tag", "key = ? AND value IS ?", leads=not plus), key, text
        yield "c.negated = ?", negated


def fits(pattern: Pattern, claim: Claim, names: Names) -> bool:
    """What `Matcher` asks of a row, for a claim that is not stored yet. Filters aside."""
    subject, target = pattern.subject, pattern.target
    if not may_fit(pattern, claim):
        return False
    if is_term(subject) and names.entity(subject) != names.entity(claim.subject):
        return False
    if target is None:
        return True
    if pattern.attribute:
        return not is_term(target) or quantity(target) == quantity(claim.value or "")
    if not is_term(target):
        return bool(claim.object or (pattern.metrics and claim.value and not claim.attribute))
    if claim.object is None:
        return is_scalar(target) and target == claim.value
    return names.entity(target) == names.entity(claim.object)


def may_fit(pattern: Pattern, claim: Claim) -> bool:
    """Whether the claim would fit, given the right subject and target."""
    return (
        (pattern.verb == claim.verb or not is_term(pattern.verb))
        and pattern.negated == claim.negated
        and pattern.attribute in (None, claim.attribute)
        and all(context in claim.contexts for context in pattern.contexts)
        and all(tag in claim.tags for tag in pattern.tags)
    )


def _marked(table: str, condition: str, *, leads: bool = False) -> str:
    if leads:
        return f"c.id IN (SELECT claim_id FROM {table} WHERE {condition})"
    return f"EXISTS (SELECT 1 FROM {table} WHERE claim_id = c.id AND {condition})"


def _value_condition(text: str) -> _Condition:
    value = parse_value(text)
    if value.kind != "number":
        return "c.value_text = ?", text
    number = "c.value_num = ? AND c.value_unit IS ? AND c.value_approx = ?"
    return number, value.num, value.unit, value.approx


def _filter_condition(filter: Filter) -> _Condition:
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
        return _marked("cave_context", "context = ?"), value
    key, colon, text = value.partition(":")
    if colon:
        return _marked("cave_tag", "key = ? AND value = ?"), key, text
    return _marked("cave_tag", "key = ?"), key
