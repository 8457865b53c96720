"""Stores a note, or only tells the report in a dry run."""

from dataclasses import replace
from pathlib import PurePath

from remembrancer.importing.job import Job
from remembrancer.importing.note_sources import Outdated
from remembrancer.importing.report import ERASED, FORGOTTEN, KNOWN
from remembrancer.memory import lifecycle, saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.lifecycle import notes
from remembrancer.records.base import digest
from remembrancer.records.items import Memory
from remembrancer.storage.transaction import Transaction


def kept_out(job: Job, tx: Transaction, *wordings: Draft) -> str | None:
    """Why a note may not come back, if it may not. The first wording is the one that would be stored."""
    memories = [saving.new_memory(job.ctx, draft) for draft in wordings]
    if saving.find_repeat(tx, memories[0]):
        return None
    if any(lifecycle.has_forgotten_twin(tx, each) for each in memories):
        return FORGOTTEN
    is_erased = any(lifecycle.was_erased(tx, each, include_erased=job.include_erased) for each in memories)
    return ERASED if is_erased else None


def save(
    job: Job, tx: Transaction, path: PurePath, draft: Draft, old: Memory | None = None, *, is_guess: bool = False
) -> Memory | None:
    """`old` is the note's earlier version. The result is None if nothing was written."""
    memory = saving.new_memory(job.ctx, draft)
    repeat = saving.find_repeat(tx, memory)
    if old and repeat and repeat.id == old.id:
        job.report.store("memories")
        return None if job.dry_run else notes.restate(tx, old, draft, job.ctx.now())
    if repeat or job.would_repeat(digest(memory.words_digest, memory.project, memory.scope, memory.occurred_at)):
        job.report.skip(KNOWN)
        if old:
            Outdated(path, old.id).store(job, tx)
        return None
    draft = replace(draft, replaces=old.id if old else None)
    # What a guess retired is not erased with its successor.
    saved = None if job.dry_run else saving.save_checked(job.ctx, tx, draft, old if is_guess else None)
    job.report.store("memories")
    if old:
        job.report.outdate(path, old.content)
    return saved.memory if saved else None
