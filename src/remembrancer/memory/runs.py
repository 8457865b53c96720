"""Runs: each sweep, import and nightly pass is recorded, and can be undone."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePath
from typing import Any

from remembrancer import limits
from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput, NotFound, StorageError
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_reading import days_of
from remembrancer.memory.forgetting import citations, hiding
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import new_id
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation, Hiding
from remembrancer.records.items import Erasure, Memory, Message
from remembrancer.records.review import Proposal
from remembrancer.records.runs import Change, Run
from remembrancer.storage import undo as journal
from remembrancer.storage.conditions import Condition, equal
from remembrancer.storage.queries import run_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets

NIGHTLY = "nightly"
APPROVAL = "review"
_MEMORIES_SHOWN = 50
# Of a folder, and of files that hold many records.
_EXPORT_SUFFIXES = ("", ".zip", ".json", ".jsonl", ".ndjson", ".csv", ".tsv")


@dataclass(frozen=True)
class Talk:
    day: date
    namespace: str
    messages: int


@dataclass(frozen=True)
class RunDetails:
    run: Run
    # For each table, how many records were added, changed and removed.
    counts: dict[str, dict[str, int]]
    # Some of the memories that it touched, as they are now.
    memories: list[Memory]
    # The days of the conversations that it added, the latest first.
    days: list[Talk]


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
    run = _find(ctx, tx, run_id)
    # It began with all that it might touch. Once it is undone, the journal no longer tells what it did.
    if (run.namespaces is None or len(run.namespaces) > 1) and (touched := run_queries.namespaces(tx, run.id)):
        report = report | {"namespaces": touched}
    tx.for_run(None)[Run].put(run := replace(run, finished_at=ctx.now(), report=report))
    return run


def note_source(ctx: Context, run_id: str | None, file: str, formats: Sequence[str]) -> None:
    """Record what an import read. A note's file name is its title, so it stays with the note and is erased with it."""
    if run_id is None:
        return
    name = mask_secrets(clean_text(file.replace("\\", "/").rpartition("/")[2]))[-limits.LABEL_CHARACTERS :]
    with ctx.write() as tx:
        run = _find(ctx, tx, run_id)
        is_title = PurePath(name).suffix.lower() not in _EXPORT_SUFFIXES
        source = {"formats": list(formats)} | ({} if is_title else {"file": name})
        tx[Run].put(replace(run, report=run.report | source))


def discard_if_empty(ctx: Context, run_id: str) -> bool:
    """Whether it changed nothing, and so is gone."""
    with ctx.write() as tx:
        run = _find(ctx, tx, run_id)
        if is_empty := not (run.undone_at or _has_changes(tx, run)):
            tx[Run].delete(run.id)
    return is_empty


def latest(ctx: Context, limit: int = 50, offset: int = 0) -> list[Run]:
    with ctx.read() as tx:
        if ctx.caller.namespaces is None:
            return tx[Run].select(Condition(), order="started_at DESC, id", limit=limit, offset=offset)
        found = tx[Run].select(Condition(), order="started_at DESC, id")
    return [run for run in found if _may_see(ctx, run)][offset : offset + limit]


def get(ctx: Context, run_id: str) -> Run:
    with ctx.read() as tx:
        return _find(ctx, tx, run_id)


def undoable(ctx: Context, found: Sequence[Run]) -> set[str]:
    """The ids of those for which an undo would do something."""
    with ctx.read() as tx:
        return {run.id for run in found if not run.undone_at and _has_changes(tx, run)}


def _has_changes(tx: Transaction, run: Run) -> bool:
    return bool(tx[Change].values("1", equal(run_id=run.id), "LIMIT 1") or tx[Hiding].first(cause_id=run.id))


def details(ctx: Context, run_id: str) -> RunDetails:
    with ctx.read() as tx:
        run = _find(ctx, tx, run_id)
        changes = tx[Change].select(equal(run_id=run.id, item_table=Memory.table), limit=_MEMORIES_SHOWN)
        memories = tx[Memory].get_many(change.item_id for change in changes).values()
        shown = [each for each in memories if ctx.caller.may_read(each.namespace) and each.in_sight]
        talk, zone = Counter[tuple[date, str]](), ctx.zone(tx)
        for namespace, moment, count in run_queries.times_of_talk(tx, run.id):
            talk[moment.astimezone(zone).date(), namespace] += count
        days = [Talk(*key, count) for key, count in sorted(talk.items(), reverse=True) if ctx.caller.may_read(key[1])]
        return RunDetails(run, journal.change_counts(tx, run.id), shown, days)


def undo(ctx: Context, run_id: str, progress: Progress = no_progress, *, erase: bool = False) -> Undone:
    """Reverse a run in batches, so that others can keep saving. After a crash, undoing again finishes the job.

    With `erase`, what the run added goes from the backups too. That can still be asked for after the undo.
    """
    run = get(ctx, run_id)
    if run.undone_at and not erase:
        raise InvalidInput(
            f"{run.id} was already undone. To clear what it added from the backups, undo it with --erase."
        )
    result = Undone() if run.undone_at else _reverse(ctx, run, progress)
    if erase:
        with ctx.write() as tx:
            tx[Erasure].put(Erasure(id=run.id, namespace=ctx.caller.namespace(), erased_at=ctx.now()))
            tx[Run].put(without_file(_find(ctx, tx, run.id)))
            tx.note_erasure()
        ctx.store.clear_erased()
    return result


def namespaces_of(run: Run) -> list[str]:
    """Those that it touched, as far as that is known."""
    touched = run.report.get("namespaces")
    return [str(each) for each in touched] if isinstance(touched, list) else list(run.namespaces or ())


def without_file(run: Run) -> Run:
    return replace(run, report={name: value for name, value in run.report.items() if name != "file"})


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
