"""Date phrases in English, and dates written in figures."""

import re
from datetime import timedelta
from typing import Literal, cast

from remembrancer.text.dates.days import STEPS, Calendar, Days, Rule, Unit, Which, day, months, part

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 0, "summer": 1, "autumn": 2, "fall": 2, "winter": 3}
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNTS = {name: number for number, name in enumerate(_NUMBERS, 1)} | {"a": 1, "fifteen": 15, "twenty": 20}
_ORDINALS = ["first", "second", "third", "fourth"]
_WHICH: dict[str, Which] = {
    "last": "last",
    "this past": "last",
    "this": "this",
    "next": "next",
    "this coming": "next",
}
_PARTS: dict[str, Literal["early", "mid", "late"]] = {
    "early": "early",
    "beginning of": "early",
    "start of": "early",
    "mid": "mid",
    "middle of": "mid",
    "late": "late",
    "end of": "late",
}
_NEAR_DAYS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}

_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)}|(?<=last |next )(?-i:Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun))"
_YEAR_DIGITS = r"(?:19|20)\d\d"
_OF_YEAR = rf"(?:\.?(?:, ?| of | )(?:(?P<year>{_YEAR_DIGITS})|(?P<which_year>last|this|next) year))?"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?"
_LAST = f"(?P<which>{'|'.join(_WHICH)})"
_PART = f"(?:(?P<part>{'|'.join(_PARTS)})[ -])?"
_COUNT = rf"(?P<count>\d{{1,4}}|(?:a )?(?:couple(?: of)?|few)|several|{'|'.join(_COUNTS)})"
_UNIT = "(?P<unit>day|weekend|week|month|year)"

_CUES = r"in|during|since|until|till|through|throughout|before|after|between|between \w+ and|from \w+ to"
_MONTH_CUE = re.compile(rf"\b(?:{_CUES}|by|around) $", re.I)
_YEAR_CUE = re.compile(rf"\b(?:{_CUES}|year) $", re.I)
_RANGE_START = re.compile(r"(?<=from )\w+ (?:to|until|through) ", re.I)
# The rest of "11 August and 15 August 2023", whose year serves both dates.
_RANGE_END = re.compile(
    rf" ?(?:and|or|to|until|through|[-–]) ?(?:\d\d?\w* (?:of )?)?(?:{_MONTH})?(?: ?\d\d?(?:st|nd|rd|th)?)?,? "
    rf"(?P<year>{_YEAR_DIGITS})\b",
    re.I | re.ASCII,
)
_SEASON_CUE = re.compile(r"\b(?:in|during|over|since|for) (?:the )?$", re.I)
_DAY_CUE = re.compile(r"\b(?:on|by|since|until|from) $", re.I)
_HABIT = re.compile(r"\b(?:every|each|every other) (?:\w+day(?:,? and| or|,) )*$", re.I)
# The rest of "Tuesday evenings" and "Tuesday and Thursday nights".
_HABIT_GOES_ON = re.compile(
    rf"(?:(?:,? and| or|,) (?:{'|'.join(_WEEKDAYS)})){{0,6}} (?:morning|lunchtime|afternoon|evening|night)s\b", re.I
)
_DETERMINER = re.compile(r"\b(?:the|my|his|her|our|their|your) $", re.I)
_COUNTED_RANGE = re.compile(r"\d{4} (?:to|and) \d{4} [a-z]{3,}s\b")  # "from 2000 to 2048 workers"
_MEASURE = re.compile(
    r"[.,]\d|%| ?(?:ms|[kmg]b|px|(?:second|minute|hour|day|step|word|line|row|byte|token|character|piece|file)s)\b"
)


