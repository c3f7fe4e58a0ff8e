"""Parses CAVE-Q: patterns, the WHERE lines that filter them, and constraints on variables."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from cave_git.errors import CaveError, InputError
from cave_git.language import periods, query_syntax
from cave_git.language.claim import Tag, parse_tag
from cave_git.language.lexical import LITERAL, as_term, is_literal, split_comment
from cave_git.language.query_syntax import PATTERN_HINT, Words
from cave_git.language.values import is_scalar, parse_percent, parse_value, plain

WILDCARD = "_"

COMMA = r",(?=[ \t?]|$)"  # a comma between two parts, unlike the one in 1,000


class Filter(NamedTuple):
    field: str
    operator: str
    value: str | float | periods.Period


class Pattern(NamedTuple):
    """A slot holds a term, `?name` or `_`. With an attribute, `target` stands for its value."""

    subject: str
    verb: str
    transitive: bool = False
    negated: bool = False
    attribute: str | None = None
    target: str | None = None
    contexts: tuple[str, ...] = ()
    tags: tuple[Tag, ...] = ()
    filters: tuple[Filter, ...] = ()
    metrics: bool = False  # whether a variable in the place of an object may be a number or date

    @property
    def slots(self) -> tuple[str | None, ...]:
        return self.subject, self.verb, self.target

    def given(self, values: Mapping[str, str]) -> "Pattern":
        """With these variables replaced by their values."""
        subject, verb, target = (filled(slot or "", values) for slot in self.slots)
        return self._replace(subject=as_subject(subject), verb=verb, target=target or None)


class Constraint(NamedTuple):
    left: str
    operator: str
    right: str

    @property
    def slots(self) -> tuple[str | None, ...]:
        return self.left, self.right

    def given(self, values: Mapping[str, str]) -> "Constraint":
        return Constraint(filled(self.left, values), self.operator, filled(self.right, values))


Premise: TypeAlias = Pattern | Constraint


class Query(NamedTuple):
    premises: tuple[Premise, ...]

    @property
    def variables(self) -> list[str]:
        return variables(slot for premise in self.premises for slot in premise.slots)


class Piece(NamedTuple):
    """Part of a line, trimmed, and the column at which it starts."""

    text: str
    column: int


def variable(slot: str | None) -> str | None:
    return slot[1:] if slot and len(slot) > 1 and slot[0] == "?" else None


def variables(slots: Iterable[str | None]) -> list[str]:
    """The names among these slots, in order of first use."""
    return list(dict.fromkeys(filter(None, map(variable, slots))))


def is_term(slot: str | None) -> bool:
    return slot is not None and slot != WILDCARD and variable(slot) is None


def filled(slot: str, values: Mapping[str, str]) -> str:
    return values.get(variable(slot) or "", slot)


def as_subject(value: str) -> str:
    """Spell a value as a subject. `30 ms` is quoted, since `30-ms` is a name that nobody gave."""
    return f'"{value}"' if is_scalar(value) and as_term(value) != value else as_term(value)


def split(piece: Piece, separator: str) -> list[Piece]:
    """The parts between the matches of a regular expression that lie outside literals."""
    text = piece.text
    cuts = [cut.span() for cut in re.finditer(f"{LITERAL}|({separator})", text) if cut[1]]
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


def parse_query(text: str) -> Query:
    """Read lines of comma-separated premises. A WHERE line filters the patterns above it."""
    premises: list[Premise] = []
    above = 0
    for number, line in enumerate(text.split("\n"), 1):
        body = split_comment(line)[0].rstrip(" \t\r,")
        pieces = split(Piece(body, 1), COMMA) if body else []
        try:
            if pieces and body.split(None, 1)[:1] in (["WHERE"], ["where"]) and premises:
                filter = _filter(query_syntax.words("filter", body))
                premises[above:] = [_filtered(premise, filter) for premise in premises[above:]]
                if not any(isinstance(premise, Pattern) for premise in premises[above:]):
                    message, hint = "the line above has no pattern to filter", "move this one up"
                    raise CaveError(message, hint, code="nothing-to-filter")
            elif pieces:
                above = len(premises)
                premises += parse_premises(pieces, Query(tuple(premises)).variables)
        except CaveError as error:
            column = error.column or pieces[0].column
            raise InputError([error.problem().at("query", number, body, column)]) from None
    if not premises:
        raise CaveError("the query is empty", PATTERN_HINT, code="empty-query")
    return Query(tuple(premises))


def parse_premises(pieces: Iterable[Piece], known: Sequence[str] = ()) -> Iterator[Premise]:
    """A constraint may test the `known` variables, and those of the patterns before it."""
    bound = set(known)
    for piece in pieces:
        if not piece.text:
            message = f"something is missing at column {piece.column}"
            hint = "remove the stray comma"
            raise CaveError(message, hint, code="stray-comma", column=piece.column)
        words = query_syntax.words("premise", *piece)
        with within(piece):
            premise = _pattern(words) if words[1][0] == "VERB" else _constraint(words, bound)
        bound.update(variables(premise.slots))
        yield premise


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
    pattern = Pattern(
        subject,
        verb.removesuffix("+"),
        verb.endswith("+"),
        bool(each("NOT")),
        attribute,
        _target(attribute, each("SLOT")),
        tuple(word[1:] for word in each("CONTEXT")),
        tuple(parse_tag(word[1:]) for word in each("TAG")),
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
        raise CaveError(f"{target} is more than one term", hint, code="too-many-terms")
    if ":?" in target and not attribute and not is_literal(target):
        message, hint = f"no space follows the colon in {target}", "write name: ?value"
        raise CaveError(message, hint, code="no-space-after-colon")
    return target or None


def _constraint(words: Words, bound: set[str]) -> Constraint:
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


def _filtered(premise: Premise, filter: Filter) -> Premise:
    if isinstance(premise, Constraint):
        return premise
    if premise.transitive:
        message = f"{premise.verb}+ joins names, not rows, so there is nothing to filter"
        hint = "give the pattern to filter a line of its own"
        raise CaveError(message, hint, code="nothing-to-filter")
    return premise._replace(filters=(*premise.filters, filter))


def _filter(words: Words) -> Filter:
    field, operator, *rest = (word for _, word in words)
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
