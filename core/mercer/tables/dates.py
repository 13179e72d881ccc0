"""Dates and times as people write them, read as days since 1970."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_TIME = (
    r"(?:,?[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)?(?: ?(?:utc|gmt|z))?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_DIGIT = re.compile(r"\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_EITHER_ORDER, *_ONE_ORDER = (
    re.compile(_WEEKDAY + date + _TIME, re.IGNORECASE | re.ASCII)
    for date in (
        rf"(?P<day>\d\d?)(?P<break>[/-])(?P<month>\d\d?)(?P=break){_YEAR}",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
        r"(?P<year>\d{4})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)",
        rf"{_DAY}[ -](?P<month>[a-z]{{3,9}})\.?,?[ -]{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.? {_DAY},? {_YEAR}",
    )
)


def parse_date(text: str, day_first: bool) -> float | None:
    """Days since 1970 in UTC, which a time with no zone is taken to be. None if it is no date."""
    moment = _iso_moment(text) or _written_moment(text, day_first)
    if moment is None:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds() / 86_400


def is_date(text: str) -> bool:
    if not _DIGIT.search(text):
        return False
    return parse_date(text, True) is not None or parse_date(text, False) is not None


def is_ambiguous_date(text: str) -> bool:
    """Whether `text` is two different dates, as 01/02/2024 is."""
    if not _EITHER_ORDER.fullmatch(text):
        return False
    readings = {parse_date(text, True), parse_date(text, False)}
    return None not in readings and len(readings) == 2


def shown_day_first(texts: Iterable[str]) -> bool | None:
    """Whether the first telling text, such as 13/02/2024, has its day before its month."""
    for text in filter(_EITHER_ORDER.fullmatch, texts):
        fitting = [order for order in (True, False) if parse_date(text, order) is not None]
        if len(fitting) == 1:
            return fitting[0]
    return None


def _iso_moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if _ISO.match(text) else None
    except ValueError:
        return None


def _written_moment(text: str, day_first: bool) -> datetime | None:
    matches = (pattern.fullmatch(text) for pattern in (_EITHER_ORDER, *_ONE_ORDER))
    parts = next(filter(None, matches), None)
    if parts is None:
        return None
    day, name = int(parts["day"]), parts["month"].lower()
    month = int(name) if name.isdigit() else _MONTHS.get(name, 0)
    if parts.re is _EITHER_ORDER and not day_first:
        day, month = month, day
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # POSIX's rule.
    hour, second = int(parts["hour"] or 0), float(parts["second"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    try:
        return datetime(
            year, month, day, hour, int(parts["minute"] or 0), int(second), int(second % 1 * 1e6)
        )
    except ValueError:
        return None
