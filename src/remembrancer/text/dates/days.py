"""The calendar arithmetic behind date phrases, in whole days so that clock changes cannot disturb it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta

Unit = Literal["day", "week", "weekend", "month", "year"]
# Which of the Mondays, Marches or summers is meant. "bare" is a name with no word to say.
Which = Literal["last", "this", "next", "bare"]

STEPS: dict[Which, int] = {"last": -1, "this": 0, "next": 1, "bare": 0}


class Days(NamedTuple):
    start: date
    end: date  # exclusive
    relative: bool = True


def day(year: int, month: int, number: int) -> Days:
    start = date(year, month, number)
    return Days(start, start + timedelta(1), relative=False)


def months(year: int, first: int, count: int = 1) -> Days:
    start = date(year, first, 1)
    return Days(start, start + relativedelta(months=count), relative=False)


def part(whole: Days, which: Literal["early", "mid", "late"]) -> Days:
    """A third of a period."""
    third = (whole.end - whole.start) // 3
    edges = [whole.start, whole.start + third, whole.end - third, whole.end]
    index = ("early", "mid", "late").index(which)
    return Days(edges[index], edges[index + 1], whole.relative)


@dataclass(frozen=True)
class Calendar:
    """The calendar as seen from one day. Weeks start on Monday."""

    today: date
    prefer_future: bool
    southern: bool

    def unit(self, unit: Unit, offset: int) -> Days:
        """The whole day, week, month or year that lies `offset` from the present one."""
        if unit == "year":
            return months(self.today.year + offset, 1, 12)._replace(relative=True)
        if unit == "month":
            start = self.today + relativedelta(months=offset)
            return months(start.year, start.month)._replace(relative=True)
        if unit == "day":
            return Days(self.today + timedelta(offset), self.today + timedelta(offset + 1))
        monday = self.today + timedelta(7 * offset - self.today.weekday())
        return Days(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(7))

    def away(self, unit: Unit, offset: int) -> Days:
        """As in "three weeks ago", which counts from today and not from Monday."""
        if unit == "week":
            return Days(self.today + timedelta(7 * offset - 3), self.today + timedelta(7 * offset + 4))
        return self.unit(unit, offset)

    def stretch(self, unit: Unit, count: int) -> Days:
        """As in "the past three weeks" (a negative count) or "the next two days". Today is included."""
        if unit in ("month", "year"):
            other = self.today + relativedelta(months=count * (12 if unit == "year" else 1))
        else:
            other = self.today + timedelta(count * (1 if unit == "day" else 7))
        return Days(min(self.today, other), max(self.today, other) + timedelta(1))

    def weekday(self, weekday: int, which: Which) -> Days:
        offset = weekday - self.today.weekday()
        if which == "this" and not self.prefer_future:
            return self.unit("day", offset)
        return self._choose([self.unit("day", offset + 7 * week) for week in (-1, 0, 1)], which)

    def yearly(self, in_year: Callable[[int], Days], which: Which) -> Days:
        """One occurrence of a day, month or season that comes round each year."""
        occurrences = {}
        # Eight years always hold a 29 February.
        for year in range(self.today.year - 8, self.today.year + 9):
            try:
                occurrences[year] = in_year(year)._replace(relative=True)
            except ValueError:
                continue
        under_way = any(days.start <= self.today < days.end for days in occurrences.values())
        if which == "this" and not under_way and not self.prefer_future:
            return in_year(self.today.year)._replace(relative=True)
        return self._choose(list(occurrences.values()), which)

    def season(self, year: int, index: int) -> Days:
        """Spring (0) to winter (3), by the year in which it starts."""
        return months(year, 3 + 3 * ((index + 2 * self.southern) % 4), 3)

    def _choose(self, occurrences: list[Days], which: Which) -> Days:
        if which == "last":
            fitting = [days for days in occurrences if days.end <= self.today][-1:]
        elif which == "next":
            fitting = [days for days in occurrences if days.start > self.today]
        elif self.prefer_future:
            fitting = [days for days in occurrences if days.end > self.today]
        else:
            fitting = [days for days in occurrences if days.start <= self.today][-1:]
        if not fitting:
            raise ValueError("no year has such a day")
        return fitting[0]


# A pattern, and how to read a match of it. Reading gives None, or raises ValueError, where it is no date after all.
Rule = tuple[re.Pattern[str], Callable[[re.Match[str], Calendar], Days | None]]
