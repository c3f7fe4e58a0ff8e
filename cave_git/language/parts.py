"""Splits one line into the parts that an editor colours, completes and looks up.

Unlike the parser it needs no other line and refuses nothing, since the line may be half typed.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from cave_git.language.claim import is_full_claim
from cave_git.language.lexical import (
    CONFLICT_MARKER,
    LITERAL,
    as_term,
    is_literal,
    is_metadata,
    is_verb,
    split_comment,
)
from cave_git.language.verbs import COMPARISON_VERBS, KNOWN_VERBS, QUALIFIER_WORDS

_WORD = re.compile(rf"{LITERAL}|[^ \t]+")
_WORD_OF_A_RULE = re.compile(rf"{LITERAL}|,|[^ \t,]+")
_ARROW = re.compile(r"(?<![^ \t])=>(?![^ \t])")
_NUMBER = re.compile(r"~?-?[0-9]")
_KEYWORDS = {"@claim", "NOT", *QUALIFIER_WORDS}
_SEPARATORS = {",", "=>"}


class Kind(StrEnum):
    ID = "id"
    COMMENT = "comment"
    KEYWORD = "keyword"
    NAME = "name"
    VARIABLE = "variable"
    VERB = "verb"
    ATTRIBUTE = "attribute"  # with its colon
    STRING = "string"
    NUMBER = "number"
    CONTEXT = "context"
    TAG = "tag"
    OPERATOR = "operator"


class Part(NamedTuple):
    kind: Kind
    start: int  # in characters, from 0
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def term(self) -> str:
        """The name or the verb as a row stores it."""
        return self.text.removesuffix(":") if self.kind is Kind.ATTRIBUTE else as_term(self.text)


def parts(line: str) -> list[Part]:
    """List a line's parts from left to right. The words of one name are one part."""
    line = line.rstrip(" \t\r")
    if CONFLICT_MARKER.fullmatch(line):
        return [Part(Kind.OPERATOR, 0, line)]
    body = split_comment(line)[0]
    found: list[Part] = []
    for part in _in_body(body):
        if found and part.kind is found[-1].kind is Kind.NAME and len(found) > 1:
            start = found.pop().start
            part = Part(Kind.NAME, start, line[start : part.end])
        found.append(part)
    if comment := line[len(body) :]:
        is_id = not found and comment.startswith((";@ ", ";@\t"))
        found.append(Part(Kind.ID if is_id else Kind.COMMENT, len(body), comment))
    return found


def _in_body(body: str) -> Iterator[Part]:
    is_rule = _ARROW.search(re.sub(LITERAL, "", body)) is not None
    claim: list[re.Match[str]] = []
    for word in (_WORD_OF_A_RULE if is_rule else _WORD).finditer(body):
        if is_rule and word[0] in _SEPARATORS:
            yield from _in_claim(claim)
            yield Part(Kind.OPERATOR, word.start(), word[0])
            claim = []
        else:
            claim.append(word)
    yield from _in_claim(claim)


def _in_claim(words: list[re.Match[str]]) -> Iterator[Part]:
    texts = [word[0] for word in words]
    head = _head(texts)
    for word, kind in zip(words, [*head, *_tail(texts[len(head) :])], strict=True):
        yield Part(kind, word.start(), word[0])


def _head(words: list[str]) -> list[Kind]:
    """Give the kinds of the words up to the verb and its NOT, as far as the line has them."""
    kinds: list[Kind] = []
    rest = list(words)

    def take(kind: Kind) -> None:
        kinds.append(kind)
        del rest[0]

    while rest and rest[0] in _KEYWORDS and not (kinds and words[len(kinds) - 1] == "@claim"):
        take(Kind.KEYWORD)
    if rest and (kinds or is_full_claim(rest)):
        has_verb = len(rest) > 1 and rest[1] in KNOWN_VERBS
        if is_metadata(rest[0]) or (rest[0].endswith(":") and not has_verb):
            return kinds  # the line is the end of a prefix header's claim
        take(_term(rest[0]))
    if rest and rest[0] in COMPARISON_VERBS:
        take(Kind.OPERATOR)
    elif rest and is_verb(rest[0].rstrip("+*")):
        take(Kind.VERB)
        if rest and rest[0] == "NOT":
            take(Kind.KEYWORD)
    return kinds


def _tail(words: list[str]) -> Iterator[Kind]:
    """Give the kinds of the payload's words, and of the metadata."""
    kind = None
    for position, word in enumerate(words):
        if is_metadata(word):
            kind = _metadata(word)
        elif position == 0 and word.endswith(":") and len(word) > 1:
            kind = Kind.ATTRIBUTE
        elif kind is not Kind.NUMBER:  # a number takes in its unit
            kind = Kind.NUMBER if kind is not Kind.NAME and _NUMBER.match(word) else _term(word)
        yield kind


def _term(word: str) -> Kind:
    if is_literal(word):
        return Kind.STRING
    return Kind.VARIABLE if word[0] == "?" and len(word) > 1 else Kind.NAME


def _metadata(word: str) -> Kind:
    if word[0] == "#":
        return Kind.TAG
    if word[0] == "@" and len(word) > 1:
        return Kind.CONTEXT
    return Kind.OPERATOR if word == "!" else Kind.NUMBER
