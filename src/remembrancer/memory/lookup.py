"""Finding an item by id. What the caller may not read does not exist."""

from collections.abc import Sequence
from typing import TypeVar

from remembrancer.context import Context
from remembrancer.errors import InvalidInput, NotFound
from remembrancer.records.filters import Filter
from remembrancer.records.items import Alias, Item, Memory, Message, Moment, Page, Word
from remembrancer.storage.transaction import Transaction

T = TypeVar("T", bound=Item)

ITEM_TYPES: tuple[type[Item], ...] = (Memory, Moment, Word, Message, Page)


def reach(ctx: Context, namespace: str | None = None) -> Filter:
    """One namespace, or all that the caller may read."""
    return ctx.caller.confine(Filter(namespaces=None if namespace is None else (namespace,), with_agents=True))


def find_item(ctx: Context, tx: Transaction, item_id: str, types: Sequence[type[T]], namespace: str | None = None) -> T:
    """The item in whatever state, by its id or by the one that it had in another product."""
    item_id = item_id[:200].strip()
    if namespace is not None:
        namespace = ctx.caller.namespace(namespace)
    alias = tx[Alias].get(item_id)
    for record_type in types:
        item = tx[record_type].get(item_id) or (alias and tx[record_type].get(alias.item_id))
        if item and ctx.caller.may_read(item.namespace) and namespace in (None, item.namespace):
            return item
    what = "memory" if list(types) == [Memory] else "item"
    place = f" in the namespace {namespace!r}" if namespace else ""
    raise NotFound(f"No {what} has the id {item_id!r}{place}. Search or list to find the right id.")


def find_memory(ctx: Context, tx: Transaction, memory_id: str, namespace: str | None = None) -> Memory:
    """A memory that has not been forgotten."""
    memory = find_item(ctx, tx, memory_id, [Memory], namespace)
    if not memory.in_sight:
        raise NotFound(f"{memory.id} was forgotten. Its owner can bring it back with `remembrancer restore`.")
    return memory


def find_active(ctx: Context, tx: Transaction, memory_id: str, namespace: str | None = None) -> Memory:
    memory = find_memory(ctx, tx, memory_id, namespace)
    require_active(memory)
    return memory


def require_active(memory: Memory) -> None:
    if memory.status == "superseded" and memory.superseded_by_id:
        raise InvalidInput(f"{memory.id} was already replaced by {memory.superseded_by_id}. Use that id instead.")
    if memory.status != "active":
        raise InvalidInput(f"{memory.id} is {memory.status}. Save a new memory, or run `remembrancer restore` first.")


def current_message(ctx: Context, message_id: str) -> Message:
    with ctx.read() as tx:
        message = find_item(ctx, tx, message_id, [Message])
    if not message.is_current:
        raise NotFound(f"{message.id} was forgotten. Restore it first.")
    return message
