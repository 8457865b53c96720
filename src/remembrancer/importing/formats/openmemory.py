"""OpenMemory: the `memories.json` of its export, or pages of its list of memories."""

from collections.abc import Iterable
from typing import Any

from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory
from remembrancer.importing.job import Job
from remembrancer.memory import checks

NAME = "OpenMemory"

_STATUSES = {"active": "active", "paused": "archived", "archived": "archived", "deleted": "trashed"}


def recognises(record: Fields) -> bool:
    is_memory = "id" in record.raw and "content" in record.raw and str(record.raw.get("state")) in _STATUSES
    return is_memory or _is_export(record)


def _is_export(record: Fields) -> bool:
    return "memory_categories" in record.raw and "memories" in record.raw


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            if not _is_export(record):
                _memory(job, record, record.texts("categories"))
                continue
            names = {each.text("id"): each.text("name") for each in record.each("categories")}
            for memory in record.each("memories"):
                with job.attempt(memory.where):
                    _memory(job, memory, list(filter(None, map(names.get, memory.texts("category_ids")))))


def _memory(job: Job, record: Fields, categories: list[str]) -> None:
    status = _STATUSES[checks.one_of("state", record.text("state") or "active", list(_STATUSES))]
    details = {
        "content": record.text("content"),
        "tags": categories,
        "metadata": record.inner("metadata").raw or record.inner("metadata_").raw,
        "source": NAME,
    }
    # The 30 days in the trash run from now.
    state: dict[str, Any] = (
        {} if status == "active" else {"status": status, "status_at": job.ctx.now(), "forgotten": True}
    )
    changes = filter(None, map(record.time, ("updated_at", "archived_at", "deleted_at")))
    times = {"created_at": record.time("created_at"), "updated_at": max(changes, default=None)}
    add_memory(job, record.where, NAME, [record.text("id")], details, **times, **state)
