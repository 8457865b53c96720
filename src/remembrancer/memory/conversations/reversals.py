"""What has taken the place of a decision: a later memory, or a line that the nightly pass has yet to learn from."""

from collections.abc import Sequence

from remembrancer.memory.conversations.remarks import remarks
from remembrancer.memory.judging.relations import OUTDATES
from remembrancer.models.judging.judges import Judges
from remembrancer.recall.search import Hit
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.records.review import Proposal
from remembrancer.storage.transaction import Transaction
from remembrancer.text.quoting import unquote

_LONGEST_CHAIN = 20


def newest_version(tx: Transaction, memory: Memory) -> Memory:
    """Itself, unless a current memory seems to outdate or repeat it."""
    for _ in range(_LONGEST_CHAIN):
        links = tx[Proposal].find(other_id=memory.id, kind=["outdated", "repeat"], status="pending")
        later = [each for each in tx[Memory].get_many(link.memory_id for link in links).values() if each.is_current]
        if not later:
            break
        memory = max(later, key=lambda each: each.about_at)
    return memory


def stated_in(tx: Transaction, line: Message) -> list[Hit[Searchable]]:
    """The stretches of the person's line that are worth knowing later."""
    return [Hit(line, (each.spans[0][0], each.spans[-1][1]), each.chance, {}) for each in remarks(tx, line)]


def as_they_stand(
    judges: Judges, hits: Sequence[Hit[Searchable]], statements: Sequence[Hit[Searchable]]
) -> list[Hit[Searchable]]:
    """Each hit, or in its place the latest of the statements that reverses it."""
    pairs = [
        (at, later)
        for later in sorted(statements, key=lambda each: each.item.created_at)
        for at, hit in enumerate(hits)
        if later.item.created_at > hit.item.created_at
    ]
    relations = judges.pairs([(unquote(hits[at].passage).words, later.passage) for at, later in pairs])
    reversed_by = {at: later for (at, later), each in zip(pairs, relations, strict=True) if each.outdates >= OUTDATES}
    return list({each.item.id: each for each in (reversed_by.get(at, hit) for at, hit in enumerate(hits))}.values())
