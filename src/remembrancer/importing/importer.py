"""`import`: finds out what a file, folder or zip holds, and loads it as one run."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.exporting import archive
from remembrancer.importing import files, json_files, limits, notes
from remembrancer.importing.files import File
from remembrancer.importing.formats import git, myelin, note_files, own_archive, own_vault
from remembrancer.importing.job import Job
from remembrancer.importing.report import Report

KNOWN_FORMATS = (
    "a Remembrancer archive or vault; a ChatGPT or Claude data export; Claude Code transcripts; Aelios, Kireo, "
    "Myelin, mem0 and the reference MCP memory server; Markdown and text notes, Obsidian and basic-memory; "
    'a JSON list of {"content": ...}; and a git repository'
)

_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
_SUFFIXES = notes.SUFFIXES | _JSON_SUFFIXES
# These lie beside the conversations in a data export, whose other files are accounts, feedback and attachments.
_ACCOUNT_FILES = ("user.json", "users.json")
_KILOBYTE = 1000


class _Unknown(InvalidInput):
    """Not in any format that we read."""


@dataclass(frozen=True, kw_only=True)
class Options:
    # For what does not name its own.
    namespace: str | None = None
    project: str = ""
    dry_run: bool = False
    # Read a repository's notes, not its commits.
    notes: bool = False
    include_erased: bool = False


def import_path(ctx: Context, path: str | Path, options: Options, progress: Progress = no_progress) -> Report:
    """For the store's owner, on its machine: an archive of all users goes back to those users."""
    job = Job(ctx, Report(options.dry_run), options.namespace, options.project)
    job.include_erased = options.include_erased
    root = files.resolve(path)
    reader = _Reader(job, progress, all_users=True)
    if not root.is_dir():
        reader.read_one(files.on_disk(root))
    elif git.recognises(root) and not options.notes:
        job.report.found(git.NAME)
        job.report.notice("These are the repository's commit messages. To import its files as notes, add --notes.")
        git.read(job, root, progress)
    else:
        reader.read_many(root, [files.on_disk(each) for each in files.walk(root, _SUFFIXES, job.report.refuse)])
    job.finish()
    return job.report


