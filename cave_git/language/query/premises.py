"""Reads one pattern, one constraint or one WHERE line."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.language import periods, query_syntax
from cave_git.language.claim import parse_tag
from cave_git.language.lexical import LITERAL, is_literal
from cave_git.language.query.model import (
    Constraint,
    Filter,
    Pattern,
    Premise,
    variable,
    variables,
)
from cave_git.language.query_syntax import Words
from cave_git.language.values import parse_percent, parse_value, plain

COMMA = r",(?=[ \t?]|$)"  # a comma between two parts, unlike the one in 1,000

_MISSPELT_KEYWORD = re.compile(r"(?:unless|optional|not|NOT) \?\S+ [A-Z]\S* \S+: \S")
_QUERY_ONLY = re.compile(
    r"(?:UNLESS|OPTIONAL)(?=[ \t]*\(|[ \t]+[^A-Z \t]\S*[ \t]+\S+[ \t])"
    r"|\?\S+[ \t]+(?:NOT[ \t]+MATCHES|NOT[ \t]+IN|IN(?=[ \t]+\([^)]*$))[ \t]"
)


class Piece(NamedTuple):
    """Part of a line, trimmed, and the column at which it starts."""

    text: str
    column: int


def split(piece: Piece, separator: str, skip: str = LITERAL) -> list[Piece]:
    """Cut at the matches of a regular expression that lie outside literals and outside `skip`."""
    text = piece.text
    cuts = [cut.span() for cut in re.finditer(f"{LITERAL}|{skip}|({separator})", text) if cut[1]]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    parts = ((text[start:end].lstrip(" \t"), end) for start, end in zip(starts, ends, strict=True))
    return [Piece(part.rstrip(" \t"), piece.column + end - len(part)) for part, end in parts]


@contextmanager
def within(piece: Piece) -> Iterator[None]:
    """Add the piece's position to an error, whose column counts from the start of the piece."""
    try:
        yield
    except CaveError as error:
        message = f"{error.message}, in the part at column {piece.column}"
        column = piece.column + max(error.column - 1, 0)
        raise CaveError(message, error.hint, code=error.code, column=column) from None


def parse_premises(pieces: Iterable[Piece], known: Sequence[str] = ()) -> Iterator[Premise]:
    """Read the left side of a rule, in the forms that every CAVE tool can run.

    A constraint may test the `known` variables, and those of the patterns before it.
    """
    bound = set(known)
    for piece in pieces:
        premise = None if _QUERY_ONLY.match(piece.text) else parse_premise(piece, bound)
        if premise is None or (isinstance(premise, Pattern) and _is_extended(premise)):
            message = "UNLESS, OPTIONAL, IN, MATCHES, VERB* and (A|B) are for queries only"
            hint = "other CAVE tools could not run this; ask it as a query or an invariant"
            raise CaveError(message, hint, code="query-only", column=piece.column)
        bound.update(variables(premise.slots))
        yield premise


def parse_premise(piece: Piece, bound: Collection[str]) -> Premise:
    if not piece.text:
        message = f"something is missing at column {piece.column}"
        raise CaveError(message, "remove the stray comma", code="stray-comma", column=piece.column)
    words = query_syntax.words("premise", *piece)
    with within(piece):
        if _MISSPELT_KEYWORD.match(piece.text):
            hint = "write UNLESS or OPTIONAL, in capitals, before the pattern"
            raise CaveError(f"{words[0][1]} cannot start a pattern", hint, code="query-syntax")
        return _pattern(words) if words[1][0] == "VERB" else _constraint(words, bound)


def _is_extended(pattern: Pattern) -> bool:
    return pattern.reflexive or bool(pattern.either)


