"""Changing a memory in place, and reading how it changed."""

from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta

from remembrancer.context import Context
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks, lookup
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.drafts import Details
from remembrancer.memory.graph import entity_graph
from remembrancer.records.base import digest, new_id
from remembrancer.records.items import Memory, Revision
from remembrancer.storage.queries import memory_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import classify
from remembrancer.text.indexing.terms import same_words

_HIGHEST_PRIORITY_NUMBER = 1_000_000


@dataclass(frozen=True)
class History:
    memory: Memory
    # The whole line of replacements that it belongs to, oldest first.
    versions: list[Memory]
    # Its own earlier states, oldest first.
    revisions: list[Revision]


def get(ctx: Context, memory_id: str) -> Memory:
    with ctx.read() as tx:
        return lookup.find_memory(ctx, tx, memory_id)


def is_embedded(ctx: Context, memory: Memory) -> bool:
    with ctx.read() as tx:
        return tx.index.is_embedded(memory.id)


def edit(ctx: Context, memory_id: str, details: Details) -> Memory:
    """Set the fields that were sent, under the same id. The earlier state is kept as a revision."""
    changes = details.checked().sent()
    if not changes:
        raise InvalidInput("There is nothing to change. Send at least one field besides the id.")
    if "namespace" in changes:
        changes["namespace"] = ctx.caller.namespace(changes["namespace"])
    if content := changes.get("content"):
        changes |= {"words_digest": digest(same_words(content)), "domain": classify.domain(content)}
    with ctx.write() as tx:
        old = lookup.find_active(ctx, tx, memory_id)
        if replace(old, **changes) == old:
            return old
        now = ctx.now()
        memory = replace(old, **changes, updated_at=now, used_at=now, derived=False)
        reworded = (memory.content, memory.namespace) != (old.content, old.namespace)
        memory = replace(memory, digested=memory.digested and not reworded)
        keep_revision(tx, old, now)
        tx[Memory].put(memory)
        if reworded:
            diary_writing.invalidate(ctx, tx, [old])
            diary_writing.rewrite_stale(ctx, tx)
        entity_graph.refresh_mentions(tx, [memory])
    ctx.embeddings.embed_saved(ctx.caller.user, memory.id)
    return memory


def keep_revision(tx: Transaction, memory: Memory, now: datetime) -> None:
    # Cursors rely on these times rising, whatever the clock does.
    last = memory_queries.last_edit(tx)
    replaced_at = now if last is None else max(now, last + timedelta(microseconds=1))
    kept = {each.name: getattr(memory, each.name) for each in fields(Revision) if hasattr(memory, each.name)}
    kept |= {"id": new_id("rev"), "memory_id": memory.id, "replaced_at": replaced_at}
    tx[Revision].put(Revision(**kept))


def history(ctx: Context, memory_id: str) -> History:
    """For the memory's owner, so a forgotten one is shown too."""
    with ctx.read() as tx:
        memory = newest = lookup.find_item(ctx, tx, memory_id, [Memory])
        seen = {memory.id}
        while (later := tx[Memory].get(newest.superseded_by_id or "")) and later.id not in seen:
            newest = later
            seen.add(later.id)
        versions = [each for each in with_earlier_versions(tx, newest) if ctx.caller.may_read(each.namespace)]
        revisions = [each for each in tx[Revision].find(memory_id=memory.id) if ctx.caller.may_read(each.namespace)]
    versions.sort(key=lambda version: (version.superseded_by_id is None, version.created_at))
    return History(memory, versions, sorted(revisions, key=lambda revision: revision.replaced_at))


def with_earlier_versions(tx: Transaction, memory: Memory) -> list[Memory]:
    found, latest = {memory.id: memory}, [memory.id]
    while latest:
        earlier = [each for each in tx[Memory].find(superseded_by_id=latest) if each.id not in found]
        found |= {each.id: each for each in earlier}
        latest = [each.id for each in earlier]
    return list(found.values())


def pin(ctx: Context, memory_id: str, priority: int = 1, label: str = "") -> Memory:
    """A lower priority number comes first."""
    label = checks.label("label", label)
    priority = min(max(priority, 0), _HIGHEST_PRIORITY_NUMBER)
    with ctx.write() as tx:
        memory = lookup.find_active(ctx, tx, memory_id)
        memory = replace(memory, pin_priority=priority, pin_label=label, derived=False)
        tx[Memory].put(memory)
    return memory


def unpin(ctx: Context, memory_id: str) -> bool:
    """Whether it was pinned."""
    with ctx.write() as tx:
        memory = lookup.find_memory(ctx, tx, memory_id)
        if memory.pinned:
            tx[Memory].put(replace(memory, pin_priority=None, pin_label="", used_at=ctx.now()))
    return memory.pinned
