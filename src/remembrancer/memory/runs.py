"""Runs: each sweep, import and nightly pass is recorded, and can be undone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_reading import days_of
from remembrancer.memory.forgetting import citations, hiding
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import new_id
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Erasure, Memory, Message
from remembrancer.records.review import Proposal
from remembrancer.records.runs import Change, Run
from remembrancer.storage import undo as journal
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.transaction import Transaction

NIGHTLY = "nightly"
APPROVAL = "review"
_MEMORIES_SHOWN = 50


@dataclass(frozen=True)
class RunDetails:
    run: Run
    # For each table, how many records were added, changed and removed.
    counts: dict[str, dict[str, int]]
    # Some of the memories that it touched, as they are now.
    memories: list[Memory]


@dataclass
class Undone:
    removed: int = 0
    restored: int = 0
    # Ids of what was edited since the run, and so was left alone.
    left: list[str] = field(default_factory=list)


def begin(ctx: Context, tx: Transaction, kind: str, namespaces: Sequence[str] | None) -> Run:
    """Record a run. Transactions opened with its id are then journalled."""
    reach = None if namespaces is None else tuple(namespaces)
    run = Run(id=new_id("run"), kind=kind, namespaces=reach, started_at=ctx.now())
    tx.for_run(None)[Run].put(run)
    return run


def finish(ctx: Context, tx: Transaction, run_id: str, report: dict[str, Any]) -> Run:
    run = replace(_find(ctx, tx, run_id), finished_at=ctx.now(), report=report)
    tx.for_run(None)[Run].put(run)
    return run


def latest(ctx: Context, limit: int = 50) -> list[Run]:
    with ctx.read() as tx:
        most = limit if ctx.caller.namespaces is None else None
        found = tx[Run].select(Condition(), order="started_at DESC", limit=most)
    return [run for run in found if _may_see(ctx, run)][:limit]


def details(ctx: Context, run_id: str) -> RunDetails:
    with ctx.read() as tx:
        run = _find(ctx, tx, run_id)
        changes = tx[Change].select(equal(run_id=run.id, item_table=Memory.table), limit=_MEMORIES_SHOWN)
        memories = tx[Memory].get_many(change.item_id for change in changes).values()
        shown = [each for each in memories if ctx.caller.may_read(each.namespace) and each.in_sight]
        return RunDetails(run, journal.change_counts(tx, run.id), shown)


def undo(ctx: Context, run_id: str, progress: Progress = no_progress, *, erase: bool = False) -> Undone:
    """Reverse a run in batches, so that others can keep saving. After a crash, undoing again finishes the job.

    With `erase`, what the run added goes from the backups too. That can still be asked for after the undo.
    """
    with ctx.read() as tx:
        run = _find(ctx, tx, run_id)
    if run.undone_at and not erase:
        raise InvalidInput(
            f"{run.id} was already undone. To clear what it added from the backups, undo it with --erase."
        )
    result = Undone() if run.undone_at else _reverse(ctx, run, progress)
    if erase:
        with ctx.write() as tx:
            tx[Erasure].put(Erasure(id=run.id, namespace=ctx.caller.namespace(), erased_at=ctx.now()))
            tx.note_erasure()
        ctx.store.clear_erased()
    return result


def _reverse(ctx: Context, run: Run, progress: Progress) -> Undone:
    if run.kind == NIGHTLY and not run.finished_at:
        # It may still be at work.
        with ctx.lease(NIGHTLY) as lease:
            lease.wait()
    with ctx.read() as tx:
        total, approvals = tx[Change].count(run_id=run.id), _approvals_built_on(ctx, tx, run)
    for approval in approvals:
        _reverse(ctx, approval, no_progress)
    result, owner, done = Undone(), "", 0
    days: set[tuple[str, date]] = set()
    while True:
        with ctx.write() as tx:
            changes = journal.next_changes(tx, run.id, owner)
            if not changes:
                for namespace, day in days:
                    diary_writing.summarise(ctx, tx, namespace, day)
                hiding.end_causes(ctx, tx, [run.id])
                tx[Run].put(replace(_find(ctx, tx, run.id), undone_at=ctx.now()))
                break
            reverted = journal.revert(tx, changes)
            # Otherwise the next sweep or pass would archive them again.
            tx[Memory].mark((each.id for each in reverted.restored if isinstance(each, Memory)), used_at=ctx.now())
            result.left += _remove_what_came_of(ctx, tx, reverted)
        entries = [each for each in reverted.removed + reverted.restored if isinstance(each, DiaryEntry)]
        days |= {(each.namespace, days_of(each.span, each.label)[0]) for each in entries}
        result.removed += sum(each.depends_on is None or isinstance(each, Memory) for each in reverted.removed)
        result.restored += sum(each.depends_on is None or isinstance(each, Memory) for each in reverted.restored)
        result.left += [change.item_id for change in reverted.left if change.item_table != DiaryEntry.table]
        owner, done = changes[-1].owner_id, done + len(changes)
        progress(done, total)
    ctx.embeddings.work_waiting.set()
    # The text index may still hold the terms of what went. If this fails, the next upkeep does it.
    with suppress(StorageError):
        ctx.store.engine.scrub(backups=False, wait=False)
    return replace(result, left=list(dict.fromkeys(result.left)))


def _approvals_built_on(ctx: Context, tx: Transaction, run: Run) -> list[Run]:
    """The approvals of proposals about what the run added, or what was learned from that. Latest first."""
    found = []
    for approval in tx[Run].find(kind=APPROVAL, undone_at=None) if run.kind != APPROVAL else ():
        decided = [each.item_id for each in tx[Change].find(run_id=approval.id, item_table=Proposal.table)]
        ids = [end for each in tx[Proposal].find(id=decided) for end in (each.memory_id, each.other_id)]
        ids += [each.message_id for each in tx[Citation].find(memory_id=ids)]
        # One that came in an archive is part of the run, and goes with it.
        added = {each.item_id for each in tx[Change].find(item_id=[*ids, approval.id], run_id=run.id, earlier=None)}
        if added and approval.id not in added and _may_see(ctx, approval):
            found.append(approval)
    return sorted(found, key=lambda each: each.started_at, reverse=True)


def _remove_what_came_of(ctx: Context, tx: Transaction, reverted: journal.Reverted) -> list[str]:
    """What the pass learned from a run's messages goes with them. Returns what stays, as the person's own by now."""
    citing = citations.citing(tx, [each.id for each in reverted.removed if isinstance(each, Message)])
    learned = [each.id for each in citing if each.derived]
    tx[Memory].delete(*learned)
    history = tx[Memory].find(superseded_by_id=[*learned, *(each.id for each in reverted.removed)], status="superseded")
    tx[Memory].put(*(versions.as_current(each, ctx.now()) for each in history if not each.forgotten))
    return [each.id for each in citing if not each.derived]


def _find(ctx: Context, tx: Transaction, run_id: str) -> Run:
    run = tx[Run].get(run_id[:200].strip())
    if run is None or not _may_see(ctx, run):
        raise NotFound(f"No run has the id {run_id[:200]!r}. `remembrancer runs` lists them.")
    return run


def _may_see(ctx: Context, run: Run) -> bool:
    if run.namespaces is None:
        return ctx.caller.namespaces is None
    return all(map(ctx.caller.may_read, run.namespaces))
