"""Date phrases in Chinese, simplified and traditional."""

import re
from typing import Literal

from remembrancer.text.dates.days import Calendar, Days, Rule, Unit, day, months, part

_DIGITS = str.maketrans("〇零一二两兩三四五六七八九", "0012223456789")
_NEAR = {"大前": -3, "前": -2, "昨": -1, "去": -1, "今": 0, "明": 1, "后": 2, "後": 2, "大后": 3, "大後": 3}
_STEPS = {"上上": -2, "上": -1, "这": 0, "這": 0, "本": 0, "下": 1, "下下": 2}
_PARTS: dict[str, Literal["early", "mid", "late"]] = {
    "初": "early",
    "上旬": "early",
    "中旬": "mid",
    "下旬": "late",
    "底": "late",
    "末": "late",
}

_NUMERAL = "[0-9〇零一二两兩三四五六七八九十百]"
_SMALL = "(?:[0-9]{1,2}|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
# Not the 前 of 以前 or the 后 of 然后, nor the 去 of 过去 or the 明 of 说明.
_NEAR_WORD = f"(?<![以之提目从從然最此过過说說证證聪聰发發如])(?P<near>{'|'.join(_NEAR)})"
# Not the 上 of 晚上 or the 下 of 一下.
_STEP = f"(?<![晚早马馬加以线線网網剩一])(?P<step>{'|'.join(_STEPS)})一?[个個]?"
_YEAR = f"(?:(?<![0-9])(?P<year>(?:19|20)[0-9]{{2}}|(?:一九|二[〇零]){_NUMERAL}{{2}}) ?|{_NEAR_WORD})年"
_WEEK = "(?:周|週|星期|礼拜|禮拜)"
_COUNT = f"(?P<count>[0-9]{{1,4}}|{_SMALL}|[两兩几幾半])"
_UNIT = f" ?[个個]?(?P<unit>天|{_WEEK}|月|年)"
_PART = f"(?P<part>{'|'.join(_PARTS)})"
_DAY = f" ?(?P<day>{_SMALL}) ?[日号號]"


def _number(text: str) -> int:
    tens, ten, ones = text.translate(_DIGITS).partition("十")
    return 10 * int(tens or 1) + int(ones or 0) if ten else int(tens)


def _unit(match: re.Match[str]) -> Unit:
    units: dict[str, Unit] = {"天": "day", "月": "month", "年": "year"}
    return units.get(match["unit"], "week")


def _amount(match: re.Match[str]) -> tuple[Unit, int, int]:
    """The unit, and the least and the most of it that the phrase can mean."""
    unit, count = _unit(match), match["count"]
    if count == "半":
        halves: dict[Unit, tuple[Unit, int, int]] = {"year": ("month", 6, 6), "month": ("week", 2, 2)}
        return halves.get(unit, ("day", 0, 0))
    return (unit, 2, 5) if count in "几幾" else (unit, _number(count), _number(count))


def _year(match: re.Match[str], calendar: Calendar) -> int | None:
    if match["near"]:
        return calendar.today.year + _NEAR[match["near"]]
    return _number(match["year"]) if match["year"] else None


def _narrow(match: re.Match[str], days: Days) -> Days:
    return part(days, _PARTS[match["part"]]) if match["part"] else days


def _month_or_day(match: re.Match[str], calendar: Calendar) -> Days:
    month = _number(match["month"])

    def in_year(year: int) -> Days:
        return day(year, month, _number(match["day"])) if match["day"] else months(year, month)

    if year := _year(match, calendar):
        return _narrow(match, in_year(year)._replace(relative=not match["year"]))
    return _narrow(match, calendar.yearly(in_year, "bare"))


def _within_year(match: re.Match[str], calendar: Calendar) -> Days:
    year = _year(match, calendar) or calendar.today.year
    if match["season"]:
        days = calendar.season(year, "春夏秋冬".index(match["season"]))
    elif match["half"]:
        days = months(year, 1 if match["half"] == "上" else 7, 6)
    else:
        days = _narrow(match, months(year, 1, 12))
    return days._replace(relative=not match["year"])


def _near_month(match: re.Match[str], calendar: Calendar) -> Days:
    month = calendar.unit("month", _STEPS[match["step"]])
    if match["day"]:
        return day(month.start.year, month.start.month, _number(match["day"]))._replace(relative=True)
    return _narrow(match, month)


def _within_week(match: re.Match[str], calendar: Calendar) -> Days | None:
    name, step = match["weekday"], _STEPS.get(match["step"])
    if not name:
        return None if step is None else calendar.unit("week", step)
    if name == "末":
        if step is None:
            step = 0 if calendar.prefer_future or calendar.today.weekday() >= 5 else -1
        return calendar.unit("weekend", step)
    weekday = 6 if name in "日天" else _number(name) - 1
    if step is None:
        return calendar.weekday(weekday, "bare")
    return calendar.unit("day", 7 * step + weekday - calendar.today.weekday())


def _away(match: re.Match[str], calendar: Calendar) -> Days:
    unit, least, most = _amount(match)
    sign = -1 if match["side"] == "前" else 1
    first, last = sorted(calendar.away(unit, sign * count) for count in (least, most))
    return Days(first.start, last.end)


def _stretch(match: re.Match[str], calendar: Calendar) -> Days:
    unit, _, most = _amount(match)
    return calendar.stretch(unit, most if match["ahead"] else -most)


RULES: list[Rule] = [
    (
        re.compile(f"(?:{_YEAR}的? ?|(?<!{_NUMERAL})(?<!每年))(?P<month>{_SMALL}) ?月份?(?:{_DAY}|{_PART})?"),
        _month_or_day,
    ),
    (re.compile(f"{_YEAR}(?:的?(?P<season>[春夏秋冬])[天季]|(?P<half>[上下])半年|年?{_PART})?"), _within_year),
    (re.compile(f"{_STEP}月(?!饼|亮)(?:{_DAY}|{_PART})?"), _near_month),
    (
        # Not "every Friday", "three times a week" or "the week, all told".
        re.compile(
            f"(?:{_STEP}|(?<![每逢])(?<!每[个個])(?<!{_NUMERAL})){_WEEK}(?![围圍边邊期年])"
            "(?P<weekday>一(?![起直共些般])|[二三四五六日末]|天(?![气氣天]))?(?![次])"
        ),
        _within_week,
    ),
    (
        re.compile(f"{_NEAR_WORD}(?<!去)(?:天|(?<=[昨今明])[日晚早夜])"),
        lambda match, calendar: calendar.unit("day", _NEAR[match["near"]]),
    ),
    (re.compile(f"(?<!{_NUMERAL}){_COUNT}(?<![0-9]{{4}}){_UNIT}(?<!{_NUMERAL}月)[以之]?(?P<side>[前后後])"), _away),
    (
        re.compile(
            f"(?:最近|过去|過去|近|[这這前](?=[几幾两兩])|(?P<ahead>未来|未來|接下来|接下來))的? ?{_COUNT}{_UNIT}"
        ),
        _stretch,
    ),
]
