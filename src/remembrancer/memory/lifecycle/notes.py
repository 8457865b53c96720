"""Changes to an imported note that leave it the same memory."""

from dataclasses import replace
from datetime import datetime

from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import digest
from remembrancer.records.items import Memory
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import same_words


def restate(tx: Transaction, memory: Memory, draft: Draft, now: datetime) -> Memory:
    """Take a checked draft's fields in place of its own. The earlier state is kept as a revision."""
    versions.keep_revision(tx, memory, now)
    words_digest = digest(same_words(draft.content))
    memory = replace(
        memory, **draft.sent(), words_digest=words_digest, origin=draft.origin, updated_at=now, used_at=now
    )
    tx[Memory].put(memory)
    entity_graph.assert_relations(tx, memory, draft.relations)
    return memory


def relocate(tx: Transaction, memory: Memory, draft: Draft) -> None:
    """Note where its file now is, and keep whatever was edited here."""
    path = (draft.metadata or {})["path"]
    tx[Memory].put(replace(memory, origin=draft.origin, metadata=memory.metadata | {"path": path}))
