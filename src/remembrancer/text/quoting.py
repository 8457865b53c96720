"""A person's words as a memory that stands alone: who said them, in answer to what, and which days they meant."""

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from remembrancer.text.dates import Period, find_periods
from remembrancer.text.dates.tense import periods_meant
from remembrancer.text.sentences import Language, language_of

# Not `strftime`, whose names follow the machine's locale.
_MONTH_NAMES = "January February March April May June July August September October November December"
MONTHS = _MONTH_NAMES.split()

_QUOTED = re.compile(
    r"(?:“(?P<prompt>[^\n]{1,300}?)” → )?(?:(?P<speaker>[^“\n]{1,200}?)(?: said: |说：))?“(?P<words>[^\n]*)”"
)
# As store format 1 holds what was learned.
_QUOTED_WITH_DATE = re.compile(
    r"(?P<speaker>[^“\n]{0,200}?)"
    r"(?P<date> said on \d+ \w+ \d{4}: |在\d{4}年\d+月\d+日说：|,? ?\d{4}-\d\d-\d\d: )“(?P<words>.*)”",
    re.DOTALL,
)
_RESOLVED = re.compile(r" ?\[[^\[\]]{0,30}\d{4}[^\[\]]{0,30}\]")
_UNNAMED = ("The user", "用户")
_LONGEST = 2_000


class Quoted(NamedTuple):
    # "" for the unnamed owner of the memory.
    speaker: str
    words: str


class Attributed(NamedTuple):
    content: str
    about_at: datetime
    # Whether it names a day that is still to come.
    is_ahead: bool


def day_name(day: date, language: Language) -> str:
    if language == "en":
        return f"{day.day} {month_name(day, language)}"
    return f"{month_name(day, language)}{day.day}日" if language == "zh" else day.isoformat()


def month_name(day: date, language: Language) -> str:
    if language == "en":
        return f"{MONTHS[day.month - 1]} {day.year}"
    return f"{day.year}年{day.month}月" if language == "zh" else day.isoformat()[:7]


def attribute(
    words: str, speaker: str | None, said_at: datetime, *, prompt: str = "", is_plan: bool = False
) -> Attributed:
    """`said_at` is in the speaker's time zone, and `prompt` is the line that the words answer, if they need it."""
    language, periods = language_of(words), periods_meant(words, said_at, is_plan=is_plan)
    # A plan is known from the day that it is told, so only days gone by move the time.
    past = [each.start for each in periods if each.end <= said_at and each.end - each.start <= timedelta(days=8)]
    for period in reversed(periods):
        # The memory's own date already says which day "today" is.
        if period.relative and (is_plan or past or not period.start <= said_at < period.end):
            gap, end = " " * (language != "zh"), period.span[1]
            words = f"{words[:end]}{gap}[{_period_name(period, language)}]{words[end:]}"
    is_ahead = any(each.start > said_at for each in periods)
    return Attributed(quote(words, speaker, prompt), past[0] if past else said_at, is_ahead)


def quote(words: str, speaker: str | None, prompt: str = "") -> str:
    who = (speaker + ("说：" if language_of(words) == "zh" else " said: ")) if speaker else ""
    return f"“{prompt}” → {who}“{words}”" if prompt else f"{who}“{words}”"


def unquote(content: str) -> Quoted:
    """The reverse of `attribute`, with the words after the line that they answer. Any other text comes back whole."""
    match = len(content) < _LONGEST and (_QUOTED_WITH_DATE.fullmatch(content) or _QUOTED.fullmatch(content))
    if not match:
        return Quoted("", content)
    speaker = "" if match["speaker"] in (None, *_UNNAMED) else match["speaker"]
    words = _RESOLVED.sub("", match["words"])
    return Quoted(speaker, f"{prompt} {words}" if (prompt := match.groupdict().get("prompt")) else words)


def day_quoted(content: str, now: datetime) -> datetime | None:
    """The day of speaking, in the zone of `now`, for a memory that opens with it as those of store format 1 do."""
    match = _QUOTED_WITH_DATE.fullmatch(content[:_LONGEST])
    return next((each.start for each in find_periods(match["date"], now)), None) if match else None


def _period_name(period: Period, language: Language) -> str:
    """In a form that `find_periods` reads back."""
    first, end = period.start.date(), period.end.date()
    last = end - timedelta(days=1)
    if (first.month, first.day, end.month, end.day) == (1, 1, 1, 1):
        years = str(first.year) if first.year == last.year else f"{first.year}–{last.year}"
        return years + "年" * (language == "zh")
    name = month_name if first.day == end.day == 1 else day_name
    start, stop = name(first, language), name(last, language)
    if start == stop:
        return start
    shares_year = language == "en" and name is day_name and first.year == last.year
    return f"{start.rpartition(' ')[0] if shares_year else start}–{stop}"
