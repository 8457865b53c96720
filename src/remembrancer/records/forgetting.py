"""What makes forgetting hold. None of it is text."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from remembrancer.records.base import Record
from remembrancer.records.items import MemoryPart

FINGERPRINT_LIFE = timedelta(days=2)
# Begins the id that stands for an erased item as the cause of what it hides.
ERASED_CAUSE = "gone"


@dataclass(frozen=True, kw_only=True)
class Citation(MemoryPart):
    """A memory was learned from a message."""

    table = "citations"
    bookkeeping = ("spans",)

    message_id: str
    # Where the sentences that it came from start and stop in the message, in turn. Empty if that was not recorded.
    spans: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Hiding(Record):
    """A message or learned memory is out of sight because another item, the cause, was forgotten."""

    table = "hidings"

    namespace: str
    item_id: str
    cause_id: str


@dataclass(frozen=True, kw_only=True)
class Fingerprint(Record):
    """One sentence of something just erased, as digests of its terms, to know it if it is logged again.

    Guessed words can be tested against it, so it lasts two days and is in no export or backup.
    """

    table = "traces"

    namespace: str
    cause_id: str
    # The digest of its rarest term. Empty if it is too slight to be known again.
    anchor: str
    claim: dict[str, Any]
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class RecentErasure(Record):
    """A key made from the words of something just erased. It is kept as briefly and closely as a fingerprint."""

    table = "recent_erasures"

    namespace: str
    # For a message: the conversation whose recent turns hold digests of it too.
    conversation_id: str | None = None
    created_at: datetime
