"""Reads files that hold many short notes: JSON lists, JSON Lines, and text with a note on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from remembrancer.errors import InvalidInput
from remembrancer.importing import limits
from remembrancer.importing.files import File
from remembrancer.importing.json_stream import JsonStream, unwrapped
from remembrancer.importing.notes import Note

# The names under which an entry may keep its text, the likeliest first.
TEXT_FIELDS = ("content", "text", "memory", "fact", "note")

# A note, the fault that keeps it from being read, or None if the entry is empty.
Listed = Note | InvalidInput | None

_HEADING = re.compile(r"#{1,6} +(.{1,200})|\*\*([^*\n]{1,60}?)(?<![.。]):?\*\*:?|\*([^*\n]{1,60})(?<![.。])\*")
_BULLET = re.compile(r"[-*+•◦▪·–]\s+|•|\d{1,4}(?:[.)]\s+|、)")
_RULE = re.compile(r"[-*_=]{3,}|```\w*")
_DATED = re.compile(r"\[(\d{4}-\d\d-\d\d)\][\s.:–-]*(.+)")


def json_values(file: File) -> list[Any]:
    """Each entry, or an `InvalidInput` in the place of one that cannot be read."""
    file.check_size(limits.NOTE_LIST_BYTES)
    with file.open() as stream:
        return list(unwrapped(JsonStream(stream)))


def json_entry(value: Any) -> Listed:
    if value is None or isinstance(value, InvalidInput):
        return value
    fields = fields_of(value) if isinstance(value, dict) else {"content": value}
    name = next((name for name in TEXT_FIELDS if name in fields), None)
    if name is None:
        return InvalidInput(f"it has no text under any of these names: {', '.join(TEXT_FIELDS)}.") if fields else None
    if not isinstance(text := fields.pop(name), str):
        kind = {list: "a list", dict: "an object", bool: "true or false"}.get(type(text), "a number")
        return InvalidInput(f"its {name} is {kind}, not text.")
    return Note(text.replace("\r\n", "\n").strip(), fields) if text.strip() else None


def fields_of(entry: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in entry.items() if value is not None}


def each_line(text: str, shared: dict[str, Any]) -> Iterator[tuple[int, Listed]]:
    """A heading becomes the title of the lines under it, since it may be all that says whom they are about."""
    for number, (heading, line) in enumerate(under_headings(text.split("\n")), start=1):
        dated = _DATED.fullmatch(line)
        own = {"title": heading, "date": dated and dated[1]}
        yield number, Note(dated[2] if dated else line, shared | {name: each for name, each in own.items() if each})


def under_headings(passages: Iterable[str]) -> Iterator[tuple[str | None, str]]:
    """Each passage without its bullet or number, and the heading above it."""
    kept = [passage for passage in map(str.strip, passages) if passage and not _RULE.fullmatch(passage)]
    heading = None
    for passage, following in zip_longest(kept, kept[1:], fillvalue=""):
        match, next_match = _HEADING.fullmatch(passage), _HEADING.fullmatch(following)
        # With nothing under it, a line in bold or italics is no heading.
        if match and following and not (next_match and next_match.lastindex == match.lastindex != 1):
            heading = match[match.lastindex or 0].strip()
        else:
            bullet = _BULLET.match(passage)
            yield heading, passage[bullet.end() :] if bullet else passage
