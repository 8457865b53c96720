"""mem0: what `get_all` returns, with the relations of its graph."""

from collections.abc import Iterable

from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory, add_relation
from remembrancer.importing.job import Job

NAME = "mem0"


def recognises(record: Fields) -> bool:
    return (isinstance(record.raw.get("memory"), str) and record.has_any("id", "hash")) or _is_relation(record)


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            if _is_relation(record):
                target = record.text("target") or record.text("destination")
                add_relation(job, record.where, NAME, (record.text("source"), record.text("relationship"), target))
            else:
                _memory(job, record)


def _is_relation(record: Fields) -> bool:
    return "source" in record.raw and "relationship" in record.raw


def _memory(job: Job, record: Fields) -> None:
    user, agent = record.text("user_id"), record.text("agent_id")
    owners = {name: value for name in ("agent_id", "run_id") if (value := record.text(name))}
    details = {
        "content": record.text("memory"),
        # What is about no user is an agent's own.
        "namespace": job.ctx.caller.agent_namespace(agent) if agent and not user else job.namespace,
        "scope": user,
        "tags": record.texts("categories"),
        "metadata": record.inner("metadata").raw | owners,
        "source": NAME,
    }
    created_at, updated_at = record.time("created_at"), record.time("updated_at")
    add_memory(job, record.where, NAME, [record.text("id")], details, created_at=created_at, updated_at=updated_at)