def _pattern(words: Words) -> Pattern:
    (_, subject), (_, verb), *rest = words

    def each(kind: str) -> list[str]:
        return [word for name, word in rest if name == kind]

    attribute = next((word[:-1] for word in each("ATTRIBUTE")), None)
    if variable(attribute):
        hint = f"{subject} {verb} finds them all"
        raise CaveError("a variable cannot name an attribute", hint, code="variable-attribute")
    if variable(verb) and verb.endswith("+"):
        hint = "name the verb, as in NEEDS+"
        raise CaveError(f"{verb} follows no one verb", hint, code="variable-path")
    bare = verb if variable(verb) else verb.rstrip("+*")
    either = re.findall(r"[A-Z-]+", bare) if bare.startswith("(") else []
    pattern = Pattern(
        subject,
        f"({'|'.join(either)})" if either else bare,
        bare != verb,
        bool(each("NOT")),
        attribute,
        _target(attribute, each("SLOT")),
        tuple(word[1:] for word in each("CONTEXT")),
        tuple(parse_tag(word[1:]) for word in each("TAG")),
        reflexive=verb == f"{bare}*",
        either=tuple((name, False) for name in dict.fromkeys(either)),
    )
    if pattern.transitive and any(name != "SLOT" for name, _ in rest):
        hint = "leave out NOT, attributes, contexts and tags"
        raise CaveError(f"{verb} joins names, not rows", hint, code="path-with-details")
    return pattern


def _target(attribute: str | None, slots: list[str]) -> str | None:
    target = " ".join(slots)
    if attribute and not slots:
        raise CaveError(f"{attribute}: has no value", f"write {attribute}: ?value", code="no-value")
    if "@" in slots:
        hint = "in a query, add a line: WHERE conf >= 70%"
        raise CaveError("a pattern has no confidence", hint, code="confidence-in-pattern")
    if len(slots) > 1 and not (attribute and parse_value(target).kind == "number"):
        hint = "quote a phrase, end an attribute with a colon, and put a comma between patterns"
        if "WHERE" in slots:
            hint = "give WHERE a line, or an argument, of its own"
        elif {"SELECT", "ORDER", "LIMIT"} & {*slots}:
            hint = query_syntax.SELECTION_HINT
        raise CaveError(f"{target} is more than one term", hint, code="too-many-terms")
    if ":?" in target and not attribute and not is_literal(target):
        message, hint = f"no space follows the colon in {target}", "write name: ?value"
        raise CaveError(message, hint, code="no-space-after-colon")
    return target or None


def _constraint(words: Words, bound: Collection[str]) -> Constraint:
    left, operator, *right = (word for _, word in words)
    if not variable(left):
        hint = "write a constraint like ?n >= 5"
        raise CaveError(f"{left} is not a variable", hint, code="not-a-variable")
    if len(right) > 1 and any(word[0] == "?" or is_literal(word) for word in right):
        hint = "put a comma between parts"
        raise CaveError(f"{' '.join(right)} is more than one value", hint, code="too-many-terms")
    for name in variables([left, *right]):
        if name not in bound:
            hint = "put the constraint after one"
            raise CaveError(f"no pattern before it binds ?{name}", hint, code="unbound-variable")
    return Constraint(left, operator, " ".join(right))


def parse_filter(line: str) -> Filter:
    field, operator, *rest = (word for _, word in query_syntax.words("filter", line))
    text = " ".join(rest)
    if field in ("tag", "context"):
        if operator != "=" or len(rest) > 1:
            hint = f"write WHERE {field} = name"
            raise CaveError(f"{field} takes = and one name", hint, code="bad-filter")
        return Filter(field, operator, text)
    if field == "tx":
        period = periods.moment(text)
        if period is None:
            hint = "write 2026-01-15 or 2026-01-15T10:30:00Z"
            raise CaveError(f"{text} is not a time", hint, code="not-a-time")
        return Filter(field, operator, period)
    value = parse_value(text)
    if field == "value" and (value.num is not None or periods.moment(text)):
        return Filter(field, operator, text)
    if value.num is None or value.unit not in (None, "%"):
        hint = "write it like 0.7, 70% or 5 kg"
        raise CaveError(f"{field} takes a number, not {text}", hint, code="not-a-number")
    conf = parse_percent(plain(value.num)) if value.unit else value.num
    if conf > 1:
        hint = "write it like 0.7 or 70%"
        raise CaveError(f"no confidence is as high as {text}", hint, code="bad-confidence")
    return Filter(field, operator, conf)
