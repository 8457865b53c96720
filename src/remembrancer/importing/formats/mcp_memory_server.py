"""The reference MCP memory server: its `memory.jsonl`, or what `read_graph` returns."""

from collections.abc import Iterable

from remembrancer.errors import InvalidInput
from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory, add_relation, id_for
from remembrancer.importing.job import Job
from remembrancer.importing.note_sources import Outdated
from remembrancer.importing.report import FORGOTTEN
from remembrancer.records.base import digest
from remembrancer.records.items import Memory
from remembrancer.text.entities import opens_with

NAME = "MCP memory server"


def recognises(record: Fields) -> bool:
    return record.has_any("entityType", "relationType") or ("name" in record.raw and "observations" in record.raw)


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            if record.has_any("from", "relationType"):
                triple = (record.text("from"), record.text("relationType") or "relates_to", record.text("to"))
                add_relation(job, record.where, NAME, triple)
            else:
                _entity(job, record)


def _entity(job: Job, record: Fields) -> None:
    name, kind = record.text("name"), record.text("entityType")
    if name is None:
        raise InvalidInput("it is neither an entity with a name nor a relation.")
    is_list = isinstance(record.raw.get("observations"), list)
    observations = record.texts("observations") if is_list else list(filter(None, [record.text("observations")]))
    for observation in observations or [kind or name]:
        # "Speaks Spanish" must say who does.
        content = observation if opens_with(observation, name) else f"{name}: {observation}"
        details = {"content": content, "entities": [name], "tags": [kind] if kind else [], "source": NAME}
        nameless = _stored_without_name(job, name, observation) if content != observation else None
        if nameless and nameless.forgotten:
            job.report.skip(FORGOTTEN)
            continue
        with job.attempt(record.where):
            add_memory(job, record.where, NAME, [], details)
            if nameless:
                job.add(record.where, Outdated(record.where, nameless.id))


def _stored_without_name(job: Job, name: str, observation: str) -> Memory | None:
    """A store of format 1 may hold "Allergic to shellfish" without the name Al, which it seemed to begin with."""
    if not observation.casefold().startswith(name.casefold()):
        return None
    with job.ctx.read() as tx:
        return tx[Memory].get(id_for("mem", digest(NAME, job.namespace, job.project, observation, None)))
