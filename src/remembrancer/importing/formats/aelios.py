"""Aelios: its export, pages of `list_memories`, and the replies of `/v1/precious` and `/v1/glossary`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from remembrancer import limits
from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory, id_for, masked
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.own_records import Records
from remembrancer.memory import checks
from remembrancer.records.base import digest
from remembrancer.records.items import TYPES, Alias, Item, Moment, Word

NAME = "Aelios"

# Our status for each of its own, and whether someone asked for it.
_STATES = {
    "active": ("active", False),
    "superseded": ("superseded", False),
    "expired": ("archived", False),
    "archived": ("archived", True),
    "deleted": ("trashed", True),
}
_TEXTS = ("source", "fact_key", "authored_by", "response_tendency")


def recognises(record: Fields) -> bool:
    has_its_id = re.fullmatch(r"(?:mem_[0-9a-f]{32}|(?:pcz|glo)_\w+)", str(record.raw.get("id"))) is not None
    return has_its_id or _flat(record).has_any("vector_id", "version_status", "source_message_ids")


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in map(_flat, records):
        with job.attempt(record.where):
            if "term" in record.raw:
                _word(job, record)
            elif "context_message_ids" in record.raw or str(record.raw.get("id")).startswith("pcz_"):
                _moment(job, record)
            else:
                _memory(job, record)


def _flat(record: Fields) -> Fields:
    """The export keeps all but the id and the text under `metadata`."""
    return replace(record, raw=record.raw | record.inner("metadata").raw)


def _memory(job: Job, record: Fields) -> None:
    stated = "superseded" if record.text("version_status") == "superseded" else "active"
    if (record.text("status") or "active").lower() != "active":
        stated = checks.one_of("status", str(record.text("status")), list(_STATES))
    status, forgotten = _STATES[stated]
    kind, updated_at = (record.text("type") or "fact").lower(), record.time("updated_at")
    details: dict[str, Any] = {name: record.text(name) for name in ("content", *_TEXTS)} | {
        "namespace": job.namespace_for(record.text("namespace")),
        "type": kind if kind in TYPES else "fact",
        "tags": record.texts("tags"),
        "importance": record.number("importance"),
        "confidence": record.number("confidence"),
        "occurred_at": record.time("valid_as_of"),
        "metadata": {"summary": summary} if (summary := record.text("summary")) else None,
    }
    earlier, later = record.text("supersedes_id"), record.text("superseded_by_id") or record.text("superseded_by")
    add_memory(
        job,
        record.where,
        NAME,
        [record.text("id")],
        details,
        created_at=record.time("created_at"),
        updated_at=updated_at,
        status=status,
        # The 30 days in the trash run from now.
        status_at=None if status == "active" else job.ctx.now(),
        forgotten=forgotten,
        pin_priority=1 if record.flag("pinned") else None,
        supersedes_id=earlier and id_for("mem", earlier),
        superseded_by_id=later and id_for("mem", later),
        valid_until=(updated_at or job.ctx.now()) if status == "superseded" else None,
        last_recalled_at=record.time("last_recalled_at"),
        recall_count=int(record.number("recall_count") or 0),
    )


def _moment(job: Job, record: Fields) -> None:
    content = checks.text("content", masked(record.text("content") or ""))
    _add(job, record, Moment(**_shared(job, record, "pcz", content), content=content))


def _word(job: Job, record: Fields) -> None:
    term = checks.text("term", checks.label("term", masked(record.text("term") or "")))
    shared = _shared(job, record, "glo", term)
    word = Word(
        **shared,
        term=term,
        definition=checks.text("definition", masked(record.text("definition") or ""), limits.NOTE_CHARACTERS),
        aliases=checks.labels("aliases", masked(record.texts("aliases"))),
        examples=checks.labels("examples", masked(record.texts("examples")), limits.NOTE_CHARACTERS),
        status="active" if record.text("status") in ("active", None) else "archived",
        updated_at=record.time("updated_at") or shared["created_at"],
    )
    _add(job, record, word)


def _shared(job: Job, record: Fields, prefix: str, text: str) -> dict[str, Any]:
    namespace = job.namespace_for(record.text("namespace"))
    item_id = id_for(prefix, record.text("id") or digest(namespace, text, record.time("created_at")))
    created_at = record.time("created_at") or record.time("updated_at") or job.ctx.now()
    return {"id": item_id, "namespace": namespace, "created_at": created_at, "origin": digest(NAME, item_id)}


def _add(job: Job, record: Fields, item: Item) -> None:
    job.add(record.where, Records([item], len(record.text("content") or "") + 3 * RECORD_WEIGHT))
    if (old_id := checks.label("id", record.text("id") or item.id)) != item.id:
        job.add(record.where, Records([Alias(id=old_id, item_id=item.id)], RECORD_WEIGHT))
