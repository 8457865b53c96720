"""Earlier versions: a memory that another replaced, and the text that an item had before an edit."""

from dataclasses import fields, replace
from datetime import datetime, timedelta

from remembrancer.context import Context
from remembrancer.errors import Conflict
from remembrancer.records.base import new_id
from remembrancer.records.forgetting import Hiding
from remembrancer.records.items import EarlierText, Memory, Moment, Page, Replacement, Revision, Word
from remembrancer.records.review import Proposal, proposal_id
from remembrancer.storage import undo as journal
from remembrancer.storage.queries import memory_queries
from remembrancer.storage.transaction import Transaction


def superseded(old: Memory, successor_id: str | None, how: Replacement, *, since: datetime, now: datetime) -> Memory:
    return replace(
        old, status="superseded", status_at=now, superseded_by_id=successor_id, replaced_how=how, valid_until=since
    )


def supersede(
    tx: Transaction,
    old: Memory,
    successor_id: str | None,
    *,
    since: datetime,
    now: datetime,
    how: Replacement = "named",
) -> None:
    tx[Memory].put(superseded(old, successor_id, how, since=since, now=now))


def as_current(memory: Memory, now: datetime) -> Memory:
    return replace(
        memory, status="active", status_at=now, used_at=now, superseded_by_id=None, replaced_how=None, valid_until=None
    )


def revise(tx: Transaction, old: Moment | Word | Page, new: Moment | Word | Page, now: datetime) -> None:
    """Store the new state of a moment, word or page, and keep how it read before."""
    renamed = {"name": [old.name]} if isinstance(old, Page) and isinstance(new, Page) and old.name != new.name else {}
    if (before := _wording(old)) != _wording(new) or renamed:
        content, details = before[0], before[1] | renamed
        earlier = EarlierText(
            id=new_id("rev"), namespace=old.namespace, item_id=old.id, replaced_at=now, content=content, details=details
        )
        tx[EarlierText].put(earlier)
    tx[type(new)].put(new)


def require_seen(item: Memory | Moment | Word | Page, based_on: str | None) -> None:
    """None says that the writer does not care what it overwrites."""
    if based_on is not None and based_on != item.version:
        text = "\n".join([item.text, *item.aliases, *item.examples]) if isinstance(item, Word) else item.content
        what = f"The page {item.name!r}" if isinstance(item, Page) else item.id
        raise Conflict(f"{what} holds text that you have not seen. Open it again, then edit it.", text, item.version)


def keep_revision(tx: Transaction, memory: Memory, now: datetime) -> None:
    # Cursors rely on these times rising, whatever the clock does.
    last = memory_queries.last_edit(tx)
    replaced_at = now if last is None else max(now, last + timedelta(microseconds=1))
    kept = {each.name: getattr(memory, each.name) for each in fields(Revision) if hasattr(memory, each.name)}
    kept |= {"id": new_id("rev"), "memory_id": memory.id, "replaced_at": replaced_at}
    tx[Revision].put(Revision(**kept))


def how_replaced(tx: Transaction, old: Memory, successor: Memory) -> Replacement | None:
    """As recorded or else, for store format 1, as far as the two memories show."""
    if old.replaced_how:
        return old.replaced_how
    # Only `overwrite` guessed. It gave no reason, and neither `remember` nor the command line had it.
    was_made_for_it = successor.supersedes_id == old.id and successor.created_at == old.status_at
    came_without_overwrite = was_made_for_it and not successor.sweepable and successor.source in ("mcp", "cli")
    has_reason = successor.supersedes_id == old.id and successor.reason
    if (
        came_without_overwrite
        or has_reason
        or tx[Proposal].count(id=proposal_id(old.id, successor.id), status="approved")
    ):
        return "named"
    return "guessed" if successor.sweepable else None


def earlier(ctx: Context, tx: Transaction, memory: Memory) -> tuple[list[Memory], list[Memory]]:
    """The versions that someone replaced by name, however far back, and those that were retired in any other way."""
    named, others, latest = {memory.id: memory}, [], [memory.id]
    while latest:
        found = [each for each in tx[Memory].find(superseded_by_id=latest) if each.id not in named]
        latest = []
        for each in (each for each in found if ctx.caller.may_read(each.namespace)):
            if how_replaced(tx, each, named[str(each.superseded_by_id)]) == "named":
                named[each.id] = each
                latest.append(each.id)
            else:
                others.append(each)
    return list(named.values())[1:], others


def current_version(ctx: Context, tx: Transaction, memory: Memory) -> Memory | None:
    """The active memory that stands in its place. One that took it by a guess may be about something else."""
    seen = {memory.id}
    while (later := tx[Memory].get(memory.superseded_by_id or "")) and later.id not in seen:
        if how_replaced(tx, memory, later) == "guessed":
            return None
        if later.status == "active":
            return later if ctx.caller.may_read(later.namespace) else None
        seen.add(later.id)
        memory = later
    return None


def forget_earlier(ctx: Context, tx: Transaction, memory: Memory) -> None:
    """Forgetting covers the earlier versions. They stay history, out of sight."""
    history = [each for each in earlier(ctx, tx, memory)[0] if each.status == "superseded" and not each.forgotten]
    _put_quietly(tx, [(each, replace(each, forgotten=True, hidden=True)) for each in history])


def restore_earlier(ctx: Context, tx: Transaction, memory: Memory) -> None:
    """But for those that were also forgotten by their own ids, and what came before those."""
    returning, pairs = {memory.id}, []
    for each in earlier(ctx, tx, memory)[0]:
        if each.status == "superseded" and each.superseded_by_id in returning:
            returning.add(each.id)
            pairs.append((each, replace(each, forgotten=False, hidden=tx[Hiding].count(item_id=each.id) > 0)))
    _put_quietly(tx, pairs)


def _put_quietly(tx: Transaction, pairs: list[tuple[Memory, Memory]]) -> None:
    tx.for_run(None)[Memory].put(*(new for _, new in pairs))
    journal.restamp(tx, pairs)


def _wording(item: Moment | Word | Page) -> tuple[str, dict[str, list[str]]]:
    if isinstance(item, Word):
        return item.text, {"aliases": list(item.aliases), "examples": list(item.examples)}
    return item.content, {}
