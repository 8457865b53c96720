"""A person's memory at a glance: its namespaces, its shape, a day and a month. Each costs the same at any size."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import accumulate

from remembrancer.context import Context
from remembrancer.memory import diary
from remembrancer.memory.statistics import AGE_BANDS, OLDEST_BAND
from remembrancer.records.diary import DiaryEntry, Span
from remembrancer.records.filters import Filter
from remembrancer.records.items import STATUSES
from remembrancer.storage import overview_queries

USE_BANDS = {"0": "0", "1": "1-2", "3": "3-9", "10": "10+"}
_GROWTH_POINTS = 60
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Counts:
    by_status: dict[str, int]
    # Of the memories with the wanted statuses, largest first. "" stands for no project.
    by_type: dict[str, int]
    by_project: dict[str, int]


@dataclass(frozen=True)
class Insights(Counts):
    by_age: dict[str, int]
    # By how often they were recalled.
    by_use: dict[str, int]
    # How many of them had been saved by the end of each of these days, in UTC.
    growth: dict[date, int]


def namespaces(ctx: Context) -> list[str]:
    """The caller's default first, then the others that hold anything, agents' private ones included."""
    with ctx.read() as tx:
        names = set(ctx.caller.namespaces or overview_queries.used_namespaces(tx))
    return [ctx.caller.default_namespace, *sorted(names - {ctx.caller.default_namespace})]


def counts(ctx: Context, wanted: Filter) -> Counts:
    """Heeds only the filter's namespaces and statuses."""
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        by_status = overview_queries.by_status(tx, wanted, list(STATUSES))
        by_type, by_project = overview_queries.tally(tx, wanted, "type"), overview_queries.tally(tx, wanted, "project")
    return Counts(
        {status: by_status[status] for status in STATUSES}, dict(by_type.most_common()), dict(by_project.most_common())
    )


def insights(ctx: Context, wanted: Filter) -> Insights:
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        by_day = Counter({int(day): count for day, count in overview_queries.tally(tx, wanted, "day").items()})
        recalls = overview_queries.tally(tx, wanted, "recalls")
    today = int(ctx.now().timestamp() // 86_400)
    by_age = dict.fromkeys([*AGE_BANDS, OLDEST_BAND], 0)
    for day, count in by_day.items():
        by_age[next((band for band, days in AGE_BANDS.items() if today - day < days), OLDEST_BAND)] += count
    by_use = {band: recalls[least] for least, band in USE_BANDS.items()}
    return Insights(**vars(counts(ctx, wanted)), by_age=by_age, by_use=by_use, growth=_growth(by_day, today))


def on_day(ctx: Context, wanted: Filter, day: date) -> Filter:
    """The filter, narrowed to one of the user's own days."""
    zone = ctx.zone()
    start, next_start = (datetime.combine(each, time(), zone) for each in (day, day + timedelta(days=1)))
    return replace(wanted, about_from=start, about_to=next_start - timedelta(microseconds=1))


def diary_month(ctx: Context, day: date, namespace: str | None = None) -> dict[str, DiaryEntry]:
    """By label, the entries of the month that holds this day, of its weeks and of its days."""
    first, last = diary.days_of("month", diary.label_of("month", day))
    spans: tuple[Span, ...] = ("day", "week", "month")
    labels = {diary.label_of(span, first + timedelta(days=at)) for span in spans for at in range(last.day)}
    with ctx.read() as tx:
        found = tx[DiaryEntry].find(namespace=ctx.caller.namespace(namespace), label=list(labels), hidden=False)
    return {entry.label: entry for entry in sorted(found, key=lambda entry: entry.label)}


def _growth(by_day: Counter[int], today: int) -> dict[date, int]:
    if not by_day:
        return {}
    days = sorted(by_day)
    totals = [0, *accumulate(by_day[day] for day in days)]
    first = min(days[0] - 1, today - 7)
    points = (first + (today - first) * step // _GROWTH_POINTS for step in range(_GROWTH_POINTS + 1))
    return {_EPOCH + timedelta(days=point): totals[bisect_right(days, point)] for point in points}
