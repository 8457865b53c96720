"""The days to come that a statement names, and those that come round each year."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from remembrancer.records.occasions import ANY_YEAR
from remembrancer.text.dates import Period, find_periods

# Anything longer, such as "in July", is no date to keep.
LONGEST = timedelta(days=21)

_DATE = "\ufffc"
_DAY_OF_YEAR = r"(?:birthday|anniversary|name day)"
_CHINESE_DAY_OF_YEAR = "(?:生日|纪念日|紀念日|忌日)"
# Each is matched against the text with one date's place marked.
_YEARLY = re.compile(
    rf"""{_DAY_OF_YEAR}(?:\ of(?:\ [\w'’]+){{1,4}}?)?(?:\ is|\ was|\ falls|['’]s|:|,)?
         (?:\ \w+ly)?(?:\ on)?(?:\ the)?\ \(?{_DATE}
       | {_DATE}\ (?:is|was)\ (?:[\w'’]+\ ){{0,4}}{_DAY_OF_YEAR}(?!\ (?!and\b)\w)
       | {_DAY_OF_YEAR}\ {_DATE} | \bborn\ (?:in\ \w+\ )?on\ (?:the\ )?{_DATE}
       | \b(?:(?:every|each)(?:\ year)?|annually|yearly),?\ (?:on\ )?(?:the\ )?{_DATE}
       | {_DATE},?\ (?:(?:every|each)\ year|annually)
       | (?:{_CHINESE_DAY_OF_YEAR}[是在：:]?|生于|每逢的?)\ ?{_DATE}
       | {_DATE}\ ?(?:是[^，。]{{0,10}}|过)?{_CHINESE_DAY_OF_YEAR}(?![会宴聚派礼蛋]) | {_DATE}出?生(?![病效产])""",
    re.IGNORECASE | re.VERBOSE,
)
# A date of the lunar calendar, and the day that something was moved from.
_NOT_MEANT = re.compile(
    rf"[农阴農陰][历曆].{{0,3}}{_DATE}|\bfrom {_DATE} to\b"
    rf"|(?:\bnot|instead of) (?:on )?{_DATE}|[从從]{_DATE}[改推提挪延]"
)
# "From 3 June to 10 June" is read as one stretch of days, which after these words it is not.
_MOVED = re.compile(rf"\b(?:moved|changed|rescheduled|postponed|pushed) (?:\w+ ){{1,3}}from {_DATE}")
# What a learned memory adds after a relative date.
_RESOLVED = re.compile(r" ?[\[(（][^\[\]()（）]{0,30}\d{4}[^\[\]()（）]{0,30}[\])）]")


class Coming(NamedTuple):
    # In `ANY_YEAR` for a yearly date.
    first: date
    last: date
    is_sure: bool


def coming_days(text: str, said_at: datetime) -> list[Coming]:
    """`said_at` is in the speaker's time zone."""
    # "每年3月" is no date to the parser, which looks for single occasions.
    text = text.replace("每年", "每逢")
    ahead = find_periods(text, said_at, prefer_future=True)
    behind = find_periods(text, said_at) if ahead else []
    found = []
    for period in ahead:
        first, last = period.start.date(), period.end.date() - timedelta(days=1)
        start, end = period.span
        resolved = _RESOLVED.match(text, end)
        marked = text[:start] + _DATE + text[resolved.end() if resolved else end :]
        if resolved:
            meant = next((each for each in ahead if end < each.span[0] < resolved.end()), period)
            first, last = meant.start.date(), meant.end.date() - timedelta(days=1)
        if _MOVED.search(marked):
            first = last
        if _NOT_MEANT.search(marked) or last - first > LONGEST:
            continue
        if first == last and _YEARLY.search(marked) and (resolved or _names_one_day(period, behind)):
            found.append(Coming(first.replace(year=ANY_YEAR), first.replace(year=ANY_YEAR), True))
        elif last >= said_at.date() and not resolved:
            found.append(Coming(first, last, period in behind and first > said_at.date()))
    return list(dict.fromkeys(found))


def _names_one_day(period: Period, behind: list[Period]) -> bool:
    """As "3 May" does. "Her birthday was on Friday" may mean either of two days of the year."""
    days = {(each.start.month, each.start.day) for each in behind if each.span == period.span}
    return days == {(period.start.month, period.start.day)}
