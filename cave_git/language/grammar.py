"""Turns the parse of claim.lark into a claim, by deciding its payload and reading its metadata."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Tree

from cave_git.errors import CaveError, Problem, repaired, warning
from cave_git.language.claim import Claim, Tag, parse_tag, sorted_contexts, sorted_tags
from cave_git.language.lexical import Word, as_term, is_literal
from cave_git.language.values import is_scalar, parse_percent, parse_value
from cave_git.language.verbs import COMPARISON_VERBS

Form = Literal["claim", "comparison", "condition"]

_SIGMA = re.compile(r"\(([0-9]+(?:\.[0-9]+)?)σ\)")


@cache
def _parser() -> Lark:
    forms = ["claim", "comparison", "condition"]
    return Lark.open("claim.lark", rel_to=__file__, parser="lalr", start=forms)


def parse(form: Form, words: list[Word], problems: list[Problem]) -> Claim:
    """Read words whose first two fit `form`, and add to `problems`. Raises if there is no claim."""
    tree = _parser().parse(" ".join(words), start=form)
    for token, word in zip(_tokens(tree), words, strict=False):
        token.column = word.column  # as in the line, where the spacing may differ
    children: list[Any] = tree.children
    subject, *middle, metadata = children
    claim = Claim(as_term(str(subject)), "EXISTS")
    if form == "claim":
        verb, negation, payload = middle
        claim = claim._replace(verb=str(verb), negated=negation is not None)
        claim = _with_payload(claim, verb, payload, problems)
    elif form == "comparison":
        sign, terms = middle
        claim = _with_target(claim._replace(verb=COMPARISON_VERBS[sign]), sign, _tokens(terms))
    return _Metadata(claim, problems).read(metadata)


def _tokens(tree: Tree[Any]) -> list[Token]:
    return list(tree.scan_values(lambda leaf: leaf is not None))


def _column(item: Token | Tree[Any]) -> int:
    return (item if isinstance(item, Token) else _tokens(item)[0]).column or 0


def _with_payload(claim: Claim, verb: Token, payload: Tree[Any], problems: list[Problem]) -> Claim:
    terms = _tokens(payload)
    if payload.data == "attribute":
        label, *value = terms
        if not value:
            hint = "write one after the colon, in quotes if it starts with @ or #"
            raise CaveError(f"{label} has no value", hint, code="no-value", column=_column(label))
        return claim._replace(attribute=label[:-1], value=_one_piece(value))
    if not terms and claim.verb == "EXISTS":
        return claim
    if terms and not any(map(is_literal, terms)):
        first, rest, column = str(terms[0]), " ".join(terms[1:]), _column(payload)
        name, _, glued = first.partition(":")
        if name and glued:
            claim = claim._replace(attribute=name, value=f"{glued} {rest}".rstrip(" "))
            message = f"a colon inside {first}"
            hint = f'write {claim.payload} for an attribute, or "{first}" for a name or URL'
            problems.append(warning(message, hint, code="colon-in-name", column=column))
            return claim
        if claim.verb == "HAS" and is_scalar(rest):
            claim = claim._replace(attribute=first, value=rest)
            problems.append(repaired(f"read as {claim.payload}", code="no-colon", column=column))
            return claim
    return _with_target(claim, verb, terms)


def _with_target(claim: Claim, verb: Token, terms: list[Token]) -> Claim:
    if not terms:
        message = f"nothing follows {claim.verb}"
        hint = "add an object, a value or name: value; quote a name that starts with @ or #"
        raise CaveError(message, hint, code="no-object", column=_column(verb))
    text = _one_piece(terms)
    return claim._replace(value=text) if is_scalar(text) else claim._replace(object=as_term(text))


def _one_piece(terms: list[Token]) -> str:
    if len(terms) > 1 and (literal := next(filter(is_literal, terms), None)):
        message, hint = "a quoted literal stands among other words", "quote all of it, or none"
        raise CaveError(message, hint, code="partly-quoted", column=_column(literal))
    return " ".join(map(str, terms))


class _Metadata:
    """Folds metadata items into a claim. A bad item is a warning, and is left out."""

    def __init__(self, claim: Claim, problems: list[Problem]) -> None:
        self._claim = claim
        self._problems = problems
        self._contexts: list[str] = []
        self._tags: list[Tag] = []
        self._seen: set[str] = set()

    def read(self, metadata: Tree[Token]) -> Claim:
        for item in metadata.children:
            self._problems += [found._replace(column=_column(item)) for found in self._take(item)]
        return self._claim._replace(
            contexts=sorted_contexts(self._contexts), tags=sorted_tags(self._tags)
        )

    def _take(self, item: Token | Tree[Token]) -> Iterator[Problem]:
        match item:
            case Token(type="CONTEXT"):
                self._contexts.append(item[1:])
            case Token(type="TAG", value="#"):
                yield warning("# has no tag name", "write #name, with no space", code="empty-tag")
            case Token(type="TAG"):
                self._tags.append(parse_tag(item[1:]))
            case Token(type="SIGMA"):
                yield from self._sigma(item)
            case Token(type="IMPORTANT"):
                if self._claim.important:
                    yield repaired("read the repeated ! as one", code="repeated-important")
                self._claim = self._claim._replace(important=True)
            case Tree(data="confidence", children=[_, Token(type="PERCENT") as amount]):
                yield from self._confidence(amount)
            case Tree(data="confidence"):
                hint = "write @ 90%, or @name for a context"
                yield warning("@ needs a percentage", hint, code="bad-confidence")
            case Tree(data="delta"):
                yield from self._delta(" ".join(_tokens(item)).removeprefix("+/-").lstrip(" "))
            case Tree(children=[word]):
                message = f"unexpected {word} among the metadata"
                yield warning(message, "start a comment with ;", code="stray-word")

    def _confidence(self, amount: str) -> Iterator[Problem]:
        conf = parse_percent(amount[:-1])
        if conf > 1:
            message = f"confidence {amount} is above 100%"
            yield warning(message, "use 0% to 100%", code="bad-confidence")
        elif conf == 0 and amount.strip("0.%"):
            message = "confidence is too small to tell from 0%"
            yield warning(message, "use 0% to retract", code="bad-confidence")
        yield from self._set("confidence", conf=min(conf, 1.0))

    def _delta(self, text: str) -> Iterator[Problem]:
        if (parse_value(text).num or 0) > 0:
            yield from self._set("+/-", delta=text)
        else:
            yield warning("+/- needs a number above 0", "write it like +/- 2 kg", code="bad-margin")

    def _sigma(self, text: str) -> Iterator[Problem]:
        level = _SIGMA.fullmatch(text)
        if level and 0 < float(level[1]) < math.inf:
            yield from self._set("sigma level", sigma=float(level[1]))
        else:
            hint = "write a number above 0, like (3σ)"
            yield warning(f"{text} is not a sigma level", hint, code="bad-sigma")

    def _set(self, name: str, **field: Any) -> Iterator[Problem]:
        if name in self._seen:
            yield warning(f"{name} is given twice", "keep one", code="repeated-metadata")
        self._seen.add(name)
        self._claim = self._claim._replace(**field)
