"""Moments: a person's own words, kept for good. They are never repeats and never fade."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from remembrancer.context import Context
from remembrancer.memory import checks, lookup
from remembrancer.memory.lifecycle import states, versions
from remembrancer.records.base import new_id
from remembrancer.records.filters import Filter
from remembrancer.records.items import Message, Moment
from remembrancer.storage.queries import log_queries


def keep(
    ctx: Context,
    content: str,
    message_ids: Sequence[str] = (),
    namespace: str | None = None,
    *,
    said_at: datetime | None = None,
) -> Moment:
    moment = Moment(
        id=new_id("pcz"),
        namespace=ctx.caller.namespace(namespace),
        content=checks.text("content", content),
        context_message_ids=checks.labels("context_message_ids", message_ids),
        created_at=said_at or ctx.now(),
    )
    with ctx.write() as tx:
        tx[Moment].put(moment)
    ctx.embeddings.embed_saved(ctx.caller.user, moment.id)
    return moment


def keep_message(ctx: Context, message_id: str) -> Moment:
    """Keep a logged line, word for word and under the time when it was said."""
    message = lookup.current_message(ctx, message_id)
    return keep(ctx, message.content, [message.id], message.namespace, said_at=message.created_at)


def lines_behind(ctx: Context, moments: Sequence[Moment]) -> dict[str, Message]:
    """By a moment's id, the logged line that it was kept from, if that is still in sight."""
    with ctx.read() as tx:
        cited = tx[Message].get_many(each for moment in moments for each in moment.context_message_ids)
    return {
        moment.id: line
        for moment in moments
        for line in map(cited.get, moment.context_message_ids)
        # An assistant may cite the lines around it too.
        if line and line.is_current and line.namespace == moment.namespace
        if line.created_at == moment.created_at or moment.content in line.content
    }


def place_of(ctx: Context, moment_id: str) -> tuple[Moment, int]:
    """With how many come before it in `newest`."""
    with ctx.read() as tx:
        moment = lookup.find_item(ctx, tx, moment_id, [Moment])
        return moment, log_queries.count_newer_moments(tx, Filter(namespaces=(moment.namespace,)), moment)


def edit(ctx: Context, moment_id: str, content: str, based_on: str | None = None) -> Moment:
    content = checks.text("content", content)
    with ctx.write() as tx:
        old = lookup.find_item(ctx, tx, moment_id, [Moment])
        versions.require_seen(old, based_on)
        versions.revise(tx, old, moment := replace(old, content=content), ctx.now())
    ctx.embeddings.embed_saved(ctx.caller.user, moment.id)
    return moment


def unkeep(ctx: Context, moment_id: str) -> Moment:
    """Archive a moment without forgetting it, so the line that it was kept from stays in sight."""
    with ctx.write() as tx:
        moment = lookup.find_item(ctx, tx, moment_id, [Moment])
        states.shelve(tx, [moment] if moment.status == "active" else [], ctx.now())
        return lookup.find_item(ctx, tx, moment.id, [Moment])


def newest(ctx: Context, wanted: Filter, limit: int, offset: int = 0) -> list[Moment]:
    with ctx.read() as tx:
        return log_queries.newest_moments(tx, ctx.caller.confine(wanted), limit, offset)