def import_upload(
    ctx: Context,
    file: IO[bytes],
    name: str,
    *,
    namespace: str | None = None,
    dry_run: bool = False,
    include_erased: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Touches only the caller's own user and namespaces, whatever the file says, and reads no other file."""
    job = Job(ctx, Report(dry_run), namespace)
    job.include_erased = include_erased
    if (size := file.seek(0, os.SEEK_END)) > limits.UPLOAD_BYTES:
        raise TooLarge(f"The file is over {limits.UPLOAD_BYTES:,} bytes. Import it on the command line.")

    def from_start() -> nullcontext[IO[bytes]]:
        file.seek(0)
        return nullcontext(file)

    path = PurePosixPath(name.replace("\\", "/").rpartition("/")[2][-200:] or "upload")
    _Reader(job, progress, all_users=False).read_one(File(path, size, from_start))
    job.finish()
    return job.report


class _Reader:
    def __init__(self, job: Job, progress: Progress, *, all_users: bool) -> None:
        self._job = job
        self._progress = progress
        self._all_users = all_users
        self._done = self._total = self._held = 0
        self._chunks: list[tuple[PurePath, notes.Note]] = []

    def read_one(self, file: File) -> None:
        """A fault of the whole file is the failure of the import."""
        try:
            if files.is_zip(file):
                with files.in_zip(file, _SUFFIXES) as members:
                    self.read_many(file.path, members)
                return
            self._total = file.size
            self._read(file)
            self._join_chunks()
        except InvalidInput as error:
            raise type(error)(f"{file.path}: {error}") from None

    def read_many(self, root: PurePath, found: Sequence[File]) -> None:
        report, wanted = self._job.report, _without_attachments(found)
        report.skip("other files of a chat export", len(found) - len(wanted))
        self._total = sum(file.size for file in wanted)
        for file in wanted:
            end = self._done + file.size
            with self._job.attempt(file.path):
                try:
                    self._read(file)
                except _Unknown:
                    report.skip("files in no known format")
            self._advance(end - self._done)
        self._join_chunks()
        if not report.formats:
            causes = "".join(f" {error}" for error in report.errors[:3])
            raise InvalidInput(f"Nothing in {root.name} can be imported.{causes} Known formats: {KNOWN_FORMATS}.")

    def _read(self, file: File) -> None:
        # An export may have been saved under any name.
        may_be_json = file.suffix not in notes.MARKDOWN_SUFFIXES
        if may_be_json and _is_archive(file):
            self._read_archive(file)
            return
        its_format, fault = json_files.format_of(self._job, file) if may_be_json else (None, None)
        if its_format:
            self._read_json(file, its_format)
        elif file.suffix in notes.TEXT_SUFFIXES:
            self._read_note(file)
        elif (listed := _listed_notes(file)) is not None:
            self._job.report.found(note_files.NAME)
            note_files.read(self._job, file.path, listed, note_files.Defaults())
        elif fault and file.suffix in _JSON_SUFFIXES:
            raise InvalidInput(f"{fault} Known formats: {KNOWN_FORMATS}.")
        else:
            raise _Unknown(f"its format is unknown. Known formats: {KNOWN_FORMATS}.")

    def _read_json(self, file: File, its_format: json_files.Format) -> None:
        if its_format.NAME == myelin.NAME:
            self._hold(file)
        self._job.report.found(its_format.NAME)
        json_files.read(self._job, file, its_format, self._advance)

    def _read_archive(self, file: File) -> None:
        job = self._job
        if job.namespace != job.ctx.caller.namespace() or job.project:
            raise InvalidInput("an archive is restored as it is, so it takes no namespace or project.")
        if not job.report.formats:
            job.kind = archive.RUN_KIND
        own_archive.read(job, file, self._advance, all_users=self._all_users)
        job.report.found(own_archive.NAME)

    def _read_note(self, file: File) -> None:
        job = self._job
        [note] = notes.read_notes(file)
        assert isinstance(note, notes.Note)
        if own_vault.recognises(note):
            job.report.found(own_vault.NAME)
            own_vault.read(job, file.path, note)
        elif myelin.recognises_note(file.path, note):
            self._hold(file)
            job.report.found(myelin.NAME)
            self._chunks.append((file.path, note))
        else:
            job.report.found(note_files.NAME)
            note_files.read(job, file.path, [note], note_files.Defaults())

    def _hold(self, file: File) -> None:
        """Myelin's chunks stay in memory until all are read."""
        if self._held + file.size > limits.MYELIN_BYTES:
            raise TooLarge(f"the Myelin export is over {limits.MYELIN_BYTES:,} bytes. Import it in parts.")
        self._held += file.size

    def _join_chunks(self) -> None:
        if self._chunks:
            myelin.read_notes(self._job, self._chunks)

    def _advance(self, size: int) -> None:
        before, self._done = self._done // _KILOBYTE, self._done + size
        if self._done // _KILOBYTE > before:
            self._progress(self._done // _KILOBYTE, self._total // _KILOBYTE)


def _listed_notes(file: File) -> list[notes.Listed] | None:
    """None unless the file is a JSON list of notes."""
    if file.suffix != ".json":
        return None
    try:
        listed = notes.read_notes(file)
    except TooLarge as error:
        raise TooLarge(f"It can only be a list of notes, but {error} Known formats: {KNOWN_FORMATS}.") from None
    except InvalidInput:
        return None
    return listed if not listed or any(isinstance(each, notes.Note) for each in listed) else None


def _without_attachments(found: Sequence[File]) -> list[File]:
    def is_conversations(path: PurePath) -> bool:
        return path.name.lower().startswith("conversations") and path.suffix.lower() == ".json"

    exports = {file.path.parent for file in found if is_conversations(file.path)}
    exports &= {file.path.parent for file in found if file.path.name in _ACCOUNT_FILES}
    # Claude Code keeps long tool output in a folder beside the transcript.
    exports |= {file.path.with_suffix("") / "tool-results" for file in found if file.suffix == ".jsonl"}
    return [file for file in found if is_conversations(file.path) or exports.isdisjoint(file.path.parents)]


def _is_archive(file: File) -> bool:
    with file.open() as stream:
        return archive.is_archive(stream)
