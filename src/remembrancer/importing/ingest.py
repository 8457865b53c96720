"""Loads notes from files for the `ingest` tool, as one run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from remembrancer.context import Context, Progress, no_progress
from remembrancer.importing import files
from remembrancer.importing.formats import note_files
from remembrancer.importing.job import Job, OutOfTime
from remembrancer.importing.notes import SUFFIXES, read_notes
from remembrancer.importing.report import Report
from remembrancer.memory import checks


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
    defaults = note_files.Defaults(scope=checks.label("scope", options.scope), source=options.source, sweepable=True)
    root = files.resolve(path, options.allowed_folders)
    try:
        paths = _paths(job, root, options)
        for done, each in enumerate(paths, start=1):
            job.check_time()
            with job.attempt(each):
                note_files.read(job, each, read_notes(files.on_disk(each)), defaults)
            progress(done, len(paths))
        is_cut_short = False
    except OutOfTime:
        is_cut_short = True
    job.finish()
    if report.refused > len(report.errors):
        report.errors.append(f"{report.refused - len(report.errors):,} more could not be read.")
    if is_cut_short:
        report.errors.append(f"{root}: stopped early to answer in time. Run it again, or use `remembrancer import`.")
    return Ingested(str(report.run_id), report.stored.total(), report.skipped.total(), report.errors)


def _paths(job: Job, root: Path, options: IngestOptions) -> list[Path]:
    if not root.is_dir():
        job.report.skip("not a note", root.suffix.lower() not in SUFFIXES)
        return [root] if root.suffix.lower() in SUFFIXES else []
    paths = []
    for path in files.walk(
        root, SUFFIXES, job.report.refuse, recursive=options.recursive, allowed=options.allowed_folders
    ):
        job.check_time()
        paths.append(path)
    return paths
