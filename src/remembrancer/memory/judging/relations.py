"""Finding likely repeats and outdated facts. These are guesses, so they only ever become proposals.

Recall heeds a pending proposal that one memory outdates another, so rejecting it removes the link.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from remembrancer.context import Context
from remembrancer.memory import similar
from remembrancer.memory.review import REASONS, Review
from remembrancer.models.judging.judges import Relation
from remembrancer.models.judging.labels import BOUNDARY_NEED
from remembrancer.models.judging.readings import Reader
from remembrancer.records.items import Memory
from remembrancer.records.review import Proposal, ProposalKind, proposal_id
from remembrancer.storage.queries import memory_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.quoting import unquote

# Chosen on the `dev` batches; `benchmarks/current.py` measures the result.
OUTDATES = 0.5
REPEATS = 0.8
_SURELY_RELATED = 0.1
_ONE_MATTER_COSINE = 0.84
_LEADING_NEED = 0.55
_RIVALS = 3
# For weaker evidence: a single clause, or texts on different topics, where a shared name sways the judge.
_SURELY_OUTDATES = 0.7
_NEW_CLAUSE = re.compile(r",? (?:and|but) (?=I\b)")
_PLACE = ("namespace", "project", "scope", "language")


def find(ctx: Context, reader: Reader, memories: Sequence[Memory]) -> list[Review]:
    """Proposals for pairs of one of these memories and a stored one, that were never proposed before."""
    stating = [each for each in memories if each.is_current and _states_one_thing(each)]
    # The stored copies of these do not hold their judgements yet.
    fresh = {each.id: each for each in stating}
    pairs: dict[str, tuple[Memory, Memory]] = {}
    for memory, near in zip(stating, similar.neighbours(ctx, stating), strict=True):
        for other in (each for each in (*near, *_rivals(ctx, memory, stating)) if _comparable(memory, each)):
            earlier, later = sorted((memory, fresh.get(other.id, other)), key=_order)
            pairs[proposal_id(memory.id, other.id)] = (earlier, later)
    reviews = {each.proposal.id: each for memory in stating for each in _copies_of_replaced(ctx, reader, memory)}
    with ctx.read() as tx:
        decided = set(tx[Proposal].ids(id=[*pairs, *reviews]))
    pairs = {key: pair for key, pair in pairs.items() if key not in decided and key not in reviews}
    for (key, pair), relation in zip(pairs.items(), _related(reader, list(pairs.values())), strict=True):
        kind = _kind(relation, *pair) or _kind_by_clause(reader, *pair)
        if kind and _are_on_one_matter(reader, *pair):
            reviews[key] = _review(ctx, kind, *pair)
    return _one_each([each for key, each in reviews.items() if key not in decided])


def store(tx: Transaction, reviews: Sequence[Review]) -> list[Review]:
    """But for those whose memories have changed since they were judged."""
    now = tx[Memory].get_many(memory.id for each in reviews for memory in (each.keep, each.retire))
    known = set(tx[Proposal].ids(id=[each.proposal.id for each in reviews]))
    kept = [
        each
        for each in reviews
        if each.proposal.id not in known
        and all(memory.id in now and now[memory.id].content == memory.content for memory in (each.keep, each.retire))
    ]
    tx[Proposal].put(*(each.proposal for each in kept))
    return kept


def _rivals(ctx: Context, memory: Memory, beside: Sequence[Memory]) -> list[Memory]:
    """The other leading facts on its topic. Two towns or two employers can lie far apart in meaning."""
    if memory.need < _LEADING_NEED:
        return []
    with ctx.read() as tx:
        stored = memory_queries.leading_on_topic(tx, memory, _LEADING_NEED, _RIVALS + 1)
    return stored + [each for each in beside if each.topic == memory.topic and each.need >= _LEADING_NEED][-_RIVALS:]


def _copies_of_replaced(ctx: Context, reader: Reader, memory: Memory) -> list[Review]:
    """What replaced a memory also outdates what the nightly pass learned to the same effect."""
    with ctx.read() as tx:
        old = tx[Memory].get(memory.supersedes_id) if memory.supersedes_id else None
    if old is None or old.replaced_how != "named" or not _states_one_thing(old):
        return []
    copies = [each for each in similar.neighbours(ctx, [old])[0] if each.derived and _comparable(memory, each)]
    copies = [each for each in copies if _order(each) < _order(memory)]
    found = _related(reader, [(each, copy) for copy in copies for each in (old, memory)])
    return [
        _review(ctx, "outdated", copy, memory)
        for copy, to_old, to_new in zip(copies, found[::2], found[1::2], strict=True)
        if to_old.same > max(to_new.same, 0.5)
    ]


def _related(reader: Reader, pairs: list[tuple[Memory, Memory]]) -> list[Relation]:
    readings = reader.read(unquote(each.content).words for pair in pairs for each in pair)
    return reader.judges.relate(list(zip(readings[::2], readings[1::2], strict=True)))


def _are_on_one_matter(reader: Reader, first: Memory, second: Memory) -> bool:
    """The judge's worst errors are between unrelated facts. All of a project's share a topic, which says nothing."""
    if first.topic == second.topic != "project":
        return True
    one, other = reader.read(unquote(each.content).words for each in (first, second))
    return bool(one.vector @ other.vector >= _ONE_MATTER_COSINE)


def _states_one_thing(memory: Memory) -> bool:
    """A document says too many things to be compared as one. A commit is history, which nothing outdates."""
    return len(memory.content) <= similar.LONGEST_COMPARED and memory.source != "git"


def _comparable(first: Memory, second: Memory) -> bool:
    same_place = all(getattr(first, name) == getattr(second, name) for name in _PLACE)
    same_speaker = unquote(first.content).speaker == unquote(second.content).speaker
    return first.id != second.id and same_place and same_speaker and _states_one_thing(second)


def _order(memory: Memory) -> tuple[datetime, datetime]:
    return max(memory.about_at, memory.restated_at or memory.about_at), memory.created_at


def _kind(relation: Relation, earlier: Memory, later: Memory) -> ProposalKind | None:
    # The same thing done on another day is another event.
    are_apart = earlier.occurred_at and later.occurred_at and abs(later.about_at - earlier.about_at).days >= 1
    if relation.same >= REPEATS and not are_apart:
        return "repeat"
    # When the only doubt is between a repeat and an update, putting the later first costs nothing.
    is_one_or_other = relation.distinct < _SURELY_RELATED and relation.outdates > relation.same
    enough = OUTDATES if earlier.topic == later.topic else _SURELY_OUTDATES
    return "outdated" if (relation.outdates >= enough or is_one_or_other) and _may_outdate(earlier, later) else None


def _kind_by_clause(reader: Reader, earlier: Memory, later: Memory) -> ProposalKind | None:
    """In "I grew up in Chengdu and I live in Leeds", the half that still holds hides the other from the judge."""
    clauses = _NEW_CLAUSE.split(unquote(earlier.content).words)
    if len(clauses) < 2 or earlier.topic != later.topic or not _may_outdate(earlier, later):
        return None
    *parts, news = reader.read([*clauses, unquote(later.content).words])
    found = reader.judges.relate([(each, news) for each in parts])
    return "outdated" if any(each.outdates >= _SURELY_OUTDATES for each in found) else None


def _may_outdate(earlier: Memory, later: Memory) -> bool:
    # "I start at the clinic. I have left the hospital." tells both halves of one change.
    are_told_together = not set(earlier.source_message_ids).isdisjoint(later.source_message_ids)
    # "Never mention Callum" changes nothing that happened with him.
    is_boundary = later.memory_type == "procedural" and later.need >= BOUNDARY_NEED
    return not are_told_together and not (is_boundary and earlier.memory_type in ("episodic", "prospective"))


def _review(ctx: Context, kind: ProposalKind, earlier: Memory, later: Memory) -> Review:
    keep, retire = (earlier, later) if kind == "repeat" and (later.derived or not earlier.derived) else (later, earlier)
    proposal = Proposal(
        id=proposal_id(keep.id, retire.id),
        namespace=keep.namespace,
        memory_id=keep.id,
        other_id=retire.id,
        kind=kind,
        created_at=ctx.now(),
    )
    return Review(proposal, keep, retire, REASONS[kind])


def _one_each(reviews: list[Review]) -> list[Review]:
    """One of each kind for a memory that would be retired: that with the latest deliberate successor, if any."""
    ordered = sorted(reviews, key=lambda each: (not each.keep.derived, _order(each.keep)))
    return list({(each.retire.id, each.proposal.kind): each for each in ordered}.values())
