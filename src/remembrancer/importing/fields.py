"""Reads the fields of another product's record, however they are spelled. Null and missing are the same."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any
from zoneinfo import ZoneInfo

import dateutil.parser

from remembrancer.errors import InvalidInput
from remembrancer.text.dates.times import YEARS, parse_time

_EPOCH_TIME = re.compile(r"\d{9,13}(?:\.\d+)?")
# As seconds this would be past the year 5000.
_MILLISECONDS_FROM = 1e11
_LONGEST_DATE = len("2024-05-07")
_WITH_YEAR = re.compile(r"(?=.*\d{4}).{6,60}")
_SPOKEN_PARTS = ("text", "input_text", "output_text")


@dataclass(frozen=True)
class Fields:
    raw: dict[str, Any]
    where: str
    zone: ZoneInfo
    # The file that a whole record is from.
    path: PurePath | None = None

    def has_any(self, *names: str) -> bool:
        return any(name in self.raw for name in names)

    def text(self, name: str) -> str | None:
        value = self.raw.get(name)
        if isinstance(value, list | dict):
            raise InvalidInput(f"{name} must be a single value, not a list or an object.")
        return None if value is None else str(value).strip() or None

    def first_text(self, *names: str) -> str | None:
        return next(filter(None, map(self.text, names)), None)

    def spoken_text(self, name: str) -> str:
        """Text, or the text among a list of parts, without thoughts, pictures and tool calls."""
        value = self.raw.get(name)
        if not isinstance(value, list | dict):
            return self.text(name) or ""
        texts = map(_spoken_part, value if isinstance(value, list) else [value])
        return "\n\n".join(text.strip() for text in texts if isinstance(text, str) and text.strip())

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
            return _since_1970(float(text))
        try:
            return parse_time(text, self.zone if len(text) <= _LONGEST_DATE else ZoneInfo("UTC"))
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None

    def first_time(self, *names: str) -> datetime | None:
        return next(filter(None, map(self.time, names)), None)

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


def written_time(text: str, zone: ZoneInfo) -> datetime | None:
    """A date as a person or a spreadsheet writes it. None unless it can mean only one day, which 01/02/2024 cannot."""
    if _EPOCH_TIME.fullmatch(text):
        return _since_1970(float(text))
    with suppress(InvalidInput):
        return parse_time(re.sub("[_年月]", "-", text).removesuffix("日"), zone)
    if not _WITH_YEAR.fullmatch(text):
        return None
    try:
        # Whatever the text leaves open comes out differently in the two readings.
        one, other = (
            dateutil.parser.parse(text, default=datetime(2000 + n, n, n, tzinfo=zone), dayfirst=is_day_first)
            for n, is_day_first in ((1, False), (3, not text[:4].isdigit()))
        )
        return one if one == other and one.year in YEARS else None
    except (ValueError, OverflowError):
        return None


def _since_1970(number: float) -> datetime:
    return datetime.fromtimestamp(number / 1000 if number >= _MILLISECONDS_FROM else number, UTC)


def _spoken_part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    is_spoken = str(part.get("type", "text")).lower() in _SPOKEN_PARTS and not part.get("thought")
    # Claude's design chats wrap the text in a second message.
    return part.get("text", part.get("content")) if is_spoken else None
