"""What makes forgetting hold. None of it is text, so it can outlast an erasure."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from remembrancer.records.base import Record
from remembrancer.records.items import MemoryPart


@dataclass(frozen=True, kw_only=True)
class Citation(MemoryPart):
    """A memory was learned from a message."""

    table = "citations"

    message_id: str


@dataclass(frozen=True, kw_only=True)
class Hiding(Record):
    """A message or learned memory is out of sight because another item, the cause, was forgotten."""

    table = "hidings"

    namespace: str
    item_id: str
    cause_id: str


@dataclass(frozen=True, kw_only=True)
class Fingerprint(Record):
    """One sentence of something forgotten, as short digests of its terms, to know it when it is logged again."""

    table = "traces"

    namespace: str
    cause_id: str
    # The digest of the term under which it is looked up.
    anchor: str
    claim: dict[str, Any]
    created_at: datetime
