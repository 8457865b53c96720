"""What Claude remembers, in its data export: a text about the person, one for each project, and memory files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from remembrancer.importing import lists, notes
from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory
from remembrancer.importing.job import Job

_SOURCE = "Claude"


@dataclass
class ClaudeMemories:
    """The projects' names are in another file, perhaps in another zip, so the memories wait until all are read."""

    NAME = "Claude export"

    _accounts: list[Fields] = field(default_factory=list)
    _project_names: dict[str, str] = field(default_factory=dict)

    def recognises(self, record: Fields) -> bool:
        return record.has_any("conversations_memory", "project_memories", "memory_files") or _is_project(record)

    def read(self, job: Job, records: Iterable[Fields]) -> None:
        for record in records:
            with job.attempt(record.where):
                if not _is_project(record):
                    self._accounts.append(record)
                    continue
                self._project_names[str(record.text("uuid"))] = record.text("name") or ""
                job.report.skip("documents and instructions of Claude's projects", _attachments(record))

    def finish(self, job: Job) -> None:
        for account in self._accounts:
            with job.attempt(account.where):
                _add_statements(job, account.where, account.spoken_text("conversations_memory"))
                projects = account.inner("project_memories")
                for its_id in projects.raw:
                    name = self._project_names.get(its_id) or its_id
                    _add_statements(job, account.where, projects.spoken_text(its_id), project=name)
                for file in account.each("memory_files"):
                    _add_file(job, file)


def is_manifest(value: object) -> bool:
    """Whether it is the list of links that Claude sends in place of the export itself."""
    files = value.get("data_files") if isinstance(value, dict) else None
    return isinstance(files, list) and any(isinstance(each, dict) and "export_url" in each for each in files)


def _is_project(record: Fields) -> bool:
    return "uuid" in record.raw and "name" in record.raw and record.has_any("docs", "prompt_template")


def _attachments(project: Fields) -> int:
    return len(list(project.each("docs"))) + bool(project.text("prompt_template"))


def _add_statements(job: Job, where: str, text: str, project: str = "") -> None:
    """Each paragraph or list item is a memory. A sentence alone would often not say what it is about."""
    for heading, statement in lists.under_headings(re.split(r"\n\s*\n|\n(?=[-*•] |#)|(?<=\*\*)\n", text)):
        _add(job, where, statement, project=project, tags=[heading] if heading else [])


def _add_file(job: Job, file: Fields) -> None:
    note = notes.markdown_note(file.text("content") or "")
    # Its description may be all that says who a person is. The other fields are Claude's bookkeeping.
    about = notes.Note("", {name: note.fields.get(name) for name in ("aliases", "description")}).listed(
        with_dates=False
    )
    title = PurePosixPath(file.text("path") or "").stem
    text = f"{note.titled(title)}\n\n{about}".strip() if note.body or about else ""
    _add(job, file.where, text, written_at=file.time("updated_at"))


def _add(job: Job, where: str, content: str, written_at: datetime | None = None, **details: object) -> None:
    with job.attempt(where):
        add_memory(job, where, _SOURCE, [], {"content": content, "source": _SOURCE, **details}, created_at=written_at)
