"""A person's words as a memory that stands alone: who said them, when, and which days they meant."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from remembrancer.text.dates import Period, find_periods
from remembrancer.text.sentences import Language, language_of
from remembrancer.text.worth import PAST_VERBS

# Not `strftime`, whose names follow the machine's locale.
_MONTH_NAMES = "January February March April May June July August September October November December"
MONTHS = _MONTH_NAMES.split()

_FUTURE = re.compile(
    r"""\b(?:will|going\ to|gonna|plan\w*|is|are|am|have\ an?|due|next
          |(?:start|begin|end|expire|leave|arrive|renew)s?)\b
      | ['’](?:ll|m|re)\b | 要|会|将|打算|计划|准备|是""",
    re.IGNORECASE | re.VERBOSE,
)
_PAST = re.compile(rf"\b(?:was|were|been|since|ago|last|{PAST_VERBS})\b|[了过]", re.IGNORECASE | re.VERBOSE)
# These only look like the past: "is getting married", "要结婚了".
_ABOUT_TO = re.compile(r"(?<=\bgetting )\w+|(?<=\bbe )\w+ed\b|(?<=要)[^，。]{1,10}了", re.IGNORECASE)
# Days that come round again, or that only name today.
_NO_ONE_DATE = re.compile(r"birthday|anniversary|\bevery\b|today is|生日|纪念日|每|今天是", re.IGNORECASE)
_ATTRIBUTED = re.compile(
    r"(?P<speaker>[^“\n]{0,200}?)(?: said on \d+ \w+ \d{4}: |在\d{4}年\d+月\d+日说：|,? ?\d{4}-\d\d-\d\d: )"
    r"“(?P<words>.*)”",
    re.DOTALL,
)
_RESOLVED = re.compile(r" ?\[[^\[\]]{0,30}\d{4}[^\[\]]{0,30}\]")
_UNNAMED = {"en": "The user", "zh": "用户", "": ""}


class Quoted(NamedTuple):
    # "" for the unnamed owner of the memory.
    speaker: str
    words: str


def day_name(day: date, language: Language) -> str:
    if language == "en":
        return f"{day.day} {month_name(day, language)}"
    return f"{month_name(day, language)}{day.day}日" if language == "zh" else day.isoformat()


def month_name(day: date, language: Language) -> str:
    if language == "en":
        return f"{MONTHS[day.month - 1]} {day.year}"
    return f"{day.year}年{day.month}月" if language == "zh" else day.isoformat()[:7]


def attribute(words: str, speaker: str | None, said_at: datetime) -> tuple[str, datetime]:
    """The memory's text and the time that it is about. `said_at` is in the speaker's time zone."""
    language = language_of(words)
    periods = [] if _NO_ONE_DATE.search(words) else _periods_meant(words, said_at)
    for period in reversed(periods):
        # The attribution already says which day "today" is.
        if period.relative and not period.start <= said_at < period.end:
            gap, end = " " * (language != "zh"), period.span[1]
            words = f"{words[:end]}{gap}[{_period_name(period, language)}]{words[end:]}"
    who, day = speaker or _UNNAMED[language], day_name(said_at.date(), language)
    opening = {"en": f"{who} said on {day}: ", "zh": f"{who}在{day}说：", "": f"{who}, {day}: ".removeprefix(", ")}
    # A plan is known from the day that it is told, so only days gone by move the time.
    past = [each.start for each in periods if each.end <= said_at and each.end - each.start <= timedelta(days=8)]
    return f"{opening[language]}“{words}”", past[0] if past else said_at


def unquote(content: str) -> Quoted:
    """The reverse of `attribute`. Any other text comes back whole."""
    if len(content) < 2_000 and (match := _ATTRIBUTED.fullmatch(content)):
        speaker = "" if match["speaker"] in _UNNAMED.values() else match["speaker"]
        return Quoted(speaker, _RESOLVED.sub("", match["words"]))
    return Quoted("", content)


def _periods_meant(words: str, said_at: datetime) -> list[Period]:
    """Whether "on Friday" is past or to come depends on the tense. Where that is unclear, it is left unresolved."""
    is_ahead, is_behind = bool(_FUTURE.search(words)), bool(_PAST.search(_ABOUT_TO.sub("", words)))
    if is_ahead != is_behind:
        return find_periods(words, said_at, prefer_future=is_ahead)
    coming = find_periods(words, said_at, prefer_future=True)
    return [period for period in find_periods(words, said_at) if period in coming]


def _period_name(period: Period, language: Language) -> str:
    first, end = period.start.date(), period.end.date()
    last = end - timedelta(days=1)
    if first == last:
        return day_name(first, language)
    if (first.month, first.day, end.month, end.day) == (1, 1, 1, 1):
        years = str(first.year) if first.year == last.year else f"{first.year}–{last.year}"
        return years + "年" * (language == "zh")
    name = month_name if first.day == end.day == 1 else day_name
    start, stop = name(first, language), name(last, language)
    if language == "en" and first.year == last.year and start != stop:
        start = str(first.day) if first.month == last.month else start.rpartition(" ")[0]
    elif language == "zh" and first.year == last.year and start != stop:
        stop = stop.partition("月" if first.month == last.month else "年")[2]
    return start if start == stop else f"{start}–{stop}"
