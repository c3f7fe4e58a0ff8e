"""CAVE-Q patterns and filters (§12.1, §12.2), from the parse of query.lark."""

from functools import cache
from typing import Any, NamedTuple

from lark import Lark, UnexpectedInput

from cave_git.errors import CaveError, InputError, Problem
from cave_git.language import periods
from cave_git.language.claim import Tag, parse_tag
from cave_git.language.lexical import split_comment
from cave_git.language.values import parse_percent, parse_value

WILDCARD = "_"

_HINTS = {
    "pattern": "write subject VERB object, with ?name or _ for what you do not know",
    "filter": "write WHERE field op value; the fields are conf, tag, context, value and tx",
}


class Pattern(NamedTuple):
    """Slots hold a term, `?name` or `_`. With an attribute, `target` stands for its value."""

    subject: str
    verb: str
    transitive: bool = False
    negated: bool = False
    attribute: str | None = None
    target: str | None = None
    contexts: tuple[str, ...] = ()
    tags: tuple[Tag, ...] = ()


class Filter(NamedTuple):
    field: str
    operator: str
    value: str | float | periods.Period
    unit: str | None = None


class Query(NamedTuple):
    pattern: Pattern
    filters: tuple[Filter, ...] = ()


def variable(slot: str | None) -> str | None:
    return slot[1:] if slot and len(slot) > 1 and slot[0] == "?" else None


@cache
def _parser() -> Lark:
    return Lark.open("query.lark", rel_to=__file__, parser="lalr", start=list(_HINTS))


def parse_query(text: str) -> Query:
    bodies = (split_comment(line)[0].strip() for line in text.split("\n"))
    lines = [(number, body) for number, body in enumerate(bodies, 1) if body]
    if not lines:
        raise CaveError("the query is empty", _HINTS["pattern"])
    parts: list[Any] = []
    for number, body in lines:
        start = "filter" if parts else "pattern"
        try:
            children = _parser().parse(body, start=start).children
            parts.append(_filter(children) if parts else _pattern(children))
        except UnexpectedInput as error:
            problem = Problem(f"cannot read this at column {error.column}", _HINTS[start])
            raise InputError([problem.at("query", number, body)]) from None
        except CaveError as error:
            problem = Problem(error.message, error.hint)
            raise InputError([problem.at("query", number, body)]) from None
    return Query(parts[0], tuple(parts[1:]))


def _pattern(children: list[Any]) -> Pattern:
    subject, verb, negation, attribute, *rest = children
    slots = [str(token) for token in rest if token.type == "SLOT"]
    target = " ".join(slots) or None
    if attribute and target is None:
        raise CaveError(f"{attribute} has no value", f"write {attribute} ?value")
    if target and len(slots) > 1 and not (attribute and parse_value(target).kind == "number"):
        raise CaveError(f"{target} is more than one term", _HINTS["pattern"])
    return Pattern(
        str(subject),
        verb.removesuffix("+"),
        verb.endswith("+"),
        negation is not None,
        attribute and attribute[:-1],
        target,
        tuple(token[1:] for token in rest if token.type == "CONTEXT"),
        tuple(parse_tag(token[1:]) for token in rest if token.type == "TAG"),
    )


def _filter(children: list[Any]) -> Filter:
    field, operator, *words = map(str, children)
    text = " ".join(words)
    if field in ("tag", "context"):
        if operator != "=" or len(words) > 1:
            raise CaveError(f"{field} takes = and one name", f"write WHERE {field} = name")
        return Filter(field, operator, text)
    if field == "tx":
        period = periods.moment(text)
        if period is None:
            raise CaveError(f"{text} is not a time", "write 2026-01-15 or 2026-01-15T10:30:00Z")
        return Filter(field, operator, period)
    value = parse_value(text)
    if value.num is None or (field == "conf" and value.unit not in (None, "%")):
        raise CaveError(f"{field} takes a number, not {text}", "write it like 0.7, 70% or 5 kg")
    if field == "conf":
        return Filter(field, operator, parse_percent(repr(value.num)) if value.unit else value.num)
    return Filter(field, operator, value.num, value.unit)
