"""The diary's record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remembrancer.records.base import Record

Span = Literal["day", "week", "month"]


@dataclass(frozen=True, kw_only=True)
class DiaryEntry(Record):
    table = "diary"
    bookkeeping = ("hidden",)

    namespace: str
    span: Span
    # 2026-03-09, 2026-W11 or 2026-03, in the user's time zone.
    label: str
    title: str
    summary: str
    source_message_ids: tuple[str, ...] = ()
    source_days: int = 1
    updated_at: datetime
    hidden: bool = False
