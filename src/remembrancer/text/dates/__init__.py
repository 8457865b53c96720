"""Find the days, weeks, months and years that a text speaks of, in English and Chinese."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time

from remembrancer.text.dates import chinese, english
from remembrancer.text.dates.days import Calendar

__all__ = ["Period", "find_periods"]

# One character for one, so that spans still point into the caller's text.
_PLAIN = str.maketrans("０１２３４５６７８９／－’\u00a0\n\t", "0123456789/-'   ")

# "Tuesday evening" is one time, and "evening" is no topic of its own.
_PART_OF_DAY = re.compile(r" (?:morning|afternoon|evening|night)\b|[早晚]上|[上中下]午|傍晚|凌晨|夜里", re.IGNORECASE)
_THROUGH = re.compile(r" ?[-–~到至] ?| (?:through|until|till) ", re.IGNORECASE)
_FROM = re.compile(r"\b(?:(?P<moved>(?:moved|changed|rescheduled|postponed) )?from|between) $", re.IGNORECASE)

# Where summer starts in December.
_SOUTHERN_ZONES = (
    "Africa/Johannesburg",
    "America/Argentina/",
    "America/Asuncion",
    "America/Montevideo",
    "America/Santiago",
    "America/Sao_Paulo",
    "Australia/",
    "Pacific/Auckland",
)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # exclusive
    span: tuple[int, int]  # where the phrase stands in the text
    relative: bool  # whether its meaning depends on when it was said


def find_periods(text: str, now: datetime, *, prefer_future: bool = False) -> list[Period]:
    """The periods named in a text, in order, as whole days in the zone of `now`.

    A bare "Friday" or "in March" is the latest one, or with `prefer_future` the coming one. The two ends of a
    range make one period. "Since" and "before" are left to the caller.
    """
    found = _candidates(text.translate(_PLAIN), now, prefer_future)
    periods: list[Period] = []
    # Of phrases that overlap, the first and then the longest wins.
    for period in sorted(found, key=lambda period: (period.span[0], -period.span[1])):
        if periods and period.span[0] < periods[-1].span[1]:
            continue
        if periods and _is_range(text, periods[-1], period):
            first = periods.pop()
            period = Period(first.start, period.end, (first.span[0], period.span[1]), first.relative or period.relative)
        periods.append(period)
    return _as_spelled_out(text, periods)


def _as_spelled_out(text: str, periods: list[Period]) -> list[Period]:
    """In "on Friday [13 March 2026]" there is one period, and the brackets say which it is."""
    merged: list[Period] = []
    for period in periods:
        start, stop = period.span
        is_bracketed = merged and text[merged[-1].span[1] : start] in ("[", " [") and text.startswith("]", stop)
        if is_bracketed and merged[-1].relative and not period.relative:
            merged[-1] = replace(period, span=(merged[-1].span[0], stop + 1))
        else:
            merged.append(period)
    return merged


def _is_range(text: str, first: Period, second: Period) -> bool:
    if second.start < first.start:
        return False
    gap = text[first.span[1] : second.span[0]].lower()
    if opening := _FROM.search(text, max(0, first.span[0] - 20), first.span[0]):
        joint = " and " if opening[0].lower() == "between " else " to "
        if gap == joint:
            return not opening["moved"]
    return _THROUGH.fullmatch(gap) is not None


def _candidates(text: str, now: datetime, prefer_future: bool) -> Iterator[Period]:
    calendar = Calendar(now.date(), prefer_future, southern=str(now.tzinfo).startswith(_SOUTHERN_ZONES))
    for pattern, read in english.RULES if text.isascii() else english.RULES + chinese.RULES:
        for match in pattern.finditer(text):
            try:
                days = read(match, calendar)
            except (ValueError, OverflowError):  # 30 February, 9999 years ago
                continue
            if days and days.start.year >= 1000 and days.end.year < 9999:
                start, end = (datetime.combine(day, time(), now.tzinfo) for day in (days.start, days.end))
                part = _PART_OF_DAY.match(text, match.end()) if (days.end - days.start).days == 1 else None
                yield Period(start, end, (match.start(), (part or match).end()), days.relative)
