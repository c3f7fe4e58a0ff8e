"""Finds the parts of a claim that are read as something other than their spelling suggests.

It needs the claim alone, so it serves typed lines and the rows that a template fills in alike.
"""

import re
from collections.abc import Iterator

from cave_git.errors import Problem, note
from cave_git.language.claim import Claim
from cave_git.language.values import exact, parse_value
from cave_git.language.verbs import COMPARISON_VERBS

_PADDED = re.compile(r"-?0[0-9]")
_LIKE_A_VERSION = re.compile(r"[0-9]+\.[0-9]+0")
_AN_AMOUNT = re.compile(
    r"(?:^|[-_/])(?:amount|cost|eur|fee|gbp|price|rate|ratio|score|share|usd|weight)s?$"
    r"|^(?:cost|fee|price)-per-",
    re.IGNORECASE,
)
_LIKE_BYTES = re.compile(r"~?[0-9]+B")
_LIKE_A_HANDLE = re.compile(r"[\w.-]*[^\W\d][\w.-]*/[\w.-]+")

_NOT_A_UNIT = r"(?!(?:[KMGTP]?i?[BWV]|[kMG]?Hz|[KMTACF]|USD|EUR|GBP|CHF|JPY|[RQT]PS|[CG]PU)$)"
_LIKE_A_NAME = re.compile(rf"[0-9]+{_NOT_A_UNIT}([A-Z][A-Za-z]*|[a-z]{{3,}})")
_LIKE_AN_ACRONYM = re.compile(rf"[0-9]+{_NOT_A_UNIT}[A-Z]+")
_LIKE_A_SHORT_NAME = re.compile(r"[0-9]+[KMBTz]?")
_MEASURING_VERBS = frozenset({"IS", "BECOMES", *COMPARISON_VERBS.values()})
#: What follows one of these is a thing, so even a plain number there is a ticket or a product.
_LINKING_VERBS = frozenset(
    {"ALIAS", "LIKE", "VS", "FIX", "USES", "NEEDS", "CAUSE", "ENABLES", "BLOCKS", "EXTENDS"}
    | {"CONTAINS", "PRECEDES"}
)


def find(claim: Claim) -> Iterator[tuple[str, Problem]]:
    """Yield each note with the word that it is about."""
    if claim.conf == 0:  # it has to repeat what it retracts
        return
    if claim.value and (found := _in_value(claim, claim.value)):
        yield claim.value, found
    for context in claim.contexts:
        if "/" in context and _LIKE_A_HANDLE.fullmatch(context):
            message = f"@{context} is stored as a context, not as a name"
            hint = f'for a team or a package, write {context} or "@{context}"'
            yield f"@{context}", note(message, hint, code="name-as-context")


def name_as_number(claim: Claim) -> Problem:
    series = f"{claim.subject} {claim.verb} <number>"
    message = f"{claim.value} is read as a measurement, which replaces any other {series}"
    return note(message, f'write "{claim.value}" if it is a name', code="name-as-number")


def _in_value(claim: Claim, text: str) -> Problem | None:
    if parse_value(text).kind != "number":
        return None
    if claim.attribute is None and _is_name(text, claim.verb):
        return name_as_number(claim)
    if _LIKE_BYTES.fullmatch(text):
        digits = text.removesuffix("B")
        hint = f"for bytes, write {digits} B"
        return note(f"{text} is read as {digits} billion", hint, code="bytes-as-billions")
    if _PADDED.match(text) or (_LIKE_A_VERSION.fullmatch(text) and not _is_amount(claim)):
        digits = format(exact(text), "f")
        number = digits.rstrip("0").rstrip(".") if "." in digits else digits
        message = f"{text} is read as a number, equal to {number}{parse_value(text).unit or ''}"
        return note(message, f'write "{text}" for a version or a code', code="zeros-ignored")
    return None


def _is_amount(claim: Claim) -> bool:
    """In a price of 4.50, or in 0.10 +/- 0.02, the last zero is only a way to write the number."""
    return claim.delta is not None or bool(_AN_AMOUNT.search(claim.attribute or ""))


def _is_name(text: str, verb: str) -> bool:
    """Guess whether a number after this verb was meant as a name, such as `2FA` or `3M`."""
    if verb in _MEASURING_VERBS:
        return verb in ("IS", "BECOMES") and bool(_LIKE_AN_ACRONYM.fullmatch(text))
    is_linked = verb in _LINKING_VERBS and _LIKE_A_SHORT_NAME.fullmatch(text)
    return bool(is_linked or _LIKE_A_NAME.fullmatch(text))
