"""What makes forgetting hold. None of it is text."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from remembrancer.records.base import Record
from remembrancer.records.items import MemoryPart

FINGERPRINT_LIFE = timedelta(days=2)
# Begins the id that stands for an erased item as the cause of what it hides.
ERASED_CAUSE = "gone"
# Likewise for a request in a conversation.
REQUEST_CAUSE = "asked"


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
class Sparing(Record):
    """The person wants an item in sight although this cause would hide it."""

    table = "sparings"

    namespace: str
    item_id: str
    cause_id: str


@dataclass(frozen=True, kw_only=True)
class Watch(Record):
    """What is needed to know a forgotten item again in one namespace. It is derived from the item, and goes with it."""

    table = "watches"
    bookkeeping = ("searched",)

    namespace: str
    cause_id: str
    # As `memory.forgetting.statements.Statement.plain` gives them.
    sentences: tuple[dict[str, Any], ...]
    # Whether the model has looked through what was stored before.
    searched: bool = False
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Fingerprint(Record):
    """One sentence of something just erased, as digests and the model's reading, to know it if it is logged again.

    Its words can be worked out from that, so it lasts two days and is in no export or backup.
    """

    table = "traces"

    namespace: str
    cause_id: str
    sentence: dict[str, Any]
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Exposure(Record):
    """The item with this id was found to hold a credential, which an earlier release let in."""

    table = "exposures"

    namespace: str


@dataclass(frozen=True, kw_only=True)
class RecentErasure(Record):
    """A key made from the words of something just erased. It is kept as briefly and closely as a fingerprint."""

    table = "recent_erasures"

    namespace: str
    # For a message: the conversation whose recent turns hold digests of it too.
    conversation_id: str | None = None
    created_at: datetime
