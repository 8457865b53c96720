"""What a pass did, or with a dry run would do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from remembrancer.memory.review import Review
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory

T = TypeVar("T")

_MOST_LISTED = 200
_COUNTED = (
    *("messages_read", "diary_entries", "learned", "proposed", "expired", "erased_from_trash", "messages_removed"),
    *("chat_calls", "chat_retries", "chat_tokens", "facts_dropped", "fallbacks"),
)


@dataclass
class Night:
    # None for a dry run, and when there was nothing to do.
    run_id: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    # What the counts do not tell, such as why the chat model was not used.
    notes: list[str] = field(default_factory=list)
    # The first few of each.
    entries: list[DiaryEntry] = field(default_factory=list)
    learned: list[Memory] = field(default_factory=list)
    proposed: list[Review] = field(default_factory=list)
    expired: list[Memory] = field(default_factory=list)
    # Of all that are counted, since one proposal is met from both of its memories.
    proposal_ids: set[str] = field(default_factory=set)

    def add(self, name: str, listed: list[T], found: Sequence[T]) -> None:
        self.counts[name] += len(found)
        listed += found[: _MOST_LISTED - len(listed)]

    def fell_back(self, reason: object) -> None:
        self.counts["fallbacks"] += 1
        self.note(f"Fell back to the plain method. {reason}")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def report(self) -> dict[str, Any]:
        """As kept with the run, so without anyone's words."""
        return {name: self.counts[name] for name in _COUNTED} | {"note": " ".join(self.notes)}
