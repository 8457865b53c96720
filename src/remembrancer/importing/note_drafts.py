"""Turns a note into the memory that it will be."""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from remembrancer import limits
from remembrancer.importing import links
from remembrancer.importing.fields import written_time
from remembrancer.importing.foreign_memories import masked, masked_draft
from remembrancer.importing.job import Job
from remembrancer.importing.limits import NESTING_LEVELS
from remembrancer.importing.notes import DATE_FIELDS, LINKED_SUFFIXES, OWN_FIELDS, Note
from remembrancer.memory.drafts import Draft
from remembrancer.records.base import digest
from remembrancer.records.items import TYPES

# The name of a daily note in Obsidian or Logseq, perhaps with more after it.
_DAY = re.compile(r"(\d{4}[-_.]\d\d[-_.]\d\d)(?!\d)(.*)")
_PATH_CHARACTERS = 1_000
# Room that the path and title may take in the metadata.
_OUR_METADATA_CHARACTERS = 2_500


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """A note's own fields win over these."""

    scope: str = ""
    source: str = "import"
    sweepable: bool = False


@dataclass(frozen=True)
class Drafted:
    draft: Draft
    # Changes with what the file says, and not with how we present it. Stores hold it, so it must not be redefined.
    version: str
    # The text as the file has it.
    bare: Draft


def from_entry(job: Job, path: PurePath, note: Note, defaults: Defaults) -> Drafted:
    """For one of the notes in a list."""
    bare = _bare(job, path, note, defaults)
    text = _with_properties(note.titled(), note, bare) if note.states_properties else note.titled()
    draft = replace(bare, content=masked(text))
    return Drafted(draft.checked(), _version(bare), bare)


def from_file(job: Job, path: PurePath, note: Note, defaults: Defaults, project: str = "") -> Drafted:
    """For a file that is one note. Its title and properties go into its text, to be searched and shown with it."""
    bare, named = _bare(job, path, note, defaults), note.with_page_properties()
    day = _DAY.fullmatch(path.stem)
    title = (named.text("title") or _file_title(path))[: limits.LABEL_CHARACTERS]
    # Every hit shows its date anyway.
    is_only_day = day and not day[2] and note.body and not named.text("title")
    is_linked = path.suffix.lower() in LINKED_SUFFIXES
    relations = [(title, *link) for link in links.links_of(note) if _fits(*link)] if is_linked else []
    draft = replace(
        bare,
        content=masked(_with_properties(note.body if is_only_day else note.titled(title), note, bare)),
        project=note.text("project") or project or bare.project,
        occurred_at=bare.occurred_at or _date(job, path, named) or (written_time(day[1], job.zone) if day else None),
        tags=_labels([*(bare.tags or ()), *masked(named.tags)]),
        entities=masked([title]) if is_linked and not defaults.sweepable else None,
        relations=masked(relations[: limits.LABELS_PER_ITEM]),
        metadata=(bare.metadata or {}) | masked({"path": str(path)[-_PATH_CHARACTERS:], "title": title}),
    )
    return Drafted(draft.checked(), _version(bare), bare)


def _bare(job: Job, path: PurePath, note: Note, defaults: Defaults) -> Draft:
    limits.check_size("content", note.body, limits.CONTENT_CHARACTERS)
    title, kind = note.text("title"), (note.text("type") or "").lower()
    is_apart = title and title not in note.body[: len(title) + 200]
    return masked_draft(
        content=(f"{title}\n\n{note.body}".strip() if is_apart else note.body) or path.name,
        namespace=job.namespace,
        project=note.text("project") or job.project,
        scope=note.text("scope") or defaults.scope,
        language=note.text("language") or "",
        source=note.text("source") or defaults.source,
        memory_type=note.text("memory_type"),
        type=kind if kind in TYPES else None,
        occurred_at=_date(job, path, note),
        tags=_labels(note.tags + (links.tags_in(note.body) if path.suffix.lower() in LINKED_SUFFIXES else [])),
        metadata=_other_fields(job, path, note),
        sweepable=defaults.sweepable,
    )


def _version(bare: Draft) -> str:
    return digest(bare.content, bare.project, bare.scope, bare.language, bare.memory_type, bare.tags, bare.metadata)


def _with_properties(text: str, note: Note, bare: Draft) -> str:
    # Masked by name first, since only its name gives a password away.
    properties = Note("", masked(note.properties))
    return f"{text}\n\n{properties.listed(with_dates=bare.occurred_at is None)}".strip()


def _file_title(path: PurePath) -> str:
    """Logseq escapes in a page's file name what a name cannot hold."""
    return unquote(path.stem.replace("___", "/")) if path.parent.name == "pages" else path.stem


def _fits(*labels: str) -> bool:
    return all(len(label) <= limits.LABEL_CHARACTERS for label in labels)


def _labels(labels: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(_fits, labels)))[: limits.LABELS_PER_ITEM]


def _date(job: Job, path: PurePath, note: Note) -> datetime | None:
    if (stated := next(filter(None, map(note.text, DATE_FIELDS)), None)) is None:
        return None
    if (moment := written_time(stated.strip("[]<>"), job.zone)) is None and job.meet(f"undated {path}"):
        job.report.notice(
            f"{path}: {stated[:40]!r} is not clearly one day, so such notes are dated today. Write it as 2024-05-07."
        )
    return moment


def _other_fields(job: Job, path: PurePath, note: Note) -> dict[str, Any]:
    others = {name: value for name, value in note.fields.items() if name not in OWN_FIELDS}
    room = limits.METADATA_CHARACTERS - _OUR_METADATA_CHARACTERS
    if not limits.is_deeper(others, NESTING_LEVELS) and len(json.dumps(others, ensure_ascii=False)) <= room:
        return others
    job.report.notice(f"{path}: its other fields are too large to keep as metadata.")
    return {}
