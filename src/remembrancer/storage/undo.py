"""Plays a run's journal backwards."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from remembrancer.records.base import Record
from remembrancer.records.catalogue import record_types
from remembrancer.records.items import Memory, MemoryPart
from remembrancer.records.runs import Change
from remembrancer.storage.conditions import equal, where
from remembrancer.storage.rows import layout_of
from remembrancer.storage.transaction import Transaction

_OWNERS_PER_BATCH = 2_000


@dataclass
class Reverted:
    removed: list[Record] = field(default_factory=list)
    restored: list[Record] = field(default_factory=list)
    # Changes that stay, because their record was edited since.
    left: list[Change] = field(default_factory=list)


def next_changes(tx: Transaction, run_id: str, after_owner: str) -> list[Change]:
    """The next batch of a run's changes, in order of owner. An owner's changes are never split."""
    condition = equal(run_id=run_id) & where("owner_id > ?", after_owner)
    owners = tx[Change].values("DISTINCT owner_id", condition, f"ORDER BY owner_id LIMIT {_OWNERS_PER_BATCH}")
    return tx[Change].select(equal(run_id=run_id, owner_id=[owner for (owner,) in owners]), order="owner_id")


def change_counts(tx: Transaction, run_id: str) -> dict[str, dict[str, int]]:
    """For each table, how many records the run added, changed and removed."""
    action = "CASE WHEN earlier IS NULL THEN 'added' WHEN outcome IS NULL THEN 'removed' ELSE 'changed' END"
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for table, what, total in tx[Change].values(
        f"item_table, {action}, count(*)", equal(run_id=run_id), "GROUP BY 1, 2"
    ):
        counts[table][what] = total
    return dict(counts)


def revert(tx: Transaction, changes: list[Change]) -> Reverted:
    """Undo the changes and drop them from the journal, except those whose record or owner was edited since."""
    current: dict[tuple[str, str], Record] = {}
    for table in {change.item_table for change in changes}:
        found = tx[record_types()[table]].get_many(each.item_id for each in changes if each.item_table == table)
        current |= {(table, record_id): record for record_id, record in found.items()}

    pairs = [(change, current.get((change.item_table, change.item_id))) for change in changes]
    result = Reverted(left=[change for change, record in pairs if _is_edited(change, record)])
    edited = {change.item_id for change in result.left}
    undone = [pair for pair in pairs if pair[0].item_id not in edited and pair[0].owner_id not in edited]
    for change, record in undone:
        if change.earlier is None and record is not None:
            result.removed.append(record)
        elif change.earlier is not None and (record is not None or change.outcome is None):
            result.restored.append(_as_it_was(change, record))

    for record_type in {type(record) for record in result.removed}:
        tx[record_type].delete(*(record.id for record in result.removed if type(record) is record_type))
    # A part needs its memory, so memories go back first.
    for record in sorted(result.restored, key=lambda record: isinstance(record, MemoryPart)):
        if not isinstance(record, MemoryPart) or tx[Memory].count(id=record.memory_id):
            tx[type(record)].put(record)
    tx[Change].delete(*(change.id for change, _ in undone))
    return result


def _is_edited(change: Change, record: Record | None) -> bool:
    return record is not None and layout_of(type(record)).checksum(record) != change.outcome


def _as_it_was(change: Change, record: Record | None) -> Record:
    layout = layout_of(record_types()[change.item_table])
    row = (layout.encode(record) if record else {}) | (change.earlier or {})
    return layout.decode([row[name] for name in layout.fields])


def restamp(tx: Transaction, pairs: Sequence[tuple[Record, Record]]) -> None:
    """Have the journal take these changes for no edit, so that they stop no undo and it keeps no digest of the old."""
    outcomes = {layout_of(type(old)).checksum(old): layout_of(type(new)).checksum(new) for old, new in pairs}
    changes = tx[Change].find(item_id=[old.id for old, _ in pairs])
    tx[Change].put(*(replace(each, outcome=outcomes[each.outcome]) for each in changes if each.outcome in outcomes))


def drop_changes(tx: Transaction, ids: list[str]) -> None:
    """Take records out of every run's journal. An imported journal is itself journalled."""
    dropped = tx[Change].ids(item_id=ids) + tx[Change].ids(owner_id=ids)
    tx[Change].delete(*dropped, *tx[Change].ids(item_id=dropped))
