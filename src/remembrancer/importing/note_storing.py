"""Stores a note, or only tells the report in a dry run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from remembrancer.importing.job import Job
from remembrancer.importing.note_sources import Outdated
from remembrancer.importing.report import ERASED, FORGOTTEN, KNOWN
from remembrancer.memory import editing, lifecycle, saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.records.base import digest
from remembrancer.records.items import Erasure, Memory
from remembrancer.storage.transaction import Transaction


def kept_out(job: Job, tx: Transaction, keys: Sequence[str], *wordings: Draft) -> str | None:
    """Why a note may not come back, if it may not. An erased note is known by any of the keys."""
    if tx[Erasure].count(id=list(keys)):
        return None if job.include_erased else ERASED
    memories = [saving.new_memory(job.ctx, draft) for draft in wordings]
    is_forgotten = any(lifecycle.was_forgotten(tx, each) for each in memories)
    return FORGOTTEN if is_forgotten and not saving.find_repeat(tx, memories[0]) else None


def save(job: Job, tx: Transaction, path: PurePath, draft: Draft, old: Memory | None = None) -> Memory | None:
    """`old` is the note's earlier version. The result is None if nothing was written."""
    memory = saving.new_memory(job.ctx, draft)
    repeat = saving.find_repeat(tx, memory)
    if old and repeat and repeat.id == old.id:
        job.report.store("memories")
        return rewrite(job, tx, old, draft)
    if repeat or job.would_repeat(digest(memory.words_digest, memory.project, memory.scope, memory.occurred_at)):
        job.report.skip(KNOWN)
        if old:
            Outdated(path, old.id).store(job, tx)
        return None
    saved = None if job.dry_run else saving.save_checked(job.ctx, tx, replace(draft, replaces=old.id if old else None))
    job.report.store("memories")
    if old:
        job.report.outdate(path, old.content)
    return saved.memory if saved else None


def rewrite(job: Job, tx: Transaction, memory: Memory, draft: Draft) -> Memory | None:
    """Under the same id, for a note that says what it said before."""
    if job.dry_run:
        return None
    now = job.ctx.now()
    editing.keep_revision(tx, memory, now)
    words_digest = saving.new_memory(job.ctx, draft).words_digest
    memory = replace(
        memory, **draft.sent(), words_digest=words_digest, origin=draft.origin, updated_at=now, used_at=now
    )
    tx[Memory].put(memory)
    entity_graph.assert_relations(tx, memory, draft.relations)
    return memory


def relocate(job: Job, tx: Transaction, memory: Memory, draft: Draft) -> None:
    """Note where its file now is, and keep whatever was edited here."""
    if not job.dry_run:
        path = (draft.metadata or {})["path"]
        tx[Memory].put(replace(memory, origin=draft.origin, metadata=memory.metadata | {"path": path}))
