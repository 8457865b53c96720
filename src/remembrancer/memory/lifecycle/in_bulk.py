"""Erasing many things at once: the hidden messages, or a whole namespace."""

from collections.abc import Sequence

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory import lookup, runs
from remembrancer.memory.lifecycle import erasing, erasures
from remembrancer.records.base import Record
from remembrancer.records.catalogue import has_field, record_types
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import ERASED_CAUSE, Exposure, Hiding, Sparing, Watch
from remembrancer.records.items import Erasure, Item, Memory, Message
from remembrancer.records.projects import Checkout
from remembrancer.records.runs import Change, Run
from remembrancer.storage import undo as journal
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction

_ERASED_PER_TRANSACTION = 200


def hidden_messages(ctx: Context, namespace: str | None = None, limit: int = 100, offset: int = 0) -> list[Message]:
    """Newest first."""
    with ctx.read() as tx:
        order = "created_at DESC, position DESC, id"
        return tx[Message].select(_hidden(ctx, namespace), order=order, limit=limit, offset=offset)


def count_hidden(ctx: Context, namespace: str | None = None) -> int:
    with ctx.read() as tx:
        return tx[Message].count(_hidden(ctx, namespace))


def erase_hidden(ctx: Context, message_ids: Sequence[str] | None = None, namespace: str | None = None) -> int:
    """Erase these hidden messages, or with None all, and the hidden memories that were learned from them."""
    ctx.caller.require_write()
    hidden = _hidden(ctx, namespace)
    with ctx.read() as tx:
        ids = tx[Message].ids(hidden if message_ids is None else hidden & equal(id=list(message_ids)))
    if unknown := set(message_ids or ()) - set(ids):
        raise NotFound(f"No hidden message has the id {min(unknown)[:200]!r}. `remembrancer hidden` lists them.")
    for start in range(0, len(ids), _ERASED_PER_TRANSACTION):
        with ctx.write() as tx:
            messages = tx[Message].select(hidden & equal(id=ids[start : start + _ERASED_PER_TRANSACTION]))
            learned = {each.id: each for message in messages for each in erasing.plan(ctx, tx, message).learned}
            erasures.record_words(ctx, tx, messages, ())
            erasing.erase_items(ctx, tx, [*messages, *learned.values()])
    if message_ids is None:
        with ctx.write() as tx:
            erasing.erase_items(ctx, tx, _learned_copies_of_erased(tx, hidden))
    ctx.store.clear_erased()
    return len(ids)


def _learned_copies_of_erased(tx: Transaction, hidden: Condition) -> list[Memory]:
    """Retention may have removed their messages, through which they would otherwise go."""
    learned = {each.id: each for each in tx[Memory].select(hidden & equal(derived=True, forgotten=False))}
    ids = {each.item_id for each in tx[Hiding].find(item_id=list(learned)) if each.cause_id.startswith(ERASED_CAUSE)}
    return [learned[each] for each in ids]


def namespace_contents(ctx: Context, namespace: str) -> dict[str, int]:
    """How many records of each kind `erase_namespace` would take. Empty if only the backups hold any."""
    namespace = ctx.caller.namespace(namespace)
    with ctx.read() as tx:
        told = [each for each in _namespaced_types() if each not in (Watch, Sparing, Exposure)]
        counts = {each.table: tx[each].count(namespace=namespace) for each in told}
    snapshots = ctx.store.engine.snapshots
    if not any(counts.values()) and not (snapshots and snapshots.hold_namespace(ctx.caller.user, namespace)):
        raise NotFound(f"The namespace {namespace!r} holds nothing. Check its spelling in the list of namespaces.")
    return {table: count for table, count in counts.items() if count}


def erase_namespace(ctx: Context, namespace: str) -> dict[str, int]:
    contents = namespace_contents(ctx, namespace)
    namespace = ctx.caller.namespace(namespace)
    with ctx.write() as tx:
        erase_all_in(ctx, tx, namespace)
    ctx.store.clear_erased()
    return contents


def erase_all_in(ctx: Context, tx: Transaction, namespace: str) -> None:
    projects = lifecycle_queries.projects_only_in(tx, namespace)
    # The diary goes first, which leaves nothing to write again.
    for record_type in sorted(_namespaced_types(), key=lambda each: issubclass(each, Item)):
        if issubclass(record_type, Item):
            erasing.erase_items(ctx, tx, tx[record_type].find(namespace=namespace))
        else:
            ids = tx[record_type].ids(namespace=namespace)
            tx[record_type].delete(*ids)
            journal.drop_changes(tx, ids)
    # Their folders and remotes would still tell what was worked on.
    tx[Checkout].delete(
        *(checkouts := [each.id for each in tx[Checkout].scan() if each.project.casefold() in projects])
    )
    journal.drop_changes(tx, checkouts)
    # Entries that a run removed live on only in its journal.
    changes = tx[Change].find(item_table=DiaryEntry.table, outcome=None)
    tx[Change].delete(*(each.id for each in changes if (each.earlier or {}).get("namespace") == namespace))
    imports = [each for each in tx[Run].scan() if "file" in each.report]
    tx[Run].put(*(runs.without_file(each) for each in imports if namespace in runs.namespaces_of(each)))
    tx.note_erasure()
    # Tells the backups, which may hold more than the store did.
    tx[Erasure].put(Erasure(id=erasures.namespace_key(namespace), namespace=namespace, erased_at=ctx.now()))


def _hidden(ctx: Context, namespace: str | None) -> Condition:
    return log_queries.hidden(lookup.reach(ctx, namespace))


def _namespaced_types() -> list[type[Record]]:
    return [each for each in record_types().values() if has_field(each, "namespace") and each is not Erasure]
