"""Fuses estimates of one quantity into one, weighing each by its precision."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.language.claim import Claim
from cave_git.language.values import parse_value
from cave_git.text.graph import Row

_MILLISECONDS: dict[str | None, int] = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000}


class Fused(NamedTuple):
    mean: float
    sigma: float
    unit: str | None
    rows: list[Row]


def is_estimate(claim: Claim) -> bool:
    """Whether it asserts a number with a `+/-`."""
    numbers = (parse_value(text or "").num for text in (claim.value, claim.delta))
    return claim.conf > 0 and not claim.negated and None not in numbers


def fuse(rows: Iterable[Row]) -> Fused | None:
    """In the unit of the first estimate. The rows answer one fact; other claims are skipped."""
    estimates = [row for row in rows if is_estimate(row.claim)]
    if not estimates:
        return None
    claims = [row.claim for row in estimates]
    unit = parse_value(claims[0].value or "").unit
    means = [_converted(claim.value, unit) for claim in claims]
    # With confidence p, an estimate weighs as much as a certain one whose σ is 1/√p times wider.
    spreads = [_converted(c.delta, unit) / c.sigma / math.sqrt(c.conf) for c in claims]
    narrowest = min(spreads)
    if not (0 < narrowest < math.inf and all(map(math.isfinite, means))):
        raise CaveError("the numbers are out of range", "state them in another unit")
    weights = [(narrowest / spread) ** 2 for spread in spreads]  # scaled, so as not to overflow
    total = math.fsum(weights)
    mean = math.fsum(weight / total * mean for weight, mean in zip(weights, means, strict=True))
    return Fused(mean, narrowest / math.sqrt(total), unit, estimates)


def _converted(text: str | None, unit: str | None) -> float:
    value = parse_value(text or "")
    assert value.num is not None
    if value.unit == unit:
        return value.num
    if value.unit in _MILLISECONDS and unit in _MILLISECONDS:
        return value.num * _MILLISECONDS[value.unit] / _MILLISECONDS[unit]
    raise CaveError(
        f"{text} is not in {unit}"
        if unit
        else f"{text} has a unit, and the first estimate has none",
        "give every value and every +/- the same unit",
    )
