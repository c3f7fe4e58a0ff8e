"""Typing slips that are valid CAVE but would store another claim than the one meant.

A slip that nobody could mean is a warning, which refuses the input; the others are notes. Only
typed input is searched for them. Rows that already have an id are history, and load as they are.
"""

import re
import unicodedata
from collections.abc import Container, Iterator
from itertools import takewhile

from cave_git.errors import Problem, Severity
from cave_git.language.claim import Claim
from cave_git.language.lexical import is_literal, is_metadata, tokens
from cave_git.language.verbs import COMPARISON_VERBS, KNOWN_VERBS, QUALIFIER_WORDS

_ODD_SPACE = r"[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"
_INSIDE_A_NAME = re.compile(rf"(?<=[a-z]){_ODD_SPACE}+(?=[^\W\d])")
_ODD_CHARACTERS = {
    re.compile(
        rf"{_ODD_SPACE}|[\x00-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u2028-\u202e\u2060\ufeff]"
    ): "delete it, or type an ordinary space",
    re.compile(
        r"^[\u00ab\u00bb\u2018\u201a\u201c-\u201e\u2039\uff02]|[\u00bb\u201c\u201d\uff02]$"
    ): 'use straight quotes: "…"',
    re.compile(
        r"[\u2010\u2011]|^~?[\u2012-\u2015\u2212](?=[0-9])|(?<=[A-Z0-9])[\u2012\u2013](?=[A-Z])"
    ): "type a plain hyphen: -",
    re.compile(r"^[\uff03\uff1b\uff20]|\uff1a$"): "type the ASCII character",
}
_THOUSANDS = re.compile(
    r"~?-?[1-9][0-9]{0,2}(?:[,' \u2019][0-9]{3})+(?:\.[0-9]+)?[A-Za-z%]*(?![^ ])"
)
_DECIMAL_COMMA = re.compile(r"~?-?[0-9][0-9.]*,[0-9]+[A-Za-z%]*")
_TYPESET = {"±": "+/-", "→": "->"}
_PERCENT = re.compile(r"[0-9]+(?:\.[0-9]+)?%")
_LIKE_A_NAME = re.compile(
    r"[0-9]+(?!(?:[KMGT]?i?[BWV]|[kMG]?Hz|[KMTA])$)([A-Z][A-Za-z]*|[a-z]{3,})"
)
_VARIABLE = re.compile(r"\?\w[\w-]*")
_PLACEHOLDER = re.compile(r"…[A-Za-z%/]*|\.\.\.")  # as in our own hints
_INFLECTED = {
    form: verb for verb in KNOWN_VERBS for form in (verb + "S", verb + "ES", verb.removesuffix("S"))
}
_MEASURING_VERBS = frozenset({"IS", "BECOMES", *COMPARISON_VERBS.values()})


def hidden_cause(body: str) -> Problem | None:
    """A character that is hard to see, and is the likely reason why a line does not parse."""
    return _odd_character([word for word in tokens(body) if not is_literal(word)])


def find(body: str, claim: Claim) -> Iterator[Problem]:
    """The slips in a line that parses, given its text without the comment."""
    words = [word for word in tokens(body) if not is_literal(word)]
    payload = _payload_words(words, claim)
    if not (body.isascii() and body.isprintable()):
        # Between two words of a name, any space becomes a hyphen, as an ordinary one would.
        names = [word if word[0] in "@#" else _INSIDE_A_NAME.sub("-", word) for word in words]
        if problem := _odd_character(names if claim.value is None else names + payload):
            yield problem._replace(severity=Severity.WARNING)
            return
        yield from _look_alikes(words, claim)
    for word in words:
        if word[0] in '"`':
            yield _warning(f"the quote in {word} never closes", "close it on the same line")
        elif word[0] == ";":
            yield _warning("a pair of quotes hides the ; of the comment", "quote the value in `…`")
    for context in filter(_PERCENT.fullmatch, claim.contexts):
        message = f"@{context} is stored as a context, not as a confidence"
        yield _note(message, f"for a confidence, write @ {context}")
    if payload and (slip := _in_number(payload, claim) or _in_phrase(payload, claim)):
        yield slip


