"""Typing slips that are valid CAVE but would store another claim than the one meant.

Only typed input is searched for them. Rows that already have an id are history, and load as is.
"""

import re
import unicodedata
from collections.abc import Iterator

from cave_git.errors import Problem, Severity
from cave_git.language.claim import Claim
from cave_git.language.lexical import WHITESPACE, is_literal, tokens
from cave_git.language.verbs import COMPARISON_VERBS

_ODD_SPACE = "[" + WHITESPACE.replace(" ", "").replace("\t", "") + "]"
_INVISIBLE = re.compile(rf"{_ODD_SPACE}|[\u00ad\u200b\u200e\u200f\u2060]")
_INSIDE_A_NAME = re.compile(rf"(?<=[a-z]){_ODD_SPACE}+(?=[^\W\d])")
_CURLY_QUOTE = re.compile(r"^[\u2018\u201a\u201c\u201d\u201e\u00ab]|[\u201c\u201d\u00bb]$")
_ODD_DASH = re.compile(r"^~?[\u2010-\u2015\u2212](?=[0-9])|(?<=[A-Z0-9])[\u2010-\u2013](?=[A-Z])")
_THOUSANDS = re.compile(r"~?-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?[A-Za-z%]*")
_DECIMAL_COMMA = re.compile(r"~?-?[0-9][0-9.]*,[0-9]+[A-Za-z%]*")
_GLUED_CONFIDENCE = re.compile(r"[0-9]+(?:\.[0-9]+)?%")
_LIKE_A_NAME = re.compile(
    r"[0-9]+(?!(?:[KMGT]?i?[BWV]|[kMG]?Hz|[KMTA])$)([A-Z][A-Za-z]*|[a-z]{3,})"
)
_MEASURING_VERBS = frozenset({"IS", "BECOMES", *COMPARISON_VERBS.values()})


def hidden_cause(body: str) -> Problem | None:
    """A character that is hard to see, and is the likely reason why a line does not parse."""
    return _odd_character([word for word in tokens(body) if not is_literal(word)])


def find(body: str, claim: Claim) -> Iterator[Problem]:
    """The slips in a line that parses, given its text without the comment."""
    words = [word for word in tokens(body) if not is_literal(word)]
    value = "" if claim.value is None or is_literal(claim.value) else claim.value
    if not body.isascii():
        # Between two words of a name, any space becomes a hyphen, as an ordinary one would.
        names = [word if word[0] in "@#" else _INSIDE_A_NAME.sub("-", word) for word in words]
        if problem := _odd_character([*names, *tokens(value)]):
            yield problem._replace(severity=Severity.WARNING)
    for word in words:
        if word[0] in '"`':
            yield _warning(f"the quote in {word} never closes", "close it on the same line")
        elif word[0] == ";":
            yield _warning("a pair of quotes hides the ; of the comment", "quote the value in `…`")
    for context in claim.contexts:
        if _GLUED_CONFIDENCE.fullmatch(context):
            message = f"@{context} is stored as a context, not as a confidence"
            yield Problem(message, f"for a confidence, write @ {context}", Severity.NOTE)
    yield from _number_slips(claim, value, words)


def _number_slips(claim: Claim, value: str, words: list[str]) -> Iterator[Problem]:
    payload = value or claim.object or ""
    for word in words:
        if "," not in word or not payload.startswith(word):
            continue
        if _THOUSANDS.fullmatch(word):
            hint = "for a number, leave out the commas"
            yield Problem(f"{word} is stored as text, not as a number", hint, Severity.NOTE)
        elif _DECIMAL_COMMA.fullmatch(word):
            hint = f'write a decimal point for a number, or "{word}" for text'
            yield _warning(f"{word} has a decimal comma", hint)
    is_metric = claim.attribute is None and claim.verb not in _MEASURING_VERBS
    if is_metric and _LIKE_A_NAME.fullmatch(value):
        yield Problem(
            f"{value} is read as a measurement, which replaces any other "
            f"{claim.subject} {claim.verb} <number>",
            f'write "{value}" if it is a name',
            Severity.NOTE,
        )


def _odd_character(words: list[str]) -> Problem | None:
    for word in words:
        for pattern, hint in (
            (_INVISIBLE, "delete it, or type an ordinary space"),
            (_CURLY_QUOTE, 'use straight quotes: "…"'),
            (_ODD_DASH, "type a plain hyphen: -"),
        ):
            if found := pattern.search(word):
                char = found[0][-1]
                name = unicodedata.name(char, "control character").lower()
                return Problem(f"the line has a {name} (U+{ord(char):04X})", hint)
    return None


def _warning(message: str, hint: str) -> Problem:
    return Problem(message, hint, Severity.WARNING)
