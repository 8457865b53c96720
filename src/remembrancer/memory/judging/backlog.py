"""Works through what the judges have yet to read, newest first. Without the model, it waits."""

import time
from collections.abc import Callable
from contextlib import suppress

from remembrancer.context import Context
from remembrancer.embeddings import SMALL_BACKLOG
from remembrancer.errors import RemembrancerError
from remembrancer.memory.forgetting import screening, searching
from remembrancer.memory.judging import aspects, sentences
from remembrancer.records.caller import Caller
from remembrancer.storage.queries import judging_queries

LEASE = "judging"
_BATCH = 16
_WATCHES = 2
# A reader waits for this many batches of each kind. The rest of a large import is left to the background.
_BATCHES_WAITED_FOR = 8


def catch_up(ctx: Context, deadline: float) -> None:
    """Before something is read, so that what was just said or saved has its effect. It never fails."""
    with suppress(RemembrancerError):
        if not ctx.embeddings.judges_are_downloaded:
            return
        ctx.embeddings.judges.get(max(deadline - time.monotonic(), 0))
        for _ in range(_BATCHES_WAITED_FOR):
            if not judge_batch(ctx) or time.monotonic() > deadline:
                return


def judge_all(ctx: Context, should_stop: Callable[[], bool] = bool) -> None:
    """In the background. Does nothing when another process is already at it."""
    with ctx.read() as tx:
        # A memory's neighbours are found by their vectors, so those come first, unless the embedder is failing.
        if tx.index.backlog(at_most=SMALL_BACKLOG + 1) > SMALL_BACKLOG and not ctx.embeddings.failure:
            return
    ctx.embeddings.judges.get()
    if judge_batch(ctx):
        with ctx.lease(LEASE) as lease:
            while not should_stop() and lease.take() and judge_batch(ctx):
                pass


def judge_batch(ctx: Context, *, patiently: bool = False) -> bool:
    """Whether more may be waiting. Judging twice changes nothing, so processes need not agree on who does it.

    A busy store makes it fail at once, unless the caller must see the work through and so waits `patiently`.
    """
    # Whoever sets it off, it is done for the whole user, and shows the caller nothing.
    ctx = ctx.acting_as(Caller(ctx.caller.user))
    write = ctx.write if patiently else ctx.note
    with ctx.embeddings.judging:
        with ctx.read() as tx:
            watches = judging_queries.newest_watches(tx, _WATCHES)
            messages = judging_queries.newest_messages(tx, _BATCH)
            memories = judging_queries.newest_memories(tx, _BATCH)
        for watch in watches:
            searching.finish(ctx, ctx.embeddings.judges.get(), watch, write)
        sentences.judge(ctx, messages[::-1], write)
        if memories and (repeats := screening.find(ctx, ctx.embeddings.judges.get(), memories)):
            with write() as tx:
                screening.apply(ctx, tx, repeats)
        aspects.judge(ctx, memories[::-1], write)
    return _BATCH in (len(messages), len(memories)) or len(watches) == _WATCHES
