"""Which messages, and which sentences of them, a memory came from."""

from collections.abc import Sequence

from remembrancer.context import Context
from remembrancer.records.base import digest
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory, Message, Revision, Searchable
from remembrancer.storage.transaction import Transaction
from remembrancer.text import sources
from remembrancer.text.quoting import unquote
from remembrancer.text.sources import Span


def record(tx: Transaction, memories: Sequence[Memory]) -> None:
    """For memories that were just learned."""
    messages = tx[Message].get_many(each for memory in memories for each in memory.source_message_ids)
    tx[Citation].put(
        *(
            Citation(
                id=digest(memory.id, each),
                memory_id=memory.id,
                message_id=each,
                spans=sources.flat(_quoted(memory.content, messages[each])) if each in messages else (),
            )
            for memory in memories
            for each in memory.source_message_ids
        )
    )


def spans(tx: Transaction, memory: Memory, message: Message) -> list[Span]:
    """As recorded or else, as for what store format 1 learned, as the memory's first wording shows."""
    citation = tx[Citation].get(digest(memory.id, message.id))
    if citation and citation.spans:
        return sources.paired(citation.spans)
    first = min(tx[Revision].find(memory_id=memory.id), key=lambda each: each.replaced_at, default=memory)
    return _quoted(first.content, message)


def cited_by(ctx: Context, tx: Transaction, item: Searchable) -> list[Message]:
    """Those in a namespace that the memory is or was in. Anyone may cite any id, which must give no way into others."""
    if not (isinstance(item, Memory) and item.source_message_ids):
        return []
    homes = {item.namespace, *(each.namespace for each in tx[Revision].find(memory_id=item.id))}
    cited = tx[Message].find(id=list(item.source_message_ids))
    return [each for each in cited if each.namespace in homes and ctx.caller.may_read(each.namespace)]


def learned_from(tx: Transaction, message_ids: list[str]) -> list[Memory]:
    """Without those that the person has since edited, pinned or saved, and so made their own."""
    return [each for each in citing(tx, message_ids) if each.derived]


def citing(tx: Transaction, message_ids: list[str]) -> list[Memory]:
    return tx[Memory].find(id=[each.memory_id for each in tx[Citation].find(message_id=message_ids)])


def _quoted(content: str, message: Message) -> list[Span]:
    return sources.source_spans(unquote(content).words, message.content)
