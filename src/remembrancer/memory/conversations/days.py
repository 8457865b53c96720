"""Finding the days on which something was said."""

from dataclasses import dataclass
from datetime import date, timedelta

from remembrancer.context import Context
from remembrancer.memory import listing, lookup
from remembrancer.records.filters import Filter
from remembrancer.records.items import Message
from remembrancer.storage.queries import log_queries


@dataclass(frozen=True)
class Nearest:
    before: date | None
    after: date | None


@dataclass(frozen=True)
class Place:
    message: Message
    day: date
    # How many of that day's messages come before it.
    offset: int


def nearest(ctx: Context, wanted: Filter, day: date) -> Nearest:
    """The closest days on either side that have a conversation."""
    wanted, zone = ctx.caller.confine(wanted), ctx.zone()
    start = listing.on_day(ctx, wanted, day).about_from
    end = listing.on_day(ctx, wanted, day + timedelta(days=1)).about_from
    assert start and end
    with ctx.read() as tx:
        times = log_queries.last_before(tx, wanted, start), log_queries.first_from(tx, wanted, end)
    return Nearest(*(each and each.astimezone(zone).date() for each in times))


def place_of(ctx: Context, message_id: str) -> Place:
    message = lookup.current_message(ctx, message_id)
    day = message.created_at.astimezone(ctx.zone()).date()
    that_day = listing.on_day(ctx, Filter(namespaces=(message.namespace,)), day)
    with ctx.read() as tx:
        return Place(message, day, log_queries.count_before(tx, that_day, message))
