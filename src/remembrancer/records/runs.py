"""What the product did by itself or in bulk, kept so that it can be undone."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from remembrancer.records.base import STEM_DIGITS, Record, digest


@dataclass(frozen=True, kw_only=True)
class Run(Record):
    table = "runs"

    kind: str
    # None when it may have touched any namespace.
    namespaces: tuple[str, ...] | None = None
    started_at: datetime
    finished_at: datetime | None = None
    undone_at: datetime | None = None
    # Counts and notes. Never a memory's text, since erasing does not look here.
    report: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Change(Record):
    """What one run did to one record."""

    table = "changes"

    run_id: str
    item_table: str
    item_id: str
    # The earlier values of the columns that changed; None when the run created the record.
    earlier: dict[str, Any] | None
    # A digest of the record as the run left it; None when the run deleted it.
    outcome: str | None
    # The record itself, or the item that it depends on. Changes with one owner are undone together.
    owner_id: str

    @staticmethod
    def id_for(run_id: str, table: str, item_id: str) -> str:
        """The changes of items with one stem have one stem too."""
        stem = digest(item_id.rpartition("_")[2][:STEM_DIGITS])[:STEM_DIGITS]
        return stem + digest(run_id, table, item_id)[STEM_DIGITS:]

    def after(self, first: "Change") -> "Change":
        """This change and an earlier one of the same run, as one."""
        return replace(self, earlier=None if first.earlier is None else (self.earlier or {}) | first.earlier)
