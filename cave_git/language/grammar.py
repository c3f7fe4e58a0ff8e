"""Turns the parse of claim.lark into a claim: payload kinds (§3.1) and metadata (§6)."""

import math
import re
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Tree

from cave_git.errors import CaveError, Problem, Severity
from cave_git.language.claim import Claim, Tag, parse_tag, sorted_contexts, sorted_tags
from cave_git.language.lexical import as_term, is_literal
from cave_git.language.values import is_scalar, parse_percent, parse_value
from cave_git.language.verbs import COMPARISON_VERBS

Form = Literal["claim", "comparison", "condition"]

_SIGMA = re.compile(r"\(([0-9]+(?:\.[0-9]+)?)σ\)")


@cache
def _parser() -> Lark:
    forms = ["claim", "comparison", "condition"]
    return Lark.open("claim.lark", rel_to=__file__, parser="lalr", start=forms)


def parse(form: Form, words: list[str], problems: list[Problem]) -> Claim:
    """Read tokens whose first two fit `form`. Raises if they give no claim."""
    children: list[Any] = _parser().parse(" ".join(words), start=form).children
    subject, *middle, metadata = children
    claim = Claim(as_term(str(subject)), "EXISTS")
    if form == "claim":
        verb, negation, payload = middle
        claim = claim._replace(verb=str(verb), negated=negation is not None)
        claim = _with_payload(claim, payload, problems)
    elif form == "comparison":
        comparator, terms = middle
        claim = _with_target(claim._replace(verb=COMPARISON_VERBS[comparator]), _texts(terms))
    return _Metadata(claim, problems).read(metadata)


def _texts(terms: Tree[Token]) -> list[str]:
    return [str(term) for term in terms.children]


def _with_payload(claim: Claim, payload: Tree[Any], problems: list[Problem]) -> Claim:
    terms = _texts(payload.children[-1])
    if payload.data == "attribute":
        name = str(payload.children[0])[:-1]
        if not terms:
            hint = "write one after the colon, in quotes if it starts with @ or #"
            raise CaveError(f"{name}: has no value", hint)
        return claim._replace(attribute=name, value=_one_piece(terms))
    if not terms and claim.verb == "EXISTS":
        return claim
    if terms and not any(map(is_literal, terms)):
        name, _, glued = terms[0].partition(":")
        rest = " ".join(terms[1:])
        if name and glued:
            claim = claim._replace(attribute=name, value=f"{glued} {rest}".rstrip(" "))
            hint = f'write {claim.payload} for an attribute, or "{terms[0]}" for a name or URL'
            problems.append(Problem(f"a colon inside {terms[0]}", hint, Severity.WARNING))
            return claim
        if claim.verb == "HAS" and is_scalar(rest):
            claim = claim._replace(attribute=terms[0], value=rest)
            problems.append(Problem(f"read as {claim.payload}", severity=Severity.REPAIR))
            return claim
    return _with_target(claim, terms)


def _with_target(claim: Claim, terms: list[str]) -> Claim:
    if not terms:
        raise CaveError(f"nothing follows {claim.verb}", "add an object, a value or name: value")
    text = _one_piece(terms)
    return claim._replace(value=text) if is_scalar(text) else claim._replace(object=as_term(text))


def _one_piece(terms: list[str]) -> str:
    if len(terms) > 1 and any(map(is_literal, terms)):
        raise CaveError("a quoted literal stands among other words", "quote all of it, or none")
    return " ".join(terms)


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
            match item:
                case Token(type="CONTEXT"):
                    self._contexts.append(item[1:])
                case Token(type="TAG", value="#"):
                    self._warn("# has no tag name", "write #name, with no space")
                case Token(type="TAG"):
                    self._tags.append(parse_tag(item[1:]))
                case Token(type="SIGMA"):
                    self._sigma(item)
                case Token(type="IMPORTANT"):
                    self._important()
                case Tree(data="confidence", children=[_, Token(type="PERCENT") as amount]):
                    self._confidence(amount)
                case Tree(data="confidence"):
                    self._warn("@ needs a percentage", "write @ 90%, or @name for a context")
                case Tree(data="delta"):
                    self._delta(" ".join(_texts(item)).removeprefix("+/-").lstrip(" "))
                case Tree(children=[word]):
                    self._warn(f"unexpected {word} among the metadata", "start a comment with ;")
        return self._claim._replace(
            contexts=sorted_contexts(self._contexts), tags=sorted_tags(self._tags)
        )

    def _important(self) -> None:
        if self._claim.important:
            self._problems.append(Problem("read the repeated ! as one", severity=Severity.REPAIR))
        self._claim = self._claim._replace(important=True)

    def _confidence(self, amount: str) -> None:
        conf = parse_percent(amount[:-1])
        if conf > 1:
            self._warn(f"confidence {amount} is above 100%", "use 0% to 100%")
        elif conf == 0 and amount.strip("0.%"):
            self._warn("confidence is too small to tell from 0%", "use 0% to retract")
        self._set("confidence", conf=min(conf, 1.0))

    def _delta(self, text: str) -> None:
        if (parse_value(text).num or 0) > 0:
            self._set("+/-", delta=text)
        else:
            self._warn("+/- needs a number above 0", "write it like +/- 2 kg")

    def _sigma(self, text: str) -> None:
        level = _SIGMA.fullmatch(text)
        if level and 0 < float(level[1]) < math.inf:
            self._set("sigma level", sigma=float(level[1]))
        else:
            self._warn(f"{text} is not a sigma level", "write a number above 0, like (3σ)")

    def _set(self, name: str, **field: Any) -> None:
        if name in self._seen:
            self._warn(f"{name} is given twice", "keep one")
        self._seen.add(name)
        self._claim = self._claim._replace(**field)

    def _warn(self, message: str, hint: str) -> None:
        self._problems.append(Problem(message, hint, Severity.WARNING))