def in_new_claim(claim: Claim, verbs: Container[str]) -> Iterator[Problem]:
    """The slips of a claim that is about to be stored, as opposed to one inside a rule."""
    for term in (claim.subject, claim.object or claim.value or ""):
        if _VARIABLE.fullmatch(term):
            yield _note(f"{term} is stored as a name", "to match a pattern, use cave-git query")
        elif _PLACEHOLDER.fullmatch(term):
            yield _warning(f"{term} is a placeholder", "write what belongs there")
    if claim.verb not in verbs and (known := _INFLECTED.get(claim.verb)):
        hint = f"if that is meant, declare it: {claim.verb} IS verb"
        yield _note(f"{claim.verb} is a new verb, which a query for {known} will not find", hint)


def _payload_words(words: list[str], claim: Claim) -> list[str]:
    """The words that became the object or the value, unless that is a literal."""
    if is_literal(claim.object or claim.value or ""):
        return []
    if claim.object is None:
        return tokens(claim.value or "")
    head = list(takewhile(lambda word: word == "@claim" or not is_metadata(word), words))
    start, missing = len(head), len(claim.object)
    while start and missing > 0:
        start -= 1
        missing -= len(head[start]) + 1
    return head[start:]


def _in_number(words: list[str], claim: Claim) -> Problem | None:
    text = " ".join(words)
    if grouped := _THOUSANDS.match(text):
        hint = "for a number, write its digits with nothing between them"
        return _note(f"{grouped[0]} is stored as text, not as a number", hint)
    ends = [words[0], *tokens(text.partition(" -> ")[2])[:1]]
    if word := next(filter(_DECIMAL_COMMA.fullmatch, ends), None):
        hint = f'write a decimal point for a number, or "{word}" for text'
        return _warning(f"{word} has a decimal comma", hint)
    for sign, plain in _TYPESET.items():
        if sign in text and text.lstrip("~-")[:1].isdigit():
            return _note(f"{text} is stored as text, not as a number", f"write {plain} for {sign}")
    is_metric = claim.value and claim.attribute is None and claim.verb not in _MEASURING_VERBS
    if is_metric and _LIKE_A_NAME.fullmatch(text):
        series = f"{claim.subject} {claim.verb} <number>"
        message = f"{text} is read as a measurement, which replaces any other {series}"
        return _note(message, f'write "{text}" if it is a name')
    return None


def _in_phrase(words: list[str], claim: Claim) -> Problem | None:
    """Several words become one name or value (§3.1), and so hide most other mistakes."""
    if len(words) < 2:
        return None
    joined = f"{' '.join(words)} is read as one {'name' if claim.object else 'value'}"
    if words[-2].endswith("@") and _PERCENT.fullmatch(words[-1]):
        return _warning(joined, "for a confidence, put a space before the @")
    if qualifier := next((word for word in words if word in QUALIFIER_WORDS), None):
        return _note(joined, f"for a qualifier, put {qualifier} on an indented line of its own")
    if claim.object is None:
        return None
    joined += f", {claim.object}"
    if any(word[0] == ":" or word[-1] == ":" for word in words):
        return _warning(joined, "an attribute's name is one word, with the colon right after it")
    if words[0].lower() == "not":
        return _note(joined, f"to negate, write {claim.verb} NOT")
    if _PERCENT.fullmatch(words[-1]):
        return _note(joined, f"for a confidence, write @ {words[-1]}")
    if claim.verb == "HAS":
        return _note(joined, f"for an attribute, write {words[0]}: {' '.join(words[1:])}")
    if words[0].upper() in KNOWN_VERBS or any(w in KNOWN_VERBS or w[-1] == "," for w in words):
        return _note(joined, "write one claim on each line, with its verb in capitals")
    return None


def _look_alikes(words: list[str], claim: Claim) -> Iterator[Problem]:
    """Names are compared by code point, so each of these names something else than it seems."""
    for word in words:
        if not unicodedata.is_normalized("NFC", word):
            hint = "if it is the same name, convert the text to Unicode NFC"
            yield _note(f"{word} has a combining accent, and differs from the typed name", hint)
        elif "\u2013" in word and word in (claim.subject, claim.object):
            yield _note(f"{word} has an en dash (U+2013)", "for a hyphen, type: -")


def _odd_character(words: list[str]) -> Problem | None:
    for word in words:
        for pattern, hint in _ODD_CHARACTERS.items():
            if found := pattern.search(word):
                char = found[0][-1]
                name = unicodedata.name(char, "control character").lower()
                article = "an" if name[0] in "aeio" else "a"
                return Problem(f"the line has {article} {name} (U+{ord(char):04X})", hint)
    return None


def _note(message: str, hint: str) -> Problem:
    return Problem(message, hint, Severity.NOTE)


def _warning(message: str, hint: str) -> Problem:
    return Problem(message, hint, Severity.WARNING)