def _after(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    return cue.search(match.string, max(0, match.start() - 30), match.start()) is not None


def _cued(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    return _after(cue, match) or _RANGE_START.match(match.string, match.start()) is not None


def _which(match: re.Match[str]) -> Which:
    return _WHICH[match["which"].lower()] if match["which"] else "bare"


def _unit(match: re.Match[str]) -> Unit:
    return cast(Unit, match["unit"].lower())


def _month(match: re.Match[str]) -> int:
    return _MONTHS.index(match["month"][:3].lower()) + 1


def _year(match: re.Match[str], calendar: Calendar) -> int | None:
    if match["which_year"]:
        return calendar.today.year + STEPS[_WHICH[match["which_year"].lower()]]
    if match["year"]:
        return int(match["year"])
    if "month" in match.re.groupindex and (rest := _RANGE_END.match(match.string, match.end())):
        crosses_new_year = bool(rest["month"]) and _month(rest) < _month(match)
        return int(rest["year"]) - crosses_new_year
    return None


def _counts(match: re.Match[str]) -> tuple[int, int]:
    """The least and the most that a count can mean."""
    count = match["count"].lower()
    if count.isdigit() or count in _COUNTS:
        exact = _COUNTS.get(count) or int(count)
        return exact, exact
    return (2, 3) if "couple" in count else (2, 5)


def _narrow(match: re.Match[str], days: Days) -> Days:
    return part(days, _PARTS[match["part"].lower()]) if match["part"] else days


def _figures(match: re.Match[str], calendar: Calendar) -> Days:
    return day(int(match["year"]), int(match["month"]), int(match["day"]))


def _figures_year_last(match: re.Match[str], calendar: Calendar) -> Days | None:
    month, number = sorted((int(match["first"]), int(match["second"])))
    # 03/04/2023 is March to some and April to others.
    return day(int(match["year"]), month, number) if number > 12 or number == month else None


def _named_day(match: re.Match[str], calendar: Calendar) -> Days | None:
    month, number = _month(match), int(match["day"])
    if year := _year(match, calendar):
        return day(year, month, number)._replace(relative=bool(match["which_year"]))
    goes_on = match.string[match.end() : match.end() + 2].strip().isalpha()
    if match["month"] in ("may", "march") and goes_on and not match["ordinal"] and not _after(_DAY_CUE, match):
        return None  # "these 2 may fail"
    return calendar.yearly(lambda year: day(year, month, number), "bare")


def _whole_month(match: re.Match[str], calendar: Calendar) -> Days:
    if year := _year(match, calendar):
        return months(year, _month(match))._replace(relative=bool(match["which_year"]))
    return calendar.yearly(lambda year: months(year, _month(match)), _which(match))


def _named_month(match: re.Match[str], calendar: Calendar) -> Days | None:
    name = match["month"]
    if not _year(match, calendar):
        if name == "may" and _which(match) == "this":
            return None
        # The other months are also verbs or people, and so are the short forms.
        plain = name.lower() in ("january", "february", "july", "september", "october", "november", "december")
        if not (plain or match["which"] or match["part"] or _cued(_MONTH_CUE, match)):
            return None
        if match.string.startswith("'s", match.end()) and not (plain or match["which"]):
            return None
    return _narrow(match, _whole_month(match, calendar))


def _week_of_month(match: re.Match[str], calendar: Calendar) -> Days:
    month, nth = _whole_month(match, calendar), match["nth"].lower()
    start = month.start + timedelta(7 * _ORDINALS.index(nth)) if nth in _ORDINALS else month.end - timedelta(7)
    if match["weekend"]:
        start += timedelta((5 - start.weekday()) % 7)
    return Days(start, start + timedelta(2 if match["weekend"] else 7), month.relative)


def _season(match: re.Match[str], calendar: Calendar) -> Days | None:
    index = _SEASONS[match["season"].lower()]
    if year := _year(match, calendar):
        return _narrow(match, calendar.season(year, index)._replace(relative=not match["year"]))
    # "in summer" is a habit and "in Spring" a framework; "over the summer" is one summer.
    if match["which"] or match["part"] or (_after(_SEASON_CUE, match) and _after(_DETERMINER, match)):
        return _narrow(match, calendar.yearly(lambda year: calendar.season(year, index), _which(match)))
    return None


def _named_year(match: re.Match[str], calendar: Calendar) -> Days | None:
    if _COUNTED_RANGE.search(match.string, max(0, match.start() - 15), match.end() + 30):
        return None
    if (match["part"] or _cued(_YEAR_CUE, match)) and not _MEASURE.match(match.string, match.end()):
        return _narrow(match, months(int(match["year"]), 1, 12))
    return None


def _near_day(match: re.Match[str], calendar: Calendar) -> Days:
    return calendar.unit("day", _NEAR_DAYS[match["name"].lower()])


def _weekday(match: re.Match[str], calendar: Calendar) -> Days | None:
    weekday = [name[:3] for name in _WEEKDAYS].index(match["weekday"][:3].lower())
    if week := match["week_before"] or match["week_after"]:
        return calendar.unit("day", 7 * STEPS[_WHICH[week.lower()]] + weekday - calendar.today.weekday())
    is_habit = _after(_HABIT, match) or (not match["which"] and _HABIT_GOES_ON.match(match.string, match.end()))
    return None if is_habit else calendar.weekday(weekday, _which(match))


def _near_unit(match: re.Match[str], calendar: Calendar) -> Days | None:
    step = STEPS[_which(match)]
    if step and _after(_DETERMINER, match):
        return None  # "her last year at school"
    return _narrow(match, calendar.unit(_unit(match), step))


def _unit_before_last(match: re.Match[str], calendar: Calendar) -> Days:
    return calendar.unit(_unit(match), -2 if match["before"] else 2)


def _stretch(match: re.Match[str], calendar: Calendar) -> Days:
    count = _counts(match)[1] if match["count"] else 3 if match[0].endswith("s") else 1
    return calendar.stretch(_unit(match), count if match["ahead"] else -count)


def _ago(match: re.Match[str], calendar: Calendar) -> Days:
    near, far = (calendar.away(_unit(match), -count) for count in _counts(match))
    return Days(far.start, near.end)


def _ahead(match: re.Match[str], calendar: Calendar) -> Days:
    near, far = (calendar.away(_unit(match), count) for count in _counts(match))
    return Days(near.start, far.end)


def _in_a_while(match: re.Match[str], calendar: Calendar) -> Days | None:
    # Of the past, "in three days" says how long something took.
    return _ahead(match, calendar) if calendar.prefer_future else None


def _phrase(pattern: str) -> re.Pattern[str]:
    # ASCII word boundaries, so that a date is also found between Chinese characters.
    return re.compile(rf"\b(?:{pattern})(?:\b|(?=T\d))", re.IGNORECASE | re.ASCII)


RULES: list[Rule] = [
    (_phrase(rf"(?P<year>{_YEAR_DIGITS})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)"), _figures),
    (_phrase(rf"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>{_YEAR_DIGITS})"), _figures_year_last),
    (
        _phrase(rf"(?<!-)(?P<year>{_YEAR_DIGITS})[-/](?P<month>[01]\d)(?![-/]\d)"),
        lambda match, _: months(int(match["year"]), int(match["month"])),
    ),
    (_phrase(rf"(?<!\d[.:]){_DAY} (?:of )?{_MONTH}{_OF_YEAR}"), _named_day),
    (_phrase(rf"{_MONTH}\.? (?:the )?{_DAY}(?![.:]\d){_OF_YEAR}"), _named_day),
    (
        _phrase(
            rf"(?P<nth>{'|'.join(_ORDINALS)}|last|final) week(?P<weekend>end)? (?:of|in) "
            rf"(?:{_LAST} )?{_MONTH}{_OF_YEAR}"
        ),
        _week_of_month,
    ),
    (_phrase(rf"{_PART}(?:{_LAST} )?{_MONTH}{_OF_YEAR}"), _named_month),
    (_phrase(rf"{_PART}(?:{_LAST} )?(?P<season>{'|'.join(_SEASONS)}){_OF_YEAR}"), _season),
    (_phrase(rf"{_PART}(?P<year>{_YEAR_DIGITS})(?![-/]\d)"), _named_year),
    (_phrase(rf"(?:the (?=day))?(?P<name>{'|'.join(_NEAR_DAYS)})"), _near_day),
    (
        _phrase(
            rf"(?:(?P<week_before>last|this|next) week,? (?:on )?|{_LAST} )?{_WEEKDAY}"
            r"(?: (?:of )?(?P<week_after>last|this|next) week)?"
            rf"(?!,? (?:the )?\d\d?(?:st|nd|rd|th)? (?:of )?(?:{'|'.join(_MONTHS)})"
            rf"|,? (?:{'|'.join(_MONTHS)})\w{{0,6}} \d)"
        ),
        _weekday,
    ),
    (_phrase(rf"{_PART}{_LAST} (?P<unit>weekend|week|month|year)"), _near_unit),
    (_phrase(rf"the {_UNIT} (?:(?P<before>before last)|after next)"), _unit_before_last),
    (
        _phrase(
            rf"(?:the (?=\w+ (?!day\b))|(?=\w+ \w+ (?:of )?\w+s\b))(?:last|past|(?P<ahead>next|coming)) "
            rf"(?:{_COUNT} )?{_UNIT}s?(?! of\b)"
        ),
        _stretch,
    ),
    (_phrase(rf"(?<!\d[.,])(?<!half )(?<!ty[ -]){_COUNT} {_UNIT}s? (?:ago|back)"), _ago),
    (_phrase(rf"(?<!\d[.,])(?<!ty[ -]){_COUNT} {_UNIT}s? from (?:now|today)"), _ahead),
    (_phrase(rf"in {_COUNT} {_UNIT}s?"), _in_a_while),
]
