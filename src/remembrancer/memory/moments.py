"""Moments: a person's own words, kept for good. They are never repeats and never fade."""

from collections.abc import Sequence
from dataclasses import replace

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory import checks, lookup
from remembrancer.memory.lifecycle import states, versions
from remembrancer.records.base import new_id
from remembrancer.records.filters import Filter
from remembrancer.records.items import Message, Moment
from remembrancer.storage.queries import log_queries


def keep(ctx: Context, content: str, message_ids: Sequence[str] = (), namespace: str | None = None) -> Moment:
    moment = Moment(
        id=new_id("pcz"),
        namespace=ctx.caller.namespace(namespace),
        content=checks.text("content", content),
        context_message_ids=checks.labels("context_message_ids", message_ids),
        created_at=ctx.now(),
    )
    with ctx.write() as tx:
        tx[Moment].put(moment)
    ctx.embeddings.embed_saved(ctx.caller.user, moment.id)
    return moment


def keep_message(ctx: Context, message_id: str) -> Moment:
    """Keep a logged line, word for word."""
    with ctx.read() as tx:
        message = lookup.find_item(ctx, tx, message_id, [Message])
    if not message.is_current:
        raise NotFound(f"{message.id} was forgotten. Restore it first.")
    return keep(ctx, message.content, [message.id], message.namespace)


def edit(ctx: Context, moment_id: str, content: str) -> Moment:
    content = checks.text("content", content)
    with ctx.write() as tx:
        old = lookup.find_item(ctx, tx, moment_id, [Moment])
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
