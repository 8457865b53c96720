"""What is derived follows the items. Every write ends here, whoever made it, so no caller can leave a step out."""

from collections.abc import Callable, Sequence

from remembrancer.context import Context
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.forgetting import credentials, fingerprints, hiding
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import Record
from remembrancer.records.forgetting import Exposure, Hiding, Sparing
from remembrancer.records.graph import Naming
from remembrancer.records.items import EarlierText, Item, Memory, Searchable
from remembrancer.records.review import Proposal
from remembrancer.storage.transaction import Transaction

# What a proposal about a memory was judged on.
_JUDGED = ("content", "namespace", "project", "scope", "language")


def follow(ctx: Context, tx: Transaction) -> None:
    """No run records any of this. An undo reverses the items, and this follows them back."""
    tx = tx.for_run(None)
    while tx.consequences.changed:
        pairs = _first_and_last(tx.consequences.changed)
        tx.consequences.changed.clear()
        _follow_removals(ctx, tx, [before for before, after in pairs if after is None])
        credentials.follow(
            tx, [new for old, new in pairs if new and (old.text, old.namespace) != (new.text, new.namespace)]
        )
        changed = [(old, new) for old, new in pairs if isinstance(old, Searchable) and isinstance(new, Searchable)]
        for before, after in changed:
            if after.is_forgotten and (not before.is_forgotten or before.content != after.content):
                _follow_forgetting(ctx, tx, after)
            elif before.is_forgotten and not after.is_forgotten:
                _follow_restoring(ctx, tx, after)
        diary_writing.invalidate(
            ctx, tx, [each for pair in changed if _told(pair[0]) != _told(pair[1]) for each in pair]
        )
        _follow_edits(tx, [(old, new) for old, new in changed if isinstance(old, Memory) and isinstance(new, Memory)])
    diary_writing.rewrite_stale(ctx, tx)


def arrived(
    ctx: Context, tx: Transaction, records: Sequence[Record], sparing: Callable[[str], bool] = lambda cause_id: False
) -> None:
    """For imported records: one that comes forgotten hides what is here, and what is forgotten here hides them."""
    for record in records:
        if isinstance(record, Searchable) and record.is_forgotten:
            _follow_forgetting(ctx, tx.for_run(None), record)
    hiding.hide_new_repeats(ctx, tx, records, sparing)
    credentials.note(tx.for_run(None), [each for each in records if isinstance(each, Item)])


def _first_and_last(changes: Sequence[tuple[Item, Item | None]]) -> list[tuple[Item, Item | None]]:
    first = {before.id: before for before, _ in reversed(changes)}
    return [(first[item_id], after) for item_id, after in {before.id: after for before, after in changes}.items()]


def _told(item: Searchable) -> tuple[str, str] | None:
    """What the diary may tell of an item. It quotes a learned memory's message, and never the memory."""
    is_learned = isinstance(item, Memory) and item.derived
    return (item.namespace, item.content) if item.in_sight and not is_learned else None


def _follow_forgetting(ctx: Context, tx: Transaction, item: Searchable) -> None:
    fingerprints.watch(tx, item, hiding.conceal(ctx, tx, [item], item.id))
    if isinstance(item, Memory):
        versions.forget_earlier(ctx, tx, item)


def _follow_restoring(ctx: Context, tx: Transaction, item: Searchable) -> None:
    hiding.end_causes(ctx, tx, [item.id])
    if isinstance(item, Memory):
        versions.restore_earlier(ctx, tx, item)


def _follow_edits(tx: Transaction, pairs: list[tuple[Memory, Memory]]) -> None:
    edited = [new for old, new in pairs if any(getattr(old, name) != getattr(new, name) for name in _JUDGED)]
    # A date that only followed the time zone is the same date.
    edited += [
        new for old, new in pairs if (old.occurred_on or old.occurred_at) != (new.occurred_on or new.occurred_at)
    ]
    if ids := [each.id for each in edited]:
        withdrawn = tx[Proposal].ids(memory_id=ids, status="pending") + tx[Proposal].ids(other_id=ids, status="pending")
        tx[Proposal].delete(*withdrawn)
        # Whatever still holds is proposed again.
        tx[Memory].mark(ids, digested=False, judged=False, private=1.0, sensitive=1.0)
    for redated in (new for old, new in pairs if old.about_at != new.about_at):
        tx[Naming].mark(tx[Naming].ids(memory_id=redated.id), memory_at=redated.about_at)
    if renamed := [new for old, new in pairs if (old.content, old.entities) != (new.content, new.entities)]:
        entity_graph.refresh_mentions(tx, renamed)


def _follow_removals(ctx: Context, tx: Transaction, items: list[Item]) -> None:
    if ids := [item.id for item in items]:
        tx[EarlierText].delete(*tx[EarlierText].ids(item_id=ids))
        tx[Hiding].delete(*tx[Hiding].ids(item_id=ids))
        tx[Sparing].delete(*tx[Sparing].ids(item_id=ids))
        tx[Exposure].delete(*ids)
        # An erase has by now given what must stay hidden another cause.
        hiding.end_causes(ctx, tx, ids)
        diary_writing.invalidate(ctx, tx, [each for each in items if isinstance(each, Searchable) and _told(each)])
