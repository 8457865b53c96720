"""Finds out what each file holds, and hands it to the reader of that format."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from remembrancer.context import Progress
from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.exporting import archive
from remembrancer.importing import documents, files, json_files, limits, lists, notes, sorting_out, tables
from remembrancer.importing.files import File
from remembrancer.importing.formats import claude_code, myelin, note_files, note_lists, own_archive, own_vault
from remembrancer.importing.formats.claude_memories import ClaudeMemories, is_manifest
from remembrancer.importing.job import Job, Pending
from remembrancer.importing.note_drafts import Defaults
from remembrancer.importing.report import EMPTY

KNOWN_FORMATS = (
    "Known formats: a Remembrancer archive or vault; chats from ChatGPT, Claude, Claude Code, Codex, Gemini CLI, "
    "Open WebUI and SillyTavern, or as a list of {role, content}; Aelios, Kireo, Myelin, mem0, OpenMemory and the "
    "reference MCP memory server; notes in Markdown, Org and plain text; PDF, Word and HTML; lists in CSV, TSV and "
    "JSON; and a git repository."
)

_UNKNOWN = "files in no known format"
_NOTHING_SAID = "files with no message or memory in them"
_KILOBYTE = 1000


class CountingJob(Job):
    """Counts what it is handed, so that a file which gave nothing is noticed."""

    added = 0

    def add(self, where: str, entry: Pending) -> None:
        self.added += 1
        super().add(where, entry)


class _NotRead(InvalidInput):
    """An error if the file was named, and a line in the report if it is one of many."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


