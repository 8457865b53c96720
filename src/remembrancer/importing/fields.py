"""Reads the fields of another product's record, however they are spelled. Null and missing are the same."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from remembrancer.errors import InvalidInput
from remembrancer.text.dates.times import parse_time

_EPOCH_TIME = re.compile(r"\d{9,13}(?:\.\d+)?")
# As seconds this would be past the year 5000.
_MILLISECONDS_FROM = 1e11
_LONGEST_DATE = len("2024-05-07")


@dataclass(frozen=True)
class Fields:
    raw: dict[str, Any]
    where: str
    zone: ZoneInfo

    def has_any(self, *names: str) -> bool:
        return any(name in self.raw for name in names)

    def text(self, name: str) -> str | None:
        value = self.raw.get(name)
        if isinstance(value, list | dict):
            raise InvalidInput(f"{name} must be a single value, not a list or an object.")
        return None if value is None else str(value).strip() or None

    def flag(self, name: str) -> bool:
        return str(self.raw.get(name)).lower() in ("true", "1")

    def number(self, name: str) -> float | None:
        if (text := self.text(name)) is None:
            return None
        with suppress(ValueError):
            if abs(number := float(text)) < 1e15:
                return number
        raise InvalidInput(f"{name} is {text[:60]!r}, which is not a number.")

    def time(self, name: str) -> datetime | None:
        """Seconds since 1970, or ISO 8601. A bare day is the user's, and a time without an offset is in UTC."""
        if (text := self.text(name)) in (None, "0", "0.0"):
            return None
        assert text
        if _EPOCH_TIME.fullmatch(text):
            seconds = float(text)
            return datetime.fromtimestamp(seconds / 1000 if seconds >= _MILLISECONDS_FROM else seconds, UTC)
        try:
            return parse_time(text, self.zone if len(text) <= _LONGEST_DATE else ZoneInfo("UTC"))
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None

    def texts(self, name: str) -> list[str]:
        """From a list, a list inside a string, or words with commas between them."""
        value = self._decoded(name)
        entries = value if isinstance(value, list) else re.split("[,，]", self.text(name) or "")
        return [text for each in entries if isinstance(each, str | int | float) and (text := str(each).strip())]

    def inner(self, name: str) -> "Fields":
        value = self._decoded(name)
        return Fields(value if isinstance(value, dict) else {}, self.where, self.zone)

    def each(self, name: str) -> Iterator["Fields"]:
        """The objects of a list."""
        value = self.raw.get(name) or []
        if not isinstance(value, list):
            raise InvalidInput(f"{name} must be a list.")
        for number, entry in enumerate(value, start=1):
            if isinstance(entry, dict):
                yield Fields(entry, f"{self.where}, entry {number} of {name}", self.zone)

    def _decoded(self, name: str) -> Any:
        value = self.raw.get(name)
        if isinstance(value, str) and value.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                return json.loads(value)
        return value
