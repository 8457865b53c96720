"""Archiving what has gone unused. Nothing here destroys, and every sweep can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from remembrancer.context import Context
from remembrancer.memory import runs
from remembrancer.memory.lifecycle import states
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.queries import memory_queries, night_queries

MAX_IDLE_DAYS = 90
MAX_IDLE_DAYS_IF_RECALLED = 365
LASTING_IMPORTANCE = 0.8


@dataclass(frozen=True)
class Swept:
    memories: list[Memory]
    remaining: int
    run_id: str | None = None


def sweep_candidates(ctx: Context, wanted: Filter) -> Condition:
    now = ctx.now()
    # "Over 90 whole days" begins with the 91st.
    idle = memory_queries.idle(
        ctx.caller.confine(wanted),
        now - timedelta(days=MAX_IDLE_DAYS_IF_RECALLED + 1),
        unrecalled_since=now - timedelta(days=MAX_IDLE_DAYS + 1),
    )
    return idle & memory_queries.may_fade(LASTING_IMPORTANCE) & equal(sweepable=True)


def sweep(ctx: Context, *, dry_run: bool = False) -> Swept:
    everything = Filter(with_agents=True)
    with ctx.read() if dry_run else ctx.write() as tx:
        memories = tx[Memory].select(sweep_candidates(ctx, everything))
        remaining = memory_queries.count(tx, ctx.caller.confine(everything)) - len(memories)
        if dry_run:
            return Swept(memories, remaining)
        run = runs.begin(ctx, tx, "sweep", ctx.caller.namespaces)
        states.shelve(tx.for_run(run.id), memories, ctx.now())
        runs.finish(ctx, tx, run.id, {"archived": len(memories)})
    return Swept(memories, remaining, run.id)


def expiring(ctx: Context) -> Condition:
    """The memories that the nightly pass archives once they have been idle for long enough."""
    fading = equal(status="active") & memory_queries.may_fade(LASTING_IMPORTANCE)
    return fading if ctx.settings.expire_all_memories else fading & night_queries.LEARNED


def expired(ctx: Context) -> Condition:
    return night_queries.unused_since(ctx.now() - timedelta(days=ctx.settings.expire_after_days)) & expiring(ctx)


def expiry_times(ctx: Context, memories: Sequence[Memory]) -> dict[str, datetime]:
    """By id, when the nightly pass will archive each, unless it is used first."""
    with ctx.read() as tx:
        ids = set(tx[Memory].ids(expiring(ctx), id=[memory.id for memory in memories]))
    lifetime = timedelta(days=ctx.settings.expire_after_days)
    return {memory.id: memory.used_at + lifetime for memory in memories if memory.id in ids}
