"""Reads the text of a value as a number, date or word, and writes numbers without loss."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from cave_git.language import periods
from cave_git.language.lexical import is_literal

MULTIPLIERS = {"K": 3, "M": 6, "B": 9, "T": 12}

_NUMBER = re.compile(
    r"(-?[0-9]+(?:\.[0-9]+)?)([A-Za-z%]*)(?: ([A-Za-z%$][A-Za-z0-9%$]*(?:/[A-Za-z0-9%$]+)*))?"
)
_SCALAR_START = frozenset("~-0123456789")


class Value(NamedTuple):
    kind: Literal["number", "trajectory", "date", "atom", "text", "code"]
    approx: bool = False
    num: float | None = None
    unit: str | None = None
    ends: tuple[float, float] | None = None  # of a trajectory


@lru_cache(maxsize=4096)
def parse_value(text: str) -> Value:
    if is_literal(text):
        return Value("text" if text[0] == '"' else "code")
    approx = text.startswith("~")
    bare = text.removeprefix("~")
    left, arrow, right = bare.partition(" -> ")
    if arrow and (start := _number(left)) and (end := _number(right)):
        units = {start[1], end[1]} - {None}
        if len(units) < 2:
            return Value("trajectory", approx, None, start[1] or end[1], (start[0], end[0]))
    if number := _number(bare):
        return Value("number", approx, *number)
    return Value("date" if periods.point(bare) else "atom", approx)


@lru_cache(maxsize=4096)
def exact(text: str) -> Decimal | None:
    """The number that a value states, with every digit, or None if it is not a number."""
    match = _NUMBER.fullmatch(text.removeprefix("~"))
    if match is None or parse_value(text).kind != "number":
        return None
    return Decimal(f"{match[1]}e{MULTIPLIERS.get(match[2], 0)}")


def is_scalar(text: str) -> bool:
    """Whether words read as a number, date or trajectory, and so never as an entity."""
    return text[:1] in _SCALAR_START and parse_value(text).kind != "atom"


def _number(text: str) -> tuple[float, str | None] | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    digits, letters, unit = match.groups()
    if letters and letters not in MULTIPLIERS:
        if unit:
            return None
        unit = letters
    number = float(f"{digits}e{MULTIPLIERS.get(letters, 0)}")
    if math.isinf(number) or (number == 0 and digits.strip("-0.")):
        return None
    return number, unit


def parse_percent(digits: str) -> float:
    """Move the decimal point in the text, because dividing by 100 would round."""
    return float(f"{digits}e-2")


def percent(confidence: float) -> str:
    return plain(confidence, shift=2) + "%"


def plain(number: float, shift: int = 0) -> str:
    """The shortest digits that read back as `number`, times 10**shift, with no exponent."""
    return format(Decimal(repr(number)).scaleb(shift).normalize(), "f")
