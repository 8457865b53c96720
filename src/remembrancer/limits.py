"""Stated limits, the same on every surface."""

from collections.abc import Sized
from typing import Any

from remembrancer.errors import TooLarge

CONTENT_CHARACTERS = 500_000
QUERY_CHARACTERS = 10_000
MESSAGES_PER_CALL = 1_000
LOG_CHARACTERS_PER_CALL = 5_000_000
NAMESPACE_CHARACTERS = 64
LABEL_CHARACTERS = 200
LABELS_PER_ITEM = 100
NOTE_CHARACTERS = 10_000
METADATA_CHARACTERS = 16_000
METADATA_LEVELS = 32
PAGE_NAME_CHARACTERS = 60
PAGE_CHARACTERS = 20_000
PAGES_PER_NAMESPACE = 50
REPLY_CHARACTERS = 40_000
TRASH_DAYS = 30


def check_size(name: str, value: Sized, limit: int, unit: str = "characters") -> None:
    if len(value) > limit:
        raise TooLarge(f"{name} has {len(value):,} {unit}; the limit is {limit:,}. Shorten it or send it in parts.")


def is_deeper(value: Any, levels: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(levels):
        if not level:
            break
        level = [
            child
            for each in level
            for child in (each.values() if isinstance(each, dict) else each)
            if isinstance(child, (dict, list))
        ]
    return bool(level)
