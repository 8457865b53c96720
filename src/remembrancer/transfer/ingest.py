"""Loads notes from files, as one run. Doing it again adds nothing, and a changed file replaces its earlier version."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from remembrancer import limits
from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput
from remembrancer.memory import checks, runs, saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.base import digest
from remembrancer.records.items import Erasure, Memory
from remembrancer.storage import memory_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets
from remembrancer.transfer import files
from remembrancer.transfer.notes import SUFFIXES, Note, read_notes

_NOTES_PER_TRANSACTION = 50


@dataclass(frozen=True, kw_only=True)
class Options:
    """A note's own project, scope and source win over these."""

    namespace: str | None = None
    project: str = ""
    scope: str = ""
    source: str = "ingest"
    recursive: bool = True
    # None lets it read anywhere.
    allowed_folders: Sequence[Path] | None = None
    seconds: float | None = None


@dataclass
class Ingested:
    run_id: str
    stored: int = 0
    skipped: int = 0
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Batch:
    """Some of one file's notes."""

    source: str
    drafts: list[Draft]
    # The origin of every note now in the file, or None if some could not be read.
    origins: set[str] | None
    is_last: bool

    def is_outdated(self, memory: Memory) -> bool:
        """Whether it came from this file and is no longer in it."""
        is_ours = (memory.origin or "").startswith(self.source) and memory.status == "active" and not memory.hidden
        return is_ours and self.origins is not None and memory.origin not in self.origins


def ingest(ctx: Context, path: str | Path, options: Options, progress: Progress = no_progress) -> Ingested:
    ctx.caller.require_write()
    namespace = ctx.caller.namespace(options.namespace)
    project, scope = checks.label("project", options.project), checks.label("scope", options.scope)
    options = replace(options, namespace=namespace, project=project, scope=scope)
    root = files.resolve(path, options.allowed_folders)
    with ctx.write() as tx:
        result = Ingested(runs.begin(ctx, tx, "ingest", [namespace]).id)

    deadline = time.monotonic() + (options.seconds or float("inf"))
    pending: list[_Batch] = []
    for batch in _batches(_paths(root, options, result), options, result, progress):
        pending.append(batch)
        if sum(len(each.drafts) for each in pending) >= _NOTES_PER_TRANSACTION or _is_long(batch):
            _store(ctx, pending, result)
            pending = []
        if time.monotonic() > deadline:
            result.errors.append(f"{root}: stopped early to answer in time. Run it again to load the rest.")
            break
    _store(ctx, pending, result)
    with ctx.write() as tx:
        report = {"stored": result.stored, "skipped": result.skipped, "errors": len(result.errors)}
        runs.finish(ctx, tx, result.run_id, report)
    ctx.embeddings.work_waiting.set()
    result.errors = [clean_text(error) for error in result.errors]
    return result


def _is_long(batch: _Batch) -> bool:
    return sum(len(draft.content) for draft in batch.drafts) > 20_000


def _paths(root: Path, options: Options, result: Ingested) -> list[Path]:
    def report(error: OSError) -> None:
        result.errors.append(f"{error.filename}: {error.strerror}")

    if root.is_dir():
        return list(files.walk(root, SUFFIXES, report, recursive=options.recursive, allowed=options.allowed_folders))
    if root.suffix.lower() in SUFFIXES:
        return [root]
    result.skipped += 1
    return []


def _batches(paths: list[Path], options: Options, result: Ingested, progress: Progress) -> Iterator[_Batch]:
    for done, path in enumerate(paths, start=1):
        errors_before = len(result.errors)
        source = digest(path, options.namespace, options.project, options.scope)
        drafts = list(_drafts(path, source, options, result))
        origins = {str(draft.origin) for draft in drafts} if len(result.errors) == errors_before else None
        for start in range(0, len(drafts), _NOTES_PER_TRANSACTION):
            stop = start + _NOTES_PER_TRANSACTION
            yield _Batch(source, drafts[start:stop], origins, is_last=stop >= len(drafts))
        progress(done, len(paths))


def _drafts(path: Path, source: str, options: Options, result: Ingested) -> Iterator[Draft]:
    try:
        if not path.is_file():
            raise InvalidInput("it is not a regular file, or is a link to nothing.")
        notes = read_notes(path)
    except (OSError, InvalidInput) as error:
        result.errors.append(f"{path}: {getattr(error, 'strerror', error)}")
        return
    for number, note in enumerate(notes, start=1):
        if note is None or not note.content:
            result.skipped += 1
            continue
        try:
            yield _draft(note, source, options)
        except InvalidInput as error:
            result.errors.append(f"{path}{f', entry {number}' if len(notes) > 1 else ''}: {error}")


def _draft(note: Note, source: str, options: Options) -> Draft:
    limits.check_size("content", note.content, limits.CONTENT_CHARACTERS)
    draft = Draft(
        content=mask_secrets(note.content),
        namespace=options.namespace,
        project=note.text("project") or options.project,
        scope=note.text("scope") or options.scope,
        language=note.text("language") or "",
        source=mask_secrets(note.text("source") or options.source),
        memory_type=note.text("memory_type"),  # type: ignore[arg-type]
        tags=[mask_secrets(tag) for tag in note.tags],
        sweepable=True,
    ).checked()
    version = digest(draft.content, draft.project, draft.scope, draft.language, draft.memory_type, draft.tags)
    return replace(draft, origin=source + version)


def _store(ctx: Context, batches: list[_Batch], result: Ingested) -> None:
    with ctx.write(result.run_id) as tx:
        for batch in batches:
            stored = sum(_store_note(ctx, tx, batch, draft) for draft in batch.drafts)
            result.stored += stored
            result.skipped += len(batch.drafts) - stored
            for memory in _outdated(tx, batch) if batch.is_last else []:
                saving.supersede(tx, memory, None, since=ctx.now(), now=ctx.now())


def _store_note(ctx: Context, tx: Transaction, batch: _Batch, draft: Draft) -> bool:
    if tx[Erasure].get(str(draft.origin)):
        return False
    if any(not _left_its_file(tx, memory) for memory in tx[Memory].find(origin=draft.origin)):
        return False
    repeat = saving.find_repeat(tx, saving.new_memory(ctx, draft))
    # The same words with other tags are a new version of this note. From anywhere else they are known already.
    if repeat and not batch.is_outdated(repeat):
        return False
    # With several notes in a file, nothing says which new one stands for which old one.
    outdated = _outdated(tx, batch) if len(batch.origins or ()) == 1 else []
    saving.save_checked(ctx, tx, replace(draft, replaces=outdated[0].id if len(outdated) == 1 else None))
    return True


def _outdated(tx: Transaction, batch: _Batch) -> list[Memory]:
    return [memory for memory in memory_queries.from_source(tx, batch.source) if batch.is_outdated(memory)]


def _left_its_file(tx: Transaction, memory: Memory) -> bool:
    """Whether it was superseded by a change to its file, which may change back, and not by a person."""
    successor = tx[Memory].get(memory.superseded_by_id or "")
    by_file = memory.superseded_by_id is None or (successor is not None and successor.origin is not None)
    return memory.status == "superseded" and by_file
