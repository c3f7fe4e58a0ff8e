"""Reads the tests `?x IN (a, b)` and `?x MATCHES "a*"`, either of which may follow NOT.

IN and MATCHES are ordinary verbs in standard CAVE-Q. So a test also keeps the pattern that its
words would make, and a piece that is clearly no test is left to be read as a pattern.
"""

import re

from cave_git.errors import CaveError
from cave_git.language.lexical import LITERAL, is_literal, tokens
from cave_git.language.query.model import Constraint, is_term
from cave_git.language.query.pieces import Piece, split
from cave_git.language.query.premises import pattern_if_any
from cave_git.language.values import is_scalar

#: The list after IN, whose commas do not separate the parts of a query.
LIST = rf"(?<=[ \t]IN)[ \t]*\((?:{LITERAL}|[^()\"`])*+\)"

_TEST = re.compile(
    r"(?P<left>\?\S+)[ \t]+(?P<negated>NOT[ \t]+)?"
    r"(?:(?P<is_in>IN)[ \t]*(?=\()|MATCHES[ \t]+)(?P<right>.+)"
)


def parse_test(piece: Piece) -> Constraint | None:
    found = _TEST.fullmatch(piece.text)
    if found is None:
        return None
    left, right, start = found["left"], found["right"], found.start("right")
    negation = "NOT " if found["negated"] else ""
    is_one_term = tokens(right) == [right]
    could_be_pattern = not negation and is_one_term and piece.text[start - 1] in " \t"
    as_pattern = pattern_if_any(piece.text) if could_be_pattern else None
    if not found["is_in"]:
        if is_one_term and (is_literal(right) or ("*" in right and is_term(right))):
            return Constraint(left, f"{negation}MATCHES", right, as_pattern=as_pattern)
        return None
    if not right.endswith(")") and ")" in right and pattern_if_any(piece.text):
        return None  # such as `?x IN (a) @production`
    choices = _choices(Piece(right, piece.column + start))
    return Constraint(left, f"{negation}IN", "", choices, as_pattern)


def _choices(bracketed: Piece) -> tuple[str, ...]:
    if not bracketed.text.endswith(")"):
        message, hint = "the list after IN is never closed", "write it on one line: IN (a, b)"
        raise CaveError(message, hint, code="bad-list", column=bracketed.column)
    items = split(Piece(bracketed.text[1:-1], bracketed.column + 1), ",")
    for text, column in items:
        if not is_term(text) or not (tokens(text) == [text] or is_scalar(text)):
            message = f"{text or 'nothing'} cannot be an item of a list"
            hint = "list names, numbers or quoted texts, with commas between"
            raise CaveError(message, hint, code="bad-list", column=column)
    return tuple(item.text for item in items)
