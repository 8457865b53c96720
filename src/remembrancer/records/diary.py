"""The diary's record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from remembrancer.records.base import Record

Span = Literal["day", "week", "month"]
# The basis of an entry that was written before the judges had read all of its day. The next pass writes it again.
AWAITS_JUDGES = "unjudged"


@dataclass(frozen=True, kw_only=True)
class DiaryEntry(Record):
    table = "diary"
    bookkeeping = ("hidden", "outlived", "basis", "quotes")

    namespace: str
    span: Span
    # 2026-03-09, 2026-W11 or 2026-03, in the user's time zone.
    label: str
    title: str
    summary: str
    source_message_ids: tuple[str, ...] = ()
    source_days: int = 1
    updated_at: datetime
    # Blank, because everything that it told of is forgotten.
    hidden: bool = False
    language: str = ""
    # The sentence that stands for it in the summary above.
    highlight: str = ""
    # What a day's entry quotes, each with its source, so that it can be written again once messages are gone.
    quotes: tuple[dict[str, Any], ...] = ()
    # A digest of what it was written from.
    basis: str = ""
    # Whether retention has removed some of its messages.
    outlived: bool = False
