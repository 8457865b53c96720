"""Reads a JSON array, or JSON Lines, one record at a time, and carries on after a bad record where it can."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.importing import limits
from remembrancer.importing.files import NOT_UNICODE
from remembrancer.limits import is_deeper

_CHUNK = 1 << 20
# With the fence around JSON that was copied from a chat.
_GAP = re.compile(r"(?:[\s,\ufeff]++|```(?:json[l5c]?|ndjson)?)*+", re.IGNORECASE)
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_TOO_DEEP = f"it is nested more than {limits.NESTING_LEVELS} levels deep."
# A token that a chunk cuts in two is reported at its start, at most this far from the end.
_LONGEST_TOKEN = 12
# The keys under which a server's reply holds its records.
_LISTS = ("data", "items", "memories", "results", "conversations", "entities", "relations")
# With one of these it is a record itself. OpenMemory's whole export is one, since its lists refer to each other.
_RECORD_KEYS = frozenset({"id", "uuid", "type", "content", "text", "memory_categories"})


class JsonStream:
    """Iterating gives each value, or an `InvalidInput` in the place of one that cannot be read."""

    def __init__(self, stream: IO[bytes], on_read: Callable[[int], None] = lambda size: None) -> None:
        self._stream = stream
        self._on_read = on_read
        self._unread = stream.read(4)
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(self._unread))("surrogateescape")
        self._parse = json.JSONDecoder().raw_decode
        self._text = ""
        self._at = 0

    def __iter__(self) -> Iterator[Any]:
        in_array = False
        while (gap := self._skip_gap()) is not None:
            if self._text[self._at] == ("]" if in_array else "["):
                in_array = not in_array
                self._at += 1
                continue
            try:
                yield self._value()
            except TooLarge:
                raise
            except InvalidInput as error:
                has_more = self._skip_to_line_starting(gap.rpartition("\n")[2].strip("\ufeff,") + "{")
                yield error if has_more or not in_array else InvalidInput(f"{error} Nothing after it can be read.")
                if not has_more:
                    return
        if in_array:
            yield InvalidInput("the file is cut short: its list never ends.")

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._parse(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if is_cut and self._read_more():
                    continue
                is_cut = is_cut and not self._text.rstrip().endswith(("]", "}"))
                cause = "it is cut short" if is_cut else f"it is not valid JSON ({error.msg.removesuffix(' at')})"
                raise InvalidInput(f"{cause}.") from None
            except RecursionError:
                raise InvalidInput(_TOO_DEEP) from None
            except ValueError:
                raise InvalidInput("it holds a number that is too long.") from None
            start, self._at = self._at, end
            if not self._text.isascii() and _UNDECODABLE.search(self._text, start, end):
                return InvalidInput(NOT_UNICODE)
            return InvalidInput(_TOO_DEEP) if is_deeper(value, limits.NESTING_LEVELS) else value

    def _skip_gap(self) -> str | None:
        """What stands before the next value, or None at the end."""
        gap = ""
        while True:
            match = _GAP.match(self._text, self._at)
            assert match
            gap, self._at = (gap + match[0])[-100:], match.end()
            if self._at < len(self._text):
                return gap
            if not self._read_more():
                return None

    def _skip_to_line_starting(self, opening: str) -> bool:
        """The next record is indented as the last one was."""
        while (found := self._text.find(f"\n{opening}", self._at)) < 0:
            self._at = max(self._at, len(self._text) - len(opening))
            if not self._read_more():
                return False
        self._at = found
        return True

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held >= limits.RECORD_CHARACTERS:
            raise TooLarge(f"one record is over {limits.RECORD_CHARACTERS:,} characters. Split the file.")
        # Doubling keeps the cost of parsing a long record again and again linear.
        data = self._unread + self._stream.read(min(max(_CHUNK, held), limits.RECORD_CHARACTERS - held))
        try:
            text = self._decoder.decode(data, final=not data)
        except UnicodeDecodeError:
            raise InvalidInput(NOT_UNICODE) from None
        self._text, self._at, self._unread = self._text[self._at :] + text, 0, b""
        self._on_read(len(data))
        return bool(data)


def unwrapped(values: Iterable[Any], on_reply: Callable[[dict[str, Any]], None] = lambda reply: None) -> Iterator[Any]:
    """The values, with each reply of a server replaced by the records in it. `on_reply` gets the rest of the reply."""
    for value in values:
        is_reply = isinstance(value, dict) and not value.keys() & _RECORD_KEYS
        if is_reply and (lists := [value[key] for key in _LISTS if isinstance(value.get(key), list)]):
            on_reply({key: each for key, each in value.items() if key not in _LISTS})
            yield from (record for records in lists for record in records)
        else:
            yield value
