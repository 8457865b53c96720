"""Notes in files: plain folders, Obsidian and basic-memory. A changed file replaces its earlier version."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.importing.foreign_memories import masked_draft
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.limits import NESTING_LEVELS
from remembrancer.importing.notes import MARKDOWN_SUFFIXES, Listed, Note
from remembrancer.importing.report import EMPTY, FORGOTTEN, KNOWN
from remembrancer.memory import editing, lifecycle, saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.graph import entity_graph
from remembrancer.records.base import digest
from remembrancer.records.items import TYPES, Erasure, Memory
from remembrancer.storage.queries import memory_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.dates.times import parse_time

NAME = "notes"

_OWN_FIELDS = frozenset({"title", "tags", "tag", "project", "scope", "language", "source", "memory_type"})
_DATE_FIELDS = ("date", "created", "created_at")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """A note's own fields win over these."""

    scope: str = ""
    source: str = "import"
    sweepable: bool = False


@dataclass(frozen=True)
class _Source:
    """One file as it now stands."""

    key: str
    namespace: str
    # The origin of every note now in it, or None if some could not be read.
    origins: set[str] | None

    def is_outdated(self, memory: Memory) -> bool:
        """Whether it came from this file and is no longer in it."""
        is_ours = (memory.origin or "").startswith(self.key) and memory.namespace == self.namespace
        return is_ours and memory.is_current and self.origins is not None and memory.origin not in self.origins

    def outdated(self, tx: Transaction) -> list[Memory]:
        return list(filter(self.is_outdated, memory_queries.from_source(tx, self.key)))

    @property
    def weight(self) -> int:
        return RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        """After its notes: what has left the file becomes history."""
        for memory in [] if job.dry_run else self.outdated(tx):
            saving.supersede(tx, memory, None, since=job.ctx.now(), now=job.ctx.now())


@dataclass(frozen=True)
class _Version:
    """One note as it now stands."""

    source: _Source
    draft: Draft

    @property
    def weight(self) -> int:
        return len(self.draft.content) + 2 * RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        draft = self.draft
        if known := [each for each in tx[Memory].find(origin=draft.origin) if not _left_its_file(tx, each)]:
            job.report.skip(FORGOTTEN if known[0].forgotten else KNOWN)
            return
        memory = saving.new_memory(job.ctx, draft)
        repeat = saving.find_repeat(tx, memory)
        if tx[Erasure].get(str(draft.origin)) or (not repeat and lifecycle.was_forgotten(tx, memory)):
            job.report.skip(FORGOTTEN)
        elif (repeat and not self.source.is_outdated(repeat)) or job.would_repeat(_words_in_place(memory)):
            job.report.skip(KNOWN)
        else:
            job.report.store("memories")
            if not job.dry_run:
                self._save(job, tx, repeat)

    def _save(self, job: Job, tx: Transaction, same_words: Memory | None) -> None:
        draft, now = self.draft, job.ctx.now()
        if same_words:
            editing.keep_revision(tx, same_words, now)
            memory = replace(same_words, **draft.sent(), origin=draft.origin, updated_at=now, used_at=now)
            tx[Memory].put(memory)
            entity_graph.assert_relations(tx, memory, draft.relations)
            return
        # With several notes in a file, nothing says which new one stands for which old one.
        outdated = self.source.outdated(tx) if len(self.source.origins or ()) == 1 else []
        saving.save_checked(job.ctx, tx, replace(draft, replaces=outdated[0].id if len(outdated) == 1 else None))


def read(job: Job, path: PurePath, notes: Sequence[Listed], defaults: Defaults) -> None:
    key, refused_before = digest(path, job.namespace, job.project, defaults.scope), job.report.refused
    drafts = []
    for number, note in enumerate(notes, start=1):
        where = f"{path}, entry {number}" if len(notes) > 1 else str(path)
        job.check_time()
        with job.attempt(where):
            if isinstance(note, InvalidInput):
                raise note
            if note and note.content:
                drafts.append((where, _draft(job, path, note, key, defaults)))
            else:
                job.report.skip(EMPTY)
    is_whole = job.report.refused == refused_before
    source = _Source(key, job.namespace, {str(draft.origin) for _, draft in drafts} if is_whole else None)
    for where, draft in drafts:
        job.add(where, _Version(source, draft))
    job.add(str(path), source)


def _draft(job: Job, path: PurePath, note: Note, key: str, defaults: Defaults) -> Draft:
    limits.check_size("content", note.content, limits.CONTENT_CHARACTERS)
    is_markdown = path.suffix.lower() in MARKDOWN_SUFFIXES
    title = (note.text("title") or path.stem)[: limits.LABEL_CHARACTERS]
    links = [link for link in note.links if _fits(*link)][: limits.LABELS_PER_ITEM] if is_markdown else []
    tags = list(filter(_fits, note.tags + (note.tags_in_text if is_markdown else [])))
    kind = (note.text("type") or "").lower()
    draft = masked_draft(
        content=note.content,
        namespace=job.namespace,
        project=note.text("project") or job.project,
        scope=note.text("scope") or defaults.scope,
        language=note.text("language") or "",
        source=note.text("source") or defaults.source,
        memory_type=note.text("memory_type"),
        type=kind if kind in TYPES else None,
        occurred_at=_date(job, path, note),
        tags=list(dict.fromkeys(tags))[: limits.LABELS_PER_ITEM],
        # In a vault, the name of the file is the title of the note.
        entities=[title] if is_markdown and not defaults.sweepable else None,
        relations=[(title, kind, target) for kind, target in links],
        metadata=_other_fields(job, path, note),
        sweepable=defaults.sweepable,
    )
    stated = (draft.project, draft.scope, draft.language, draft.memory_type, draft.tags, draft.metadata)
    return replace(draft, origin=key + digest(draft.content, *stated))


def _fits(*labels: str) -> bool:
    return all(len(label) <= limits.LABEL_CHARACTERS for label in labels)


def _date(job: Job, path: PurePath, note: Note) -> datetime | None:
    """From the front matter, or the name of a daily note."""
    stated = next(filter(None, map(note.text, _DATE_FIELDS)), None)
    with suppress(InvalidInput):
        return parse_time(stated or path.stem, job.zone) if stated or _DAY.fullmatch(path.stem) else None
    job.report.notice(f"{path}: its date is not in ISO form, such as 2024-05-07, so the note is dated today.")
    return None


def _other_fields(job: Job, path: PurePath, note: Note) -> dict[str, Any]:
    others = {name: value for name, value in note.fields.items() if name not in _OWN_FIELDS}
    is_too_deep = limits.is_deeper(others, NESTING_LEVELS)
    if not is_too_deep and len(json.dumps(others, ensure_ascii=False)) <= limits.METADATA_CHARACTERS:
        return others
    job.report.notice(f"{path}: its other fields are too large to keep.")
    return {}


def _words_in_place(memory: Memory) -> str:
    return digest(memory.words_digest, memory.project, memory.scope, memory.language, memory.occurred_at)


def _left_its_file(tx: Transaction, memory: Memory) -> bool:
    """Whether it was superseded by a change to its file, which may change back, and not by a person."""
    if memory.status != "superseded":
        return False
    successor = tx[Memory].get(memory.superseded_by_id or "")
    return memory.superseded_by_id is None or (successor is not None and successor.origin is not None)
