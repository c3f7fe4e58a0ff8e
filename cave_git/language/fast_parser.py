"""Parses, without the grammar, the lines that are already canonical and have no problem.

It is several times faster and spares the import of lark. It may decline any line. A property
test checks that it agrees with the grammar on every line that it accepts.
"""

import re
import sys
from functools import lru_cache

from cave_git.language.claim import (
    DEFAULT_SIGMA,
    Claim,
    Metadata,
    parse_tag,
    sorted_contexts,
    sorted_tags,
)
from cave_git.language.lexical import LITERAL, VERB, WHITESPACE
from cave_git.language.values import is_scalar, parse_percent, parse_value

_CHAR = r'[^\s"`;\ufeff]'
_WORD = rf"(?![@#+!(]){_CHAR}+"
_LINE = re.compile(
    rf"""
    (?: (WHEN|VIA|BECAUSE)[ ] (NOT[ ])?+ )?+
    (?!{VERB}(?:[ ]|$)) ({LITERAL}|(?>{_WORD}))
    (?:
        [ ](?!NOT\b)({VERB}) ([ ]NOT(?![^ ]))?+
        (?: [ ]({_WORD}):(?![^ ]) )?+
        (?: [ ]({LITERAL}|(?>{_WORD}(?:[ ]{_WORD})*)) )?+
    )?
    ( (?:[ ][@#+!][^"`;]*?)? )
    (?: [ ];[ ](.+) )?
    """,
    re.VERBOSE,
)
_METADATA = re.compile(
    rf"(?: \+/- ({_WORD}(?: {_WORD})?))?((?: @{_CHAR}+)*)((?: #{_CHAR}+)*)"
    r"(?: @ ([0-9]{1,2}(?:\.[0-9]{1,20})?)%)?( !)?"
)


def parse(line: str) -> tuple[str | None, Claim] | None:
    """The qualifier role, if any, and the claim of an unindented line."""
    match = _LINE.fullmatch(line)
    if not match:
        return None
    role, role_not, subject, verb, verb_not, attribute, payload, tail, comment = match.groups()
    metadata = parse_metadata(tail)
    if metadata is None or not (verb or role):
        return None
    target = value = None
    if payload is None:
        if attribute or verb not in (None, "EXISTS"):
            return None
    elif attribute:
        attribute, value = sys.intern(attribute), payload
    elif is_scalar(payload) and not (verb == "HAS" and " " in payload):
        value = payload
    elif payload[0] in '"`' or not (" " in payload or ":" in payload):
        target = payload
    else:
        return None
    return role, Claim(
        sys.intern(subject),
        sys.intern(verb or "EXISTS"),
        bool(role_not) != bool(verb_not),
        target and sys.intern(target),
        attribute,
        value and sys.intern(value),
        *metadata,
        comment and (comment.rstrip(WHITESPACE) or None),
    )


@lru_cache(maxsize=4096)
def parse_metadata(text: str) -> Metadata | None:
    match = _METADATA.fullmatch(text)
    if not match:
        return None
    delta, contexts, tags, conf, important = match.groups()
    if delta and (parse_value(delta).num or 0) <= 0:
        return None
    return (
        delta,
        DEFAULT_SIGMA,
        sorted_contexts(contexts.split(" @")[1:]),
        sorted_tags([parse_tag(tag) for tag in tags.split(" #")[1:]]),
        parse_percent(conf) if conf else 1.0,
        bool(important),
    )
