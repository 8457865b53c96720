"""Which users have work for the background. A few queries cover them all, so the idle cost nothing."""

from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.memory.diary import diary_writing
from remembrancer.models.encoder.files import EARLIER_DEFAULTS
from remembrancer.nightly import expiry
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.storage.queries import judging_queries, night_queries


def with_backlog(ctx: Context) -> list[Context]:
    with ctx.read() as tx:
        return [ctx.acting_as(Caller(user)) for user in night_queries.users_with_backlog(tx)]


def with_earlier_default(ctx: Context) -> list[Context]:
    """Users whose vectors an earlier release's default model made."""
    with ctx.read() as tx:
        return [ctx.acting_as(Caller(user)) for user in night_queries.users_with_vectors_of(tx, list(EARLIER_DEFAULTS))]


def with_unjudged(ctx: Context) -> list[Context]:
    with ctx.read() as tx:
        return [ctx.acting_as(Caller(user)) for user in judging_queries.users_with_backlog(tx)]


def with_finished_days(ctx: Context) -> set[str]:
    """Users with something unread from before their own midnight."""
    with ctx.read() as tx:
        unread = night_queries.oldest_unread(tx)
    now, usual = ctx.now(), ctx.settings.timezone
    return {
        user
        for user, zone, oldest in unread
        if oldest < diary_writing.day_of("", now, ZoneInfo(zone or usual)).stretch.start
    }


def with_work_to_redo(ctx: Context) -> set[str]:
    """Users with memories that store format 1 learned, or with diary entries that were written before the judging."""
    with ctx.read() as tx:
        waiting = night_queries.users_with(tx, DiaryEntry, night_queries.AWAITING_JUDGES)
        return {*night_queries.users_relearning(tx), *waiting}


def with_upkeep(ctx: Context) -> set[str]:
    with ctx.read() as tx:
        checks = expiry.checks(ctx.acting_as(Caller()))
        return {user for check in checks for user in night_queries.users_with(tx, *check)}
