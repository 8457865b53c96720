"""Kireo: pages of `GET /v1/memories` or `memory_recall`, or a list of its records."""

from collections.abc import Iterable

from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory
from remembrancer.importing.job import Job
from remembrancer.records.items import TYPES

NAME = "Kireo"

_DEFAULT_IMPORTANCE = 0.5


def recognises(record: Fields) -> bool:
    has_its_fields = record.has_any("occurred_at", "deleted_at", "schema_version", "entities", "embedding_status")
    return str(record.raw.get("id")).startswith("mem_") and has_its_fields


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            _memory(job, record)


def _memory(job: Job, record: Fields) -> None:
    kind, importance = (record.text("type") or "fact").lower(), record.number("importance")
    details = {
        "content": record.text("content"),
        "namespace": job.namespace_for(record.text("namespace")),
        "type": kind if kind in TYPES else "other",
        "tags": record.texts("tags"),
        "entities": record.texts("entities"),
        "importance": _DEFAULT_IMPORTANCE if importance is None else importance,
        "occurred_at": record.time("occurred_at"),
        "metadata": record.inner("metadata").raw,
    }
    deleted_at = record.time("deleted_at")
    # The 30 days in the trash run from now.
    state = {"status": "trashed", "status_at": job.ctx.now(), "forgotten": True} if deleted_at else {}
    created_at, updated_at = record.time("created_at"), deleted_at or record.time("updated_at")
    add_memory(
        job, record.where, NAME, [record.text("id")], details, created_at=created_at, updated_at=updated_at, **state
    )
