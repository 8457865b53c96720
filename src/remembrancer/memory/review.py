"""Deciding on proposals, and merging memories by hand. Either only turns a memory into history, so both reverse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import InvalidInput, NotFound
from remembrancer.memory import checks, lookup, runs, saving
from remembrancer.memory.drafts import Draft, is_date_tag
from remembrancer.memory.lifecycle import states, versions
from remembrancer.records.items import Memory, Revision
from remembrancer.records.review import Decision, Proposal, ProposalKind, proposal_id
from remembrancer.storage.queries import review_queries
from remembrancer.storage.transaction import Transaction

REASONS: dict[ProposalKind, str] = {
    "repeat": "They seem to say the same thing.",
    "outdated": "The later one seems to update the earlier.",
    "merge": "Merged by hand.",
}
_MERGED = "merge"


@dataclass(frozen=True)
class Review:
    proposal: Proposal
    # The memory that stays current on approval, and the one that becomes its history.
    keep: Memory
    retire: Memory
    reason: str


@dataclass(frozen=True)
class Merged:
    memory: Memory
    retired: list[Memory]
    run_id: str


def proposals(
    ctx: Context, status: Decision = "pending", namespace: str | None = None, limit: int = 100, offset: int = 0
) -> list[Review]:
    """Newest first. One whose memories were since forgotten, moved or replaced is left out."""
    with ctx.read() as tx:
        found = review_queries.proposals(tx, lookup.reach(ctx, namespace), status, limit, offset)
        memories = tx[Memory].get_many(end for each in found for end in (each.memory_id, each.other_id))
    return [Review(each, memories[each.memory_id], memories[each.other_id], REASONS[each.kind]) for each in found]


def count_pending(ctx: Context, namespace: str | None = None, at_most: int | None = None) -> int:
    with ctx.read() as tx:
        return review_queries.count(tx, lookup.reach(ctx, namespace), "pending", at_most)


def approve(ctx: Context, proposal_id: str) -> Merged:
    with ctx.write() as tx:
        proposal = _pending(ctx, tx, proposal_id)
        keep, retire = (
            lookup.find_active(ctx, tx, each, proposal.namespace) for each in (proposal.memory_id, proposal.other_id)
        )
        if any(_was_edited_since(tx, each, proposal) for each in (keep, retire)):
            raise InvalidInput(f"{proposal.id} is about words that have been edited since. Reject it.")
        run = runs.begin(ctx, tx, runs.APPROVAL, [proposal.namespace])
        merged = _retire(ctx, tx.for_run(run.id), keep, [retire], proposal.kind)
        runs.finish(ctx, tx, run.id, {"approved": 1})
    return merged


def reject(ctx: Context, proposal_id: str) -> Proposal:
    with ctx.write() as tx:
        proposal = replace(_pending(ctx, tx, proposal_id), status="rejected", decided_at=ctx.now())
        tx[Proposal].put(proposal)
    return proposal


def merge(ctx: Context, memory_ids: Sequence[str], content: str | None = None) -> Merged:
    """Keep the first and make the others its history or, given `content`, make all the history of a new memory."""
    limits.check_size("The list of memories", memory_ids, limits.LABELS_PER_ITEM, "entries")
    with ctx.write() as tx:
        found = list({(memory := lookup.find_active(ctx, tx, each)).id: memory for each in memory_ids}.values())
        if len(found) < 2:
            raise InvalidInput("Merging needs at least two different memories.")
        if len({memory.namespace for memory in found}) > 1:
            raise InvalidInput("These memories are in different namespaces. Move them into one first.")
        keep = found[0]
        if content and content.strip():
            draft = Draft(content=content, source=_MERGED, occurred_at=max(each.about_at for each in found))
            keep = saving.new_memory(ctx, draft.checked(), keep)
        run = runs.begin(ctx, tx, "merge", [keep.namespace])
        merged = _retire(ctx, tx.for_run(run.id), keep, [each for each in found if each.id != keep.id], "merge")
        runs.finish(ctx, tx, run.id, {"merged": len(found)})
    ctx.embeddings.embed_saved(ctx.caller.user, keep.id)
    return merged


def merged_into(ctx: Context, memory_id: str) -> list[Memory]:
    """What `split` would bring back."""
    with ctx.read() as tx:
        return _parts(ctx, tx, lookup.find_memory(ctx, tx, memory_id))


def split(ctx: Context, memory_id: str) -> list[Memory]:
    """Make current again what was merged into a memory. One that the merge itself wrote is archived."""
    with ctx.write() as tx:
        memory, now = lookup.find_memory(ctx, tx, memory_id), ctx.now()
        parts = [versions.as_current(part, now) for part in _parts(ctx, tx, memory)]
        if not parts:
            raise InvalidInput(f"Nothing was merged into {memory.id}. Give the id of the memory that was kept.")
        tx[Memory].put(*parts)
        decided = tx[Proposal].find(memory_id=memory.id, other_id=[part.id for part in parts])
        tx[Proposal].put(*(replace(each, status="rejected", decided_at=now) for each in decided))
        if memory.source == _MERGED and memory.status == "active":
            states.shelve(tx, [memory], now)
    return parts


def _parts(ctx: Context, tx: Transaction, memory: Memory) -> list[Memory]:
    ids = [each.other_id for each in tx[Proposal].find(memory_id=memory.id, status="approved")]
    parts = tx[Memory].find(id=ids, superseded_by_id=memory.id, status="superseded", hidden=False)
    return [part for part in parts if ctx.caller.may_read(part.namespace)]


def _retire(ctx: Context, tx: Transaction, keep: Memory, retired: list[Memory], kind: ProposalKind) -> Merged:
    now, everyone = ctx.now(), [keep, *retired]
    pinned = next((each for each in everyone if each.pinned), keep)
    kept = replace(
        keep,
        tags=checks.distinct([*keep.tags, *(tag for each in retired for tag in each.tags if not is_date_tag(tag))]),
        importance=max(each.importance for each in everyone),
        pin_priority=pinned.pin_priority,
        pin_label=pinned.pin_label,
        supersedes_id=keep.supersedes_id or retired[0].id,
        # What stands in for a deliberate save must last as one.
        derived=all(each.derived for each in everyone),
        sweepable=keep.sweepable and all(each.sweepable or each.derived for each in retired),
    )
    if kept.importance != keep.importance and tx[Memory].count(id=keep.id):
        versions.keep_revision(tx, keep, now)
    tx[Memory].put(kept)
    for memory in retired:
        versions.supersede(tx, memory, kept.id, since=kept.about_at, now=now)
        decided = Proposal(
            id=proposal_id(kept.id, memory.id),
            namespace=kept.namespace,
            memory_id=kept.id,
            other_id=memory.id,
            kind=kind,
            status="approved",
            created_at=now,
            decided_at=now,
        )
        tx[Proposal].put(decided)
    return Merged(kept, retired, str(tx.run_id))


def _was_edited_since(tx: Transaction, memory: Memory, proposal: Proposal) -> bool:
    """An edit withdraws a proposal, but did not in store format 1."""
    revisions = tx[Revision].find(memory_id=memory.id)
    return any(each.replaced_at > proposal.created_at and each.content != memory.content for each in revisions)


def _pending(ctx: Context, tx: Transaction, proposal_id: str) -> Proposal:
    proposal = tx[Proposal].get(proposal_id[:200].strip())
    if proposal is None or not ctx.caller.may_read(proposal.namespace):
        raise NotFound(f"No proposal has the id {proposal_id[:200]!r}. `remembrancer review` lists them.")
    if proposal.status != "pending":
        raise InvalidInput(f"{proposal.id} was already {proposal.status}.")
    return proposal
