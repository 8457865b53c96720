"""Counts of what is stored. They count memories, never passages."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any

from remembrancer.context import Context
from remembrancer.memory import fading
from remembrancer.records.filters import Filter
from remembrancer.records.items import STATUSES, Memory, Message, Moment, Page, Word
from remembrancer.storage.conditions import equal, in_namespaces, matching
from remembrancer.storage.queries import graph_queries, memory_queries, overview_queries

AGE_BANDS = {"<7d": 7, "7-30d": 30, "30-90d": 90, "90-365d": 365}
OLDEST_BAND = ">1yr"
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
    # By the day that each is about, which for an imported one is not the day when it was saved here.
    by_age: dict[str, int]
    # By how often they were recalled.
    by_use: dict[str, int]
    # How many of them had been saved by the end of each of these days, in UTC.
    growth: dict[date, int]


@dataclass(frozen=True)
class Totals:
    memories: int
    pinned: int
    by_status: dict[str, int]
    moments: int
    words: int
    pages: int
    messages: int
    entities: int
    relationships: int
    links: int
    mean_link_strength: float
    strongest_link: int


@dataclass(frozen=True)
class Breakdown:
    total: int
    recalled: int
    sweep_candidates: int
    # Largest first. A missing value counts under "".
    by_type: dict[str, int]
    by_memory_type: dict[str, int]
    by_project: dict[str, int]
    by_scope: dict[str, int]
    by_domain: dict[str, int]
    by_age: dict[str, int]


def totals(ctx: Context) -> Totals:
    """Over everything that the caller may read."""
    wanted = ctx.caller.confine(Filter(with_agents=True))
    with ctx.read() as tx:
        by_status = dict(overview_queries.by_status(tx, wanted, list(STATUSES)).most_common())
        links = graph_queries.link_strengths(tx, wanted)
        return Totals(
            memories=by_status.get("active", 0),
            pinned=memory_queries.count(tx, replace(wanted, pinned=True)),
            by_status=by_status,
            moments=tx[Moment].count(matching(wanted, "moment")),
            words=tx[Word].count(in_namespaces(wanted) & equal(status="active")),
            pages=tx[Page].count(in_namespaces(wanted), status="active"),
            messages=tx[Message].count(matching(wanted, "message")),
            entities=graph_queries.entity_count(tx, wanted),
            relationships=graph_queries.edge_count(tx, wanted),
            links=len(links),
            mean_link_strength=sum(links) / max(len(links), 1),
            strongest_link=max(links, default=0),
        )


def breakdown(ctx: Context, wanted: Filter) -> Breakdown:
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        groups = memory_queries.groups(tx, wanted, [ctx.now() - timedelta(days) for days in AGE_BANDS.values()])
        sweep_candidates = tx[Memory].count(fading.sweep_candidates(ctx, wanted))

    def by(column: str) -> dict[Any, int]:
        found = Counter[Any]()
        for group in sorted(groups, key=attrgetter(column)):
            found[getattr(group, column)] += group.memories
        return dict(found.most_common())

    ages = by("saved_after")
    return Breakdown(
        total=sum(each.memories for each in groups),
        recalled=by("was_recalled").get(True, 0),
        sweep_candidates=sweep_candidates,
        by_type=by("type"),
        by_memory_type=by("memory_type"),
        by_project=by("project"),
        by_scope=by("scope"),
        by_domain=by("domain"),
        by_age={band: ages.get(len(AGE_BANDS) - at, 0) for at, band in enumerate([*AGE_BANDS, OLDEST_BAND])},
    )


def summary(ctx: Context, wanted: Filter) -> Counts:
    """Costs the same at any size, and heeds only the filter's namespaces and statuses."""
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
        about = Counter({int(day): count for day, count in overview_queries.tally(tx, wanted, "about").items()})
        recalls = overview_queries.tally(tx, wanted, "recalls")
    today = int(ctx.now().timestamp() // 86_400)
    by_age = _by_age(about.total(), lambda days: sum(count for day, count in about.items() if today - day < days))
    by_use = {band: recalls[least] for least, band in USE_BANDS.items()}
    return Insights(**vars(summary(ctx, wanted)), by_age=by_age, by_use=by_use, growth=_growth(by_day, today))


def _by_age(total: int, younger_than: Callable[[int], int]) -> dict[str, int]:
    running = [0, *map(younger_than, AGE_BANDS.values()), total]
    return {
        band: upto - below for band, (below, upto) in zip([*AGE_BANDS, OLDEST_BAND], pairwise(running), strict=True)
    }


def _growth(by_day: Counter[int], today: int) -> dict[date, int]:
    if not by_day:
        return {}
    days = sorted(by_day)
    totals = [0, *accumulate(by_day[day] for day in days)]
    first = min(days[0] - 1, today - 7)
    points = (first + (today - first) * step // _GROWTH_POINTS for step in range(_GROWTH_POINTS + 1))
    return {_EPOCH + timedelta(days=point): totals[bisect_right(days, point)] for point in points}
