"""Reads calendar periods and timestamps as half-open spans of UTC milliseconds."""

import re
from datetime import date, datetime
from typing import NamedTuple

DAY = 86_400_000

_POINT = re.compile(r"(\d{4})(?:-(?:(\d\d)(?:-(\d\d))?|Q([1-4])|H([12])|W(\d\d?)))?", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,3})?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_NUMERIC = re.compile(r"[0-9-]+")
_EPOCH = date(1970, 1, 1)


class Period(NamedTuple):
    start: int
    end: int


class Span(NamedTuple):
    """The first and the last period of a time context. An open end is None."""

    first: Period | None
    last: Period | None
    is_range: bool


def point(text: str) -> Period | None:
    """Read a year, month, day, quarter, half or ISO week, if it exists in the calendar."""
    match = _POINT.fullmatch(text)
    if not match:
        return None
    year, month, day, quarter, half, week = (int(part) if part else None for part in match.groups())
    assert year is not None
    try:
        if week is not None:
            return _days(date.fromisocalendar(year, week, 1), 7)
        if month is not None:
            return _months(year, month, 1) if day is None else _days(date(year, month, day), 1)
        if quarter:
            return _months(year, 3 * quarter - 2, 3)
        return _months(year, 6 * half - 5, 6) if half else _months(year, 1, 12)
    except ValueError:
        return None


def moment(text: str) -> Period | None:
    """Read a calendar period, or a timestamp, which is taken to last one second."""
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        return point(text)
    try:
        start = round(datetime.fromisoformat(text if match[1] else text + "Z").timestamp() * 1000)
    except ValueError:
        return None
    return Period(start, start + 1000)


def span(context: str) -> Span | None:
    """Read a context as a period or a range of periods, if it is one."""
    left, dots, right = context.removeprefix("time:").partition("..")
    first, last = point(left), point(right)
    if not dots:
        return first and Span(first, first, is_range=False)
    if last is None and _NUMERIC.fullmatch(left) and _NUMERIC.fullmatch(right):
        borrowed = left.split("-")[: -len(right.split("-"))]
        last = point("-".join([*borrowed, right]))
    if (left and not first) or (right and not last) or not (first or last):
        return None
    return None if first and last and last.end <= first.start else Span(first, last, is_range=True)


def _days(first: date, count: int) -> Period:
    start = (first - _EPOCH).days * DAY
    return Period(start, start + count * DAY)


def _months(year: int, month: int, count: int) -> Period:
    first = date(year, month, 1)
    after = month + count
    length = (date(year, 12, 31) - first).days + 1
    return _days(first, length if after > 12 else (date(year, after, 1) - first).days)
