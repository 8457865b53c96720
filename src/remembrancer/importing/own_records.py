"""Stores records that arrive with ids of their own. It adds, never overwrites, and keeps to the caller's reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from remembrancer.exporting import tables
from remembrancer.exporting.reach import may_hold
from remembrancer.importing.job import Job
from remembrancer.importing.report import ERASED, FORGOTTEN, KNOWN
from remembrancer.memory import lifecycle, zones
from remembrancer.memory.lifecycle import erasures, following
from remembrancer.records.base import Record
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import ERASED_CAUSE
from remembrancer.records.items import Alias, Erasure, Item, Memory, MemoryPart, Page, Word
from remembrancer.records.runs import Change, Run
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.rows import layout_of
from remembrancer.storage.transaction import Transaction

OUT_OF_REACH = "it belongs to, or names something in, a namespace that this key may not use."

_ORPHAN = "belongs to something changed or left out"
# The field that no two records of a namespace may share.
_NAME_FIELDS: dict[type[Record], str] = {Word: "term", Page: "name", DiaryEntry: "label"}


def reason_to_leave_out(job: Job, tx: Transaction, item: Item, other_ids: Sequence[str] = ()) -> str | None:
    """For an item that the store does not have."""
    if lifecycle.was_erased(tx, item, include_erased=job.include_erased, other_ids=other_ids):
        return ERASED
    if not isinstance(item, Memory):
        return None
    # One file can hold a forgotten memory, and the same words saved again later.
    if item.forgotten:
        job.meet(item.words_digest)
    return FORGOTTEN if not job.has_met(item.words_digest) and erasures.has_forgotten_twin(tx, item) else None


@dataclass(frozen=True)
class Records:
    """Some records of one type."""

    records: Sequence[Record]
    weight: int

    def store(self, job: Job, tx: Transaction) -> None:
        zone = job.ctx.zone(tx)
        records = [zones.placed(each, zone) if isinstance(each, Memory) else each for each in self.records]
        gate = _Gate(job, tx, records)
        accepted = [record for record in records if gate.accepts(record)]
        job.report.store(gate.type.table, len(accepted))
        if job.dry_run:
            return
        if gate.type is Change:
            transfer_queries.put_journal(tx, [each for each in accepted if isinstance(each, Change)])
        else:
            tx[gate.type].put(*accepted)
            for each in (each for each in accepted if isinstance(each, Item) and each.is_forgotten):
                job.meet(f"stored {each.id}")
            following.arrived(job.ctx, tx, accepted, job.spares)


class _Gate:
    """What the store knows of a batch, fetched at once."""

    def __init__(self, job: Job, tx: Transaction, records: Sequence[Record]) -> None:
        self.type = type(records[0])
        self._job = job
        self._tx = tx
        ids = [record.id for record in records]
        named = list({each for record in records for each in tables.references(record)})
        self._stored: dict[str, Record] = tx[self.type].get_many(ids)
        self._places = transfer_queries.namespaces_of(tx, ids + named) if self.type is not Change else {}
        erased = [] if job.include_erased else tx[Erasure].ids(id=ids + named)
        # What was brought back since is here again, and the cause of a hiding is no record.
        self._erased = {each for each in erased if each not in self._places and not each.startswith(ERASED_CAUSE)}
        self._runs = set(tx[Run].ids(id=named)) if self.type is Change else set()
        self._names: set[tuple[str, str]] = set()

    def accepts(self, record: Record) -> bool:
        job = self._job
        if record.id in self._stored and self._is_in_reach(record):
            checksum = layout_of(self.type).checksum
            if checksum(self._stored[record.id]) != checksum(record):
                # It has moved on since, so what hung on it then stays out.
                job.meet(_left_out(record.id))
            is_put_away = isinstance(stored := self._stored[record.id], Item) and stored.is_forgotten
            job.report.skip(FORGOTTEN if is_put_away and not getattr(record, "is_forgotten", False) else KNOWN)
            return False
        if fault := self._fault(record):
            job.report.refuse(f"{record.table} {record.id[:80]}", fault)
        elif reason := self._reason_to_skip(record):
            job.report.skip(reason)
        else:
            self._stored[record.id] = record
            return True
        job.meet(_left_out(record.id))
        return False

    def _is_in_reach(self, record: Record) -> bool:
        places = [self._places[each] for each in (record.id, *tables.references(record)) if each in self._places]
        return may_hold(self._job.ctx, record) and all(map(self._job.ctx.caller.may_read, places))

    def _fault(self, record: Record) -> str | None:
        if not self._is_in_reach(record):
            return OUT_OF_REACH
        if record.id in self._places and isinstance(record, (*transfer_queries.NAMED_TYPES, Alias)):
            return "something else has its id."
        if isinstance(record, Change) and record.item_table not in tables.CARRIED:
            return "it changes a table that archives do not carry."
        return None

    def _reason_to_skip(self, record: Record) -> str | None:
        named = tables.references(record)
        if record.id in self._erased or (
            isinstance(record, Page | DiaryEntry) and self._went_with_its_namespace(record)
        ):
            return ERASED
        if isinstance(record, Memory) and (reason := reason_to_leave_out(self._job, self._tx, record)):
            return reason
        if isinstance(record, Erasure) and record.id in self._places:
            return "erased there, but kept here"
        if not isinstance(record, Item) and any(each in self._erased or self._is_left_out(each) for each in named):
            return _ORPHAN
        if isinstance(record, MemoryPart) and not (self._job.dry_run or self._places.keys() >= set(named)):
            return _ORPHAN
        if isinstance(record, Change) and record.run_id in self._runs:
            return KNOWN
        if (field := _NAME_FIELDS.get(self.type)) and self._is_name_taken(record, field):
            return f"{record.table}: one with that {field} is there already"
        return None

    def _went_with_its_namespace(self, record: Page | DiaryEntry) -> bool:
        erasure = self._tx[Erasure].get(erasures.namespace_key(record.namespace))
        return not self._job.include_erased and erasure is not None and record.updated_at <= erasure.erased_at

    def _is_left_out(self, record_id: str) -> bool:
        return self._job.has_met(_left_out(record_id))

    def _is_name_taken(self, record: Any, field: str) -> bool:
        name = (record.namespace, getattr(record, field))
        same = {"namespace": name[0], field: name[1]}
        if isinstance(record, Page):
            # A deleted page gives up its name.
            if record.status != "active":
                return False
            same["status"] = "active"
        is_taken = name in self._names or self._tx[self.type].count(**same) > 0
        self._names.add(name)
        return is_taken


def _left_out(record_id: str) -> str:
    return f"left out {record_id}"
