"""Loads notes from files for the `ingest` tool, as one run."""

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput
from remembrancer.importing import files, limits, lists, notes, sorting_out
from remembrancer.importing.formats import note_files, note_lists
from remembrancer.importing.job import Job, OutOfTime
from remembrancer.importing.json_stream import JsonStream
from remembrancer.importing.note_drafts import Defaults
from remembrancer.importing.report import Report
from remembrancer.memory import checks

# The tool's contract fixes these. `import` reads more.
_SUFFIXES = frozenset({".md", ".markdown", ".txt", "", ".json"})


@dataclass(frozen=True, kw_only=True)
class IngestOptions:
    """A note's own project, scope and source win over these."""

    namespace: str | None = None
    project: str = ""
    scope: str = ""
    source: str = "ingest"
    recursive: bool = True
    # None lets it read anywhere.
    allowed_folders: Sequence[Path] | None = None
    # After this long it stores what it has read, and says so.
    seconds: float | None = None


@dataclass(frozen=True)
class Ingested:
    run_id: str
    stored: int
    skipped: int
    errors: list[str]


def ingest(ctx: Context, path: str | Path, options: IngestOptions, progress: Progress = no_progress) -> Ingested:
    report = Report()
    job = Job(ctx, report, options.namespace, options.project, "ingest")
    job.deadline = time.monotonic() + (options.seconds or float("inf"))
    defaults = Defaults(scope=checks.label("scope", options.scope), source=options.source, sweepable=True)
    root = files.resolve(path, options.allowed_folders)
    found = note_files.NoteFiles(job, defaults)
    try:
        paths = _paths(job, root, options)
        for done, each in enumerate(paths, start=1):
            job.check_time()
            with job.attempt(each):
                if (file := files.on_disk(each)).suffix == ".json":
                    note_lists.read(job, each, enumerate(_entries(file), start=1), defaults)
                else:
                    found.add(each, notes.read_note(file))
            progress(done, len(paths))
        is_cut_short = False
    except OutOfTime:
        is_cut_short = True
    job.deadline = float("inf")
    found.finish()
    job.finish()
    if report.refused > len(report.errors):
        report.errors.append(f"{report.refused - len(report.errors):,} more could not be read.")
    if is_cut_short:
        report.errors.append(f"{root}: stopped early to answer in time. Run it again, or use `remembrancer import`.")
    return Ingested(str(report.run_id), report.stored.total(), report.skipped.total(), report.errors)


def _paths(job: Job, root: Path, options: IngestOptions) -> list[Path]:
    if not root.is_dir():
        job.report.skip("not a note", root.suffix.lower() not in _SUFFIXES)
        return [root] if root.suffix.lower() in _SUFFIXES else []
    paths = []
    for path in files.walk(root, job.report.refuse, recursive=options.recursive, allowed=options.allowed_folders):
        job.check_time()
        if path.suffix.lower() in _SUFFIXES and not sorting_out.is_logseq_backup(path):
            paths.append(path)
    return paths


def _entries(file: files.File) -> list[lists.Listed]:
    """By the contract, whatever is not an object with text in `content` is skipped."""
    text = files.as_text(file.read(limits.NOTE_LIST_BYTES))
    if not text.lstrip().startswith("["):
        raise InvalidInput('the file must hold a JSON array of objects, such as [{"content": "..."}].')
    entries: list[lists.Listed] = []
    for value in JsonStream(io.BytesIO(text.encode())):
        fields = lists.fields_of(value) if isinstance(value, dict) else {}
        if fields.get("role") == "assistant":
            raise InvalidInput("the file is a chat, not a list of notes. Load it with `remembrancer import`.")
        is_read = isinstance(value, InvalidInput) or isinstance(fields.get("content"), str)
        entries.append(lists.json_entry(value) if is_read else None)
    return entries
