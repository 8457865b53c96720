"""What the pass asks of the judges, and how it reports their proposals. Without the model, `ModelError` is raised."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.errors import ModelError
from remembrancer.memory.judging import backlog, relations
from remembrancer.memory.review import REASONS, Review
from remembrancer.models.judging.readings import Reader
from remembrancer.nightly.outcome import Night
from remembrancer.records.items import Memory, Message
from remembrancer.records.review import Proposal
from remembrancer.storage.conditions import Condition
from remembrancer.storage.queries import night_queries


def prepare(ctx: Context) -> Iterator[None]:
    """Load the judges, and embed what is waiting, since the memories that a line may repeat are found by vector."""
    ctx.embeddings.judges.get()
    # With a failing embedder they are found by their terms.
    with suppress(ModelError):
        while ctx.embeddings.is_downloaded and ctx.embeddings.embed_batch(ctx.caller.user):
            yield


def have_judged(ctx: Context, record_type: type[Message | Memory], which: Condition) -> Iterator[None]:
    """Yields until these items are judged. That may hide some, so read them afterwards."""
    while True:
        with ctx.read() as tx:
            if not night_queries.exists(tx, record_type, night_queries.UNJUDGED & which):
                return
        backlog.judge_batch(ctx, patiently=True)
        yield


def list_proposals(ctx: Context, night: Night, memories: Sequence[Memory], foreseen: Sequence[Memory]) -> None:
    """Count those that wait about these memories, whoever judged them first, and those that `foreseen` will bring."""
    ids = [each.id for each in memories]
    with ctx.read() as tx:
        waiting = tx[Proposal].find(memory_id=ids, status="pending") + tx[Proposal].find(other_id=ids, status="pending")
        ends = tx[Memory].get_many(end for each in waiting for end in (each.memory_id, each.other_id))
    reviews = [Review(each, ends[each.memory_id], ends[each.other_id], REASONS[each.kind]) for each in waiting]
    reviews = [each for each in reviews if each.keep.is_current and each.retire.is_current]
    reviews += relations.find(ctx, Reader(ctx.embeddings.judges.get()), foreseen)
    found = {each.proposal.id: each for each in reviews}
    night.add("proposed", night.proposed, [each for key, each in found.items() if key not in night.proposal_ids])
    night.proposal_ids.update(found)
