"""Keeping a reply within what a model should have to read."""

from collections.abc import Iterable, Sequence
from typing import Any

from remembrancer import limits
from remembrancer.mcp.toolset import to_json
from remembrancer.memory.saving import Saved
from remembrancer.text.dates.times import format_time

Shown = dict[str, Any]

# What is left for entries once the envelope has its share.
REPLY = limits.REPLY_CHARACTERS - 1_000
# In a list or a search, a memory longer than this is shown in part.
LONG_CONTENT = 8_000
_OPENING = 1_000
_SHORTEST = 20


def size(value: Any) -> int:
    return len(to_json(value))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def content(text: str, best_passage: str | None = None, long: int = LONG_CONTENT) -> Shown:
    if len(text) <= long:
        return {"content": text}
    return {"content": best_passage or shorten(text, _OPENING), "truncated": True}


def leading(entries: Iterable[Shown], budget: int = REPLY) -> list[Shown]:
    """As many of the first entries as fit, and at least one."""
    kept: list[Shown] = []
    for entry in entries:
        budget -= size(entry) + 1
        if budget < 0 and kept:
            break
        kept.append(entry)
    return kept


def squeeze(entries: Sequence[Shown], keys: Sequence[str], budget: int) -> None:
    """Make all the entries fit by shortening the longest of their texts, in place. None is left out."""
    places = [(entry, key) for entry in entries for key in keys if entry.get(key)]
    longest = max((len(entry[key]) for entry, key in places), default=0)
    while size(entries) > budget and longest > _SHORTEST:
        longest = max(min(longest * 3 // 4, budget), _SHORTEST)
        for entry, key in places:
            if len(entry[key]) > longest:
                entry |= {key: shorten(entry[key], longest), "truncated": True}


def similar(saved: Saved) -> list[Shown]:
    return [
        {"id": memory.id, "content": shorten(memory.content, 300), "date": format_time(memory.about_at)}
        for memory in saved.similar
    ]
