"""Counts of what is stored. They count memories, never passages."""

from dataclasses import dataclass, replace
from datetime import timedelta

from remembrancer.context import Context
from remembrancer.memory import fading
from remembrancer.records.filters import Filter
from remembrancer.records.items import STATUSES, Memory, Message, Moment, Page, Word
from remembrancer.storage import graph_queries, memory_queries
from remembrancer.storage.conditions import equal, in_namespaces, matching

AGE_BANDS = {"<7d": 7, "7-30d": 30, "30-90d": 90, "90-365d": 365}
OLDEST_BAND = ">1yr"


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
        by_status = memory_queries.tally(tx, replace(wanted, statuses=STATUSES), "status")
        links = graph_queries.link_strengths(tx, wanted)
        return Totals(
            memories=by_status.get("active", 0),
            pinned=memory_queries.count(tx, replace(wanted, pinned=True)),
            by_status=by_status,
            moments=tx[Moment].count(matching(wanted, "moment")),
            words=tx[Word].count(in_namespaces(wanted) & equal(status="active")),
            pages=tx[Page].count(in_namespaces(wanted)),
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
        total = memory_queries.count(tx, wanted)
        by_age, counted = {}, 0
        for band, days in AGE_BANDS.items():
            younger = memory_queries.count_saved_after(tx, wanted, ctx.now() - timedelta(days=days))
            by_age[band], counted = younger - counted, younger
        return Breakdown(
            total=total,
            recalled=memory_queries.count_recalled(tx, wanted),
            sweep_candidates=tx[Memory].count(fading.sweep_candidates(ctx, wanted)),
            by_type=memory_queries.tally(tx, wanted, "type"),
            by_memory_type=memory_queries.tally(tx, wanted, "memory_type"),
            by_project=memory_queries.tally(tx, wanted, "project"),
            by_scope=memory_queries.tally(tx, wanted, "scope"),
            by_domain=memory_queries.tally(tx, wanted, "domain"),
            by_age=by_age | {OLDEST_BAND: total - counted},
        )
