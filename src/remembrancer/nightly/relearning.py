"""Judging again, once, what was learned under store format 1. It is a run of its own, so it is undone on its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from remembrancer.context import Context
from remembrancer.memory import runs
from remembrancer.memory.conversations.remarks import noted
from remembrancer.memory.drafts import Details
from remembrancer.memory.forgetting import citations
from remembrancer.memory.judging import sentences as sentence_judging
from remembrancer.nightly import facts, judging
from remembrancer.nightly.learning import SOURCE
from remembrancer.nightly.outcome import Night
from remembrancer.records.base import digest
from remembrancer.records.items import Memory, Message
from remembrancer.records.runs import Change, Run
from remembrancer.storage.conditions import equal
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import same_words
from remembrancer.text.quoting import attribute, day_quoted, unquote

KIND = "relearning"
_BATCH = 50
# Well below what is worth learning, since taking a memory away needs more certainty than not making it.
_SURELY_TALK = 0.1


def is_due(ctx: Context, tx: Transaction) -> bool:
    """It covers all of a user's namespaces, so a caller who is confined to some leaves it to another."""
    return ctx.caller.namespaces is None and night_queries.relearning(tx) is not None


def run(ctx: Context, night: Night, *, dry_run: bool) -> Iterator[None]:
    """Yields wherever it may stop. The next pass then carries on with the same run."""
    with ctx.read() as tx:
        if not is_due(ctx, tx):
            return
        run_id = night_queries.relearning(tx)
        begun = tx[Run].get(run_id or "")
        ids = [] if begun and begun.undone_at else tx[Memory].ids(night_queries.LEARNED, source=SOURCE)
    if not dry_run and not begun:
        with ctx.write() as tx:
            night_queries.set_relearning(tx, run_id := runs.begin(ctx, tx, KIND, None).id)
    counts: Counter[str] = Counter()
    for start in range(0, len(ids), _BATCH):
        with ctx.read() as tx:
            memories = tx[Memory].find(id=ids[start : start + _BATCH], derived=True, status="active")
        cited = [each for memory in memories for each in memory.source_message_ids]
        yield from judging.have_judged(ctx, Message, equal(id=cited))
        changes = _judged_again(ctx, [each.id for each in memories])
        counts.update(new.status for _, new in changes)
        if not dry_run:
            with ctx.write(run_id) as tx:
                _store(tx, changes)
        yield
    if dry_run:
        night.note(f"Of what release 0.1.0 learned, {counts['archived']:,} would be archived as not about you.")
    else:
        _finish(ctx, night, str(run_id))


def _judged_again(ctx: Context, ids: list[str]) -> list[tuple[Memory, Memory]]:
    """Each memory that should change, with what it should become."""
    with ctx.read() as tx:
        memories = tx[Memory].find(id=ids, derived=True, status="active")
        chances = [_chance_in_its_messages(tx, each) for each in memories]
    changes = []
    for memory, chance in zip(memories, chances, strict=True):
        if (_chance_alone(ctx, memory) if chance is None else chance) < _SURELY_TALK:
            changes.append((memory, replace(memory, status="archived", status_at=ctx.now())))
        elif (reworded := _reworded(ctx, memory)) != memory:
            changes.append((memory, reworded))
    return changes


def _chance_in_its_messages(tx: Transaction, memory: Memory) -> float | None:
    """That a sentence which it came from is lasting. None when its messages are gone, or out of sight."""
    messages = [each for each in tx[Message].find(id=list(memory.source_message_ids)) if each.is_current]
    chances = [
        sentence.chance
        for message in messages
        for start, stop in citations.spans(tx, memory, message)
        for sentence in noted(message)
        if sentence.span[0] < stop and start < sentence.span[1]
    ]
    return max(chances, default=0) if messages else None


def _chance_alone(ctx: Context, memory: Memory) -> float:
    """Judged as a message of its own."""
    at, words = memory.created_at, unquote(memory.content).words
    line = Message(
        id=memory.id,
        namespace=memory.namespace,
        project=memory.project,
        content=words,
        role="user",
        created_at=at,
        logged_at=at,
        conversation_id="",
        position=0,
        line_digest="",
    )
    [line] = sentence_judging.judged(ctx.embeddings.judges.get(), [line])
    return max((each.chance for each in noted(line)), default=0)


def _reworded(ctx: Context, memory: Memory) -> Memory:
    """With its dates worked out again. What a chat model worded stays as it is."""
    about_at = memory.about_at.astimezone(ctx.zone())
    if (day := day_quoted(memory.content, about_at)) is None:
        return memory
    with ctx.read() as tx:
        line = tx[Message].first(id=list(memory.source_message_ids))
    said_at = line.created_at.astimezone(day.tzinfo) if line else max(day, about_at)
    speaker, words = unquote(memory.content)
    [judgement] = ctx.embeddings.judges.get().memories([words])
    content, about_at, is_ahead = attribute(words, speaker, said_at, is_plan=judgement.memory_type == "prospective")
    details = Details(
        content=content,
        occurred_at=about_at,
        type=facts.type_of(judgement, is_ahead),
        memory_type="prospective" if is_ahead else judgement.memory_type,
    )
    return replace(memory, **details.sent(), words_digest=digest(same_words(content)))


def _store(tx: Transaction, changes: Sequence[tuple[Memory, Memory]]) -> None:
    """But for those that the person has edited, pinned or put away meanwhile."""
    now = {each.id: each for each in tx[Memory].find(id=[old.id for old, _ in changes], derived=True, status="active")}
    for old, new in changes:
        if old.id in now:
            changed = {name: value for name, value in vars(new).items() if value != getattr(old, name)}
            tx[Memory].put(replace(now[old.id], **changed))


def _finish(ctx: Context, night: Night, run_id: str) -> None:
    with ctx.write() as tx:
        changes = tx[Change].find(run_id=run_id, item_table=Memory.table)
        archived = sum("status" in (each.earlier or {}) for each in changes)
        runs.finish(ctx, tx, run_id, {"archived": archived, "reworded": len(changes) - archived})
        night_queries.set_relearning(tx, None)
    ctx.embeddings.work_waiting.set()
    night.note(
        f"Judged again what release 0.1.0 learned: archived {archived:,} as not about you, and reworded "
        f"{len(changes) - archived:,}. To undo that: remembrancer undo {run_id}"
    )
