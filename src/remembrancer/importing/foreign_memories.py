"""Memories from another product, with the ids, times and states that they had there."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any

from remembrancer import limits
from remembrancer.errors import Forbidden
from remembrancer.exporting import reach, tables
from remembrancer.importing import own_records
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.report import EMPTY, FORGOTTEN, KNOWN
from remembrancer.memory import saving
from remembrancer.memory.drafts import Details, Draft, Triple, tagged_date
from remembrancer.memory.forgetting import citations
from remembrancer.memory.graph import entity_graph
from remembrancer.memory.lifecycle import erasures, following, versions
from remembrancer.records.base import digest
from remembrancer.records.items import Alias, Memory
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import MASK, find_secret, mask_secrets

# What a later copy of a memory may change.
_REVISED = (
    *("content", "words_digest", "type", "importance", "tags", "entities", "metadata"),
    *("occurred_at", "occurred_on"),
    *("updated_at", "status", "status_at", "forgotten", "superseded_by_id", "valid_until"),
)


def masked(value: Any) -> Any:
    """The value with every credential in it masked."""
    if isinstance(value, str):
        limits.check_size("A text", value, limits.CONTENT_CHARACTERS)
        return mask_secrets(clean_text(value))
    if isinstance(value, list | tuple):
        return [masked(each) for each in value]
    if isinstance(value, dict):
        return {masked(name): _masked_under(name, each) for name, each in value.items()}
    return value


def _masked_under(name: str, value: Any) -> Any:
    # Only its name gives a password away.
    value = masked(value)
    return MASK if find_secret(json.dumps({name: value}, ensure_ascii=False)) else value


def masked_draft(**values: Any) -> Draft:
    return Draft(**{name: masked(value) for name, value in values.items() if value is not None}).checked()


def id_for(prefix: str, old_id: str) -> str:
    """An id of our own shape stays. Any other always gives the same new one."""
    return old_id if re.fullmatch(f"{prefix}_[0-9a-f]{{32}}", old_id) else f"{prefix}_{digest(old_id)}"


def add_memory(
    job: Job,
    where: str,
    source: str,
    old_ids: Sequence[str | None],
    details: dict[str, Any],
    *,
    created_at: datetime | None = None,
    updated_at: datetime | None = None,
    **state: Any,
) -> None:
    """`details` are fields of `Draft`, and `state` other fields of `Memory`. The first old id names the memory."""
    if not details["content"]:
        job.report.skip(EMPTY)
        return
    draft = masked_draft(**{"namespace": job.namespace, **details, "project": details.get("project") or job.project})
    memory = saving.new_memory(job.ctx, draft)
    ids = [clean_text(each)[: limits.LABEL_CHARACTERS] for each in old_ids if each]
    if ids:
        memory_id, origin = id_for("mem", ids[0]), digest(source, ids[0])
    else:
        # Its id and origin outlive an erase, so only an alias is made from its text.
        place = (source, memory.namespace, memory.project)
        memory_id, origin = memory.id, digest(*place, PurePath(where).name, len(memory.content))
        ids = [erasures.TEXT_ALIAS + digest(*place, memory.content, memory.occurred_at)]
    created_at = created_at or updated_at or memory.created_at
    memory = replace(
        memory,
        id=memory_id,
        origin=origin,
        created_at=created_at,
        updated_at=updated_at or created_at,
        **Details(occurred_at=None if memory.occurred_at else tagged_date(memory.tags, job.zone)).sent(),
        **{name: value for name, value in state.items() if value is not None},
    )
    job.add(where, ForeignMemory(memory, ids, draft.relations, updated_at))


def add_relation(job: Job, where: str, source: str, triple: tuple[str | None, str | None, str | None]) -> None:
    """An edge counts only while a memory stands behind it, so it becomes a sentence too."""
    subject, predicate, target = triple
    sentence = f"{subject} {predicate.replace('_', ' ')} {target}" if subject and predicate and target else None
    details = {"content": sentence, "type": "relationship", "relations": [triple], "source": source}
    add_memory(job, where, source, [], details)


@dataclass(frozen=True)
class ForeignMemory:
    memory: Memory
    old_ids: Sequence[str] = ()
    relations: Sequence[Triple] = ()
    # When its source last changed it, if that is known.
    revised_at: datetime | None = None

    @property
    def weight(self) -> int:
        return len(self.memory.content) + 3 * RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        memory, ids = self.memory, [self.memory.id, *self.old_ids]
        if reach.out_of_reach(job.ctx, tx, [*ids, *tables.references(memory)]):
            raise Forbidden(own_records.OUT_OF_REACH)
        if stored := tx[Memory].get(memory.id):
            self._revise(job, tx, stored)
        elif known := self._under_another_id(tx, ids):
            job.report.skip(FORGOTTEN if known.is_forgotten else KNOWN)
        elif reason := own_records.reason_to_leave_out(job, tx, memory, self.old_ids):
            job.report.skip(reason)
        elif tx[Alias].count(id=ids) or job.would_repeat(ids[-1]):
            job.report.skip(KNOWN)
        elif memory.status == "active" and not memory.supersedes_id and (repeat := saving.find_repeat(tx, memory)):
            job.report.skip(KNOWN)
            self._attach(job, tx, repeat)
        else:
            job.report.store("memories")
            if not job.dry_run:
                tx[Memory].put(memory)
                citations.record(tx, [memory] if memory.derived else [])
                following.arrived(job.ctx, tx, [memory], job.spares)
            self._attach(job, tx, memory)

    def _under_another_id(self, tx: Transaction, ids: list[str]) -> Memory | None:
        # Format 1 made the id of a memory that had none from its text.
        by_text = [each.removeprefix(erasures.TEXT_ALIAS) for each in ids if each.startswith(erasures.TEXT_ALIAS)]
        return tx[Memory].first(
            id=[*(each.item_id for each in tx[Alias].find(id=ids)), *(id_for("mem", each) for each in by_text)]
        )

    def _attach(self, job: Job, tx: Transaction, memory: Memory) -> None:
        if not job.dry_run:
            tx[Alias].put(*(Alias(id=each, item_id=memory.id) for each in self.old_ids if each != memory.id))
            entity_graph.assert_relations(tx, memory, self.relations)

    def _revise(self, job: Job, tx: Transaction, stored: Memory) -> None:
        """Take a change made at the source, unless the memory was changed or put away here since."""
        is_later = self.revised_at is not None and self.revised_at > stored.updated_at
        differs = (self.memory.content, self.memory.status) != (stored.content, stored.status)
        # What has faded or become history here is still forgotten when its source deletes it.
        is_open = stored.status == "active" or (self.memory.forgotten and not stored.forgotten)
        if not (is_later and differs and is_open):
            job.report.skip(FORGOTTEN if stored.forgotten and not self.memory.forgotten else KNOWN)
            return
        job.report.store("changed memories")
        if not job.dry_run:
            versions.keep_revision(tx, stored, job.ctx.now())
            tx[Memory].put(replace(stored, **{name: getattr(self.memory, name) for name in _REVISED}))