class Reader:
    def __init__(self, job: CountingJob, progress: Progress, *, all_users: bool, each_line: bool = False) -> None:
        self._job = job
        self._progress = progress
        self._all_users = all_users
        self._each_line = each_line
        self._done = self._total = self._held = self._zipped_bytes = self._zipped_files = self._depth = 0
        self._named: File | None = None
        self._notes = note_files.NoteFiles(job, Defaults())
        self._claude = ClaudeMemories()
        self._chunks: list[tuple[PurePath, notes.Note]] = []
        self._transcripts: dict[PurePath, list[File]] = defaultdict(list)
        self._projects: dict[PurePath, str] = {}

    def read_file(self, file: File) -> None:
        """A fault of the whole file is the failure of the import."""
        self._named, self._total = file, file.size
        try:
            if advice := sorting_out.other_kind(file):
                raise InvalidInput(f"it is one of the {advice}.")
            self._read(file)
        except InvalidInput as error:
            kind = TooLarge if isinstance(error, TooLarge) else InvalidInput
            raise kind(f"{file.path}: {error}") from None
        self._finish(file.path)

    def read_folder(self, root: Path) -> None:
        report = self._job.report
        paths = files.walk(root, report.refuse, lambda path: report.leave_out(path, sorting_out.HIDDEN))
        self._read_all(root, [files.on_disk(path) for path in paths])
        self._finish(root)

    def _finish(self, root: PurePath) -> None:
        job, report = self._job, self._job.report
        if self._chunks:
            myelin.read_notes(job, self._chunks)
        self._claude.finish(job)
        self._notes.finish()
        if not (job.added or (report.formats and (report.refused or report.skipped[EMPTY]))):
            causes = report.errors[:3] + [f"Not read: {line}." for line in report.unread_lines(3)[:5]]
            advice = [] if report.formats else [KNOWN_FORMATS]
            raise InvalidInput(" ".join([f"Nothing in {root.name} can be imported.", *causes, *advice]))

    def _read_all(self, root: PurePath, found: Sequence[File]) -> None:
        report, wanted = self._job.report, []
        for file, reason in sorting_out.sort_out(root, found):
            if reason:
                report.leave_out(file.path, reason)
            else:
                wanted.append(file)
            if file.suffix == ".jsonl":
                self._transcripts[file.path.parent].append(file)
        size = sum(file.size for file in wanted)
        if self._depth:
            self._count_zipped(len(found), size)
        self._total += size
        for file in wanted:
            end = self._done + file.size
            with self._job.attempt(file.path):
                try:
                    self._read(file)
                except _NotRead as fault:
                    report.leave_out(file.path, fault.kind)
            self._advance(max(end - self._done, 0))

    def _read(self, file: File) -> None:
        if file.suffix in documents.SUFFIXES:
            self._read_document(file)
        elif files.is_zip(file):
            self._read_zip(file)
        elif file.suffix in tables.SUFFIXES:
            self._read_table(file)
        elif file.suffix in notes.LINKED_SUFFIXES:
            self._read_text(file)
        # An export may have been saved under any name.
        elif _is_archive(file):
            self._read_archive(file)
        else:
            its_format, fault = json_files.format_of(self._job, file, (self._claude, *json_files.FORMATS))
            if its_format:
                self._read_json(file, its_format)
            elif file.suffix in notes.SUFFIXES:
                self._read_text(file)
            else:
                self._read_list(file, fault)

    def _read_zip(self, file: File) -> None:
        if self._depth >= limits.ZIPS_IN_EACH_OTHER:
            raise TooLarge(f"it lies inside {self._depth} other zips. Unpack those, and import the folder.")
        if file is not self._named and _is_in_vault(file.path):
            raise _NotRead("zips in a vault, which may be old copies; import each by its own path", "")
        self._total -= file.size
        self._depth += 1
        try:
            with files.in_zip(file, is_nested=self._depth > 1) as members:
                self._read_all(file.path, members)
        finally:
            self._depth -= 1

    def _count_zipped(self, count: int, size: int) -> None:
        if self._zipped_files + count > limits.FILES_IN_A_ZIP:
            raise TooLarge(f"the zips hold over {limits.FILES_IN_A_ZIP:,} files. Import them in parts.")
        if self._zipped_bytes + size > limits.UNPACKED_BYTES:
            raise TooLarge(f"the zips unpack to over {limits.UNPACKED_BYTES:,} bytes. Import them in parts.")
        self._zipped_files += count
        self._zipped_bytes += size

    def _read_json(self, file: File, its_format: json_files.Format) -> None:
        job = self._job
        if its_format.NAME == myelin.NAME:
            self._hold(file)
        job.report.found(its_format.NAME)
        before = (job.added, job.report.refused)
        json_files.read(job, file, its_format, self._advance)
        if (job.added, job.report.refused) == before and its_format is not self._claude:
            raise _NotRead(_NOTHING_SAID, f"it was read as {its_format.NAME}, but holds no message or memory.")

    def _read_list(self, file: File, fault: InvalidInput | None) -> None:
        is_json = file.suffix in sorting_out.JSON_SUFFIXES
        try:
            values = lists.json_values(file) if is_json and not (fault and file.size > limits.NOTE_LIST_BYTES) else []
        except TooLarge as error:
            raise TooLarge(f"it can only be a list of notes, but {error} {KNOWN_FORMATS}") from None
        if len(values) == 1 and is_manifest(values[0]):
            raise _NotRead(
                "the manifest of a Claude export, which only lists the zips to download",
                "it only lists Claude's export: download the zips that it links to into one folder, and import that.",
            )
        entries = list(map(lists.json_entry, values))
        readable = sum(isinstance(entry, notes.Note) for entry in entries)
        # Among other files, a few records that happen to have a text do not make a list of notes.
        if readable and (file is self._named or 2 * readable >= sum(entry is not None for entry in entries)):
            self._job.report.found(note_lists.NAME)
            note_lists.read(self._job, file.path, enumerate(entries, start=1), Defaults())
        elif fault and is_json:
            raise InvalidInput(f"{fault} {KNOWN_FORMATS}")
        elif is_json and file.size and not any(entries):
            self._job.report.found(note_lists.NAME)
            self._job.report.skip(EMPTY)
        elif not file.size:
            raise _NotRead("empty files", "it is empty.")
        else:
            raise _NotRead(_UNKNOWN, f"its format is unknown. {KNOWN_FORMATS}")

    def _read_table(self, file: File) -> None:
        report = self._job.report
        table = tables.table_in(files.as_text(file.read(limits.NOTE_LIST_BYTES)))
        if not table.text_column and file is not self._named:
            raise _NotRead("tables with no column named content or text; import each by its own path", "")
        if next(table.entries(), None) is None:
            raise _NotRead(_NOTHING_SAID, "the table has no rows.")
        if table.columns and not table.text_column:
            names = ", ".join(table.columns)[:200]
            report.notice(f"{file.path}: row {table.header_row} was taken for the names of the columns: {names}.")
        report.found(note_lists.NAME)
        report.skip("rows above a table's header", table.rows_above)
        note_lists.read(self._job, file.path, table.entries(), Defaults(), "row")

    def _read_document(self, file: File) -> None:
        if not documents.can_be_read():
            raise _NotRead(documents.NEEDS_EXTRA, f"it is one of the {documents.NEEDS_EXTRA}")
        note = documents.read(file)
        self._job.report.found(documents.NAME)
        self._add_note(file, note)

    def _read_text(self, file: File) -> None:
        job, note = self._job, notes.read_note(file)
        if own_vault.recognises(note):
            job.report.found(own_vault.NAME)
            own_vault.read(job, file.path, note)
        elif myelin.recognises_note(file.path, note):
            self._hold(file)
            job.report.found(myelin.NAME)
            self._chunks.append((file.path, note))
        else:
            job.report.found(note_lists.NAME if self._each_line else note_files.NAME)
            self._add_note(file, note)

    def _add_note(self, file: File, note: notes.Note) -> None:
        job, project = self._job, self._project_of(file.path.parent)
        if self._each_line and note.body:
            shared = ({"project": project} if project else {}) | note.fields
            note_lists.read(job, file.path, lists.each_line(note.body, shared), Defaults())
            return
        self._notes.add(file.path, note, project)
        if file is self._named and file.suffix in notes.SUFFIXES and "\n" in note.body:
            job.report.notice("The file is one memory. If it is a list, --each-line makes a memory of each line.")

    def _project_of(self, folder: PurePath) -> str:
        if not claude_code.keeps_notes_in(folder):
            return ""
        if folder not in self._projects:
            transcripts = self._transcripts[folder.parent]
            if isinstance(folder, Path):
                transcripts = [files.on_disk(path) for path in sorted(folder.parent.glob("*.jsonl"))]
            self._projects[folder] = claude_code.project_of_notes(self._job, folder, transcripts)
        return self._projects[folder]

    def _read_archive(self, file: File) -> None:
        job = self._job
        if job.namespace != job.ctx.caller.namespace() or job.project:
            raise InvalidInput("an archive is restored as it is, so it takes no namespace or project.")
        if not job.report.formats:
            job.kind = archive.RUN_KIND
        own_archive.read(job, file, self._advance, all_users=self._all_users)
        job.report.found(own_archive.NAME)
        # It is whole even if it is empty, or all belongs to other users.
        job.added += 1

    def _hold(self, file: File) -> None:
        """Myelin's chunks stay in memory until all are read."""
        if self._held + file.size > limits.MYELIN_BYTES:
            raise TooLarge(f"the Myelin export is over {limits.MYELIN_BYTES:,} bytes. Import it in parts.")
        self._held += file.size

    def _advance(self, size: int) -> None:
        before, self._done = self._done // _KILOBYTE, self._done + size
        if self._done // _KILOBYTE > before:
            self._progress(self._done // _KILOBYTE, max(self._total, self._done) // _KILOBYTE)


def _is_in_vault(path: PurePath) -> bool:
    marks = (".obsidian", "logseq/config.edn")
    return isinstance(path, Path) and any((folder / mark).exists() for folder in path.parents for mark in marks)


def _is_archive(file: File) -> bool:
    with file.open() as stream:
        return archive.is_archive(stream)
