"""Turning what a person said into memories."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.forgetting import citations
from remembrancer.memory.forgetting.fingerprints import NamespaceMatcher
from remembrancer.nightly import neighbours
from remembrancer.nightly.neighbours import Statement
from remembrancer.records.items import Memory, Message, Type
from remembrancer.storage.transaction import Transaction
from remembrancer.text.claims import claim_terms
from remembrancer.text.quoting import attribute, unquote
from remembrancer.text.remarks import Remark, remarks
from remembrancer.text.worth import LASTING

SOURCE = "nightly"
# Below a deliberate save's.
_IMPORTANCE = 0.4
_CONFIDENCE = 0.6
_KNOWN_SHARE = 0.85
_ECHO_WEIGHT = 3.0
_LEAST_AFTER_ECHO = 2.0
_ECHO_CHARACTERS = 2_000


@dataclass(frozen=True)
class Fact:
    content: str
    type: Type
    about_at: datetime
    sources: Sequence[Message]


def plain_facts(messages: Sequence[Message], zone: ZoneInfo) -> list[Fact]:
    facts = []
    # For each conversation, the terms that each person has used so far.
    used: dict[str, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))
    for message in (each for each in messages if each.role == "user"):
        speakers = used[message.conversation_id]
        others = [terms for name, terms in speakers.items() if name != message.name]
        if message.name:
            speakers[message.name].update(claim_terms(message.content[:_ECHO_CHARACTERS]))
        for remark in (each for each in remarks(message.content, LASTING) if not _echoes(each, others)):
            content, about_at = attribute(remark.text, message.name, message.created_at.astimezone(zone))
            facts.append(Fact(content, remark.type, about_at, [message]))
    return facts


def new_memories(ctx: Context, tx: Transaction, facts: Sequence[Fact], unstored: Sequence[Memory] = ()) -> list[Memory]:
    """Memories for those of the facts that are neither known nor forgotten. They are not yet stored."""
    found: list[Statement] = []
    planned = [Statement.of(each) for each in unstored]
    matcher = NamespaceMatcher(ctx, tx, facts[0].sources[0].namespace) if facts else None
    for fact in facts:
        new = Statement.of(_memory(ctx, fact))
        known = [*planned, *found, *neighbours.stored_around(tx, new)]
        if not any(_covers(each, new) for each in known) and not (matcher and matcher.causes(new.words, new.speaker)):
            found.append(new)
    return [each.memory for each in found]


def store(ctx: Context, tx: Transaction, memories: Sequence[Memory], message_ids: list[str]) -> list[Memory]:
    """Store what was learned from these messages, unless it was forgotten or read by another pass meanwhile."""
    standing = set(tx[Message].ids(id=message_ids, status="active", hidden=False, digested=False))
    kept = [each for each in memories if standing.issuperset(each.source_message_ids)]
    if kept and (matcher := NamespaceMatcher(ctx, tx, kept[0].namespace)):
        kept = [each for each in kept if not matcher.causes(*reversed(unquote(each.content)))]
    tx[Memory].put(*kept)
    # They go with their memory, so the journal need not know of them.
    citations.record(tx.for_run(None), kept)
    tx[Message].mark(message_ids, digested=True)
    return kept


def _echoes(remark: Remark, others: list[set[str]]) -> bool:
    """Among several people, a slight remark in another's words is a response to them, and no news."""
    terms = claim_terms(remark.text) if others else ()
    borrowed = sum(any(term in each for each in others) for term in terms) / max(len(terms), 1)
    return remark.score - _ECHO_WEIGHT * borrowed < _LEAST_AFTER_ECHO


def _memory(ctx: Context, fact: Fact) -> Memory:
    first = fact.sources[0]
    draft = Draft(
        content=fact.content,
        namespace=first.namespace,
        project=first.project,
        type=fact.type,
        occurred_at=fact.about_at,
        importance=_IMPORTANCE,
        confidence=_CONFIDENCE,
        source=SOURCE,
        source_message_ids=tuple(message.id for message in fact.sources),
        derived=True,
    )
    return saving.new_memory(ctx, draft)


def _covers(known: Statement, new: Statement) -> bool:
    if known.memory.namespace != new.memory.namespace:
        return False
    if known.memory.project not in ("", new.memory.project) or not neighbours.same_speaker(known, new):
        return False
    # The same thing done on another day is another event, and saying again what was replaced is news.
    if new.is_dated and known.memory.derived and abs(known.memory.about_at - new.memory.about_at).days >= 1:
        return False
    if known.memory.status == "superseded" and new.memory.about_at > (known.memory.valid_until or new.memory.about_at):
        return False
    old, said = known.claim, new.claim
    if old.negative != said.negative or not old.held.issuperset(said.names + said.numbers):
        return False
    if set(old.subject) - said.held - set(new.speaker_terms):
        return False
    return said.size(old.held) >= _KNOWN_SHARE * said.size()
