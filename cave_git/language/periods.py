"""Reads calendar periods and timestamps as half-open spans of UTC milliseconds."""

import re
from datetime import date, datetime
from typing import NamedTuple

DAY = 86_400_000

_POINT = re.compile(r"(\d{4})(?:-(?:(\d\d)(?:-(\d\d))?|Q([1-4])|H([12])|W(\d\d?)))?", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,3})?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_EPOCH = date(1970, 1, 1)


class Period(NamedTuple):
    start: int
    end: int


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


def _days(first: date, count: int) -> Period:
    start = (first - _EPOCH).days * DAY
    return Period(start, start + count * DAY)


def _months(year: int, month: int, count: int) -> Period:
    first = date(year, month, 1)
    after = month + count
    length = (date(year, 12, 31) - first).days + 1
    return _days(first, length if after > 12 else (date(year, after, 1) - first).days)
