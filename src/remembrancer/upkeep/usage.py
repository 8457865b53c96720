"""How much of a memory has fallen out of use."""

from datetime import timedelta

from remembrancer.context import Context
from remembrancer.memory.fading import MAX_IDLE_DAYS
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import equal
from remembrancer.storage.queries import memory_queries


def gone_cold(ctx: Context, wanted: Filter) -> int:
    """How many memories were never recalled and have lain idle for as long as a sweep allows, sweepable or not."""
    since = ctx.now() - timedelta(days=MAX_IDLE_DAYS + 1)
    idle = memory_queries.idle(ctx.caller.confine(wanted), since, unrecalled_since=since)
    with ctx.read() as tx:
        return tx[Memory].count(idle & equal(recall_count=0))
