"""Change one value in JSON that may have comments and trailing commas, and leave every other character alone.

The standard parser does the reading, on a copy of equal length in which those extras are blanked out.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = str | int

_STRING = r'("(?:[^"\\\n]++|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*+|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[}\]])")
_SEPARATORS = re.compile(r"[\s,:]*+")
_INDENT = re.compile(r"[ \t]*+")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain, object_pairs_hook=_without_repeats) if plain.strip() else {}


def put(text: str, path: Sequence[Key], value: Any) -> str:
    """Set a value, making its parents as needed. An index past the end of a list appends."""
    if not _plain(text).strip():
        text += "{}\n" if text[-1:] in ("", "\n") else "\n{}\n"
    plain = _plain(text)
    unit = found[1] if (found := re.search(r'^([ \t]+)"', plain, re.MULTILINE)) else "  "

    def written(value: Any, indent: str) -> str:
        return json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", "\n" + indent)

    opening = _skip(plain, 0)
    for depth, key in enumerate(path):
        members, closing = _members(plain, opening)
        if member := next((each for each in members if each.key == key), None):
            opening = member.value_start
            continue
        for inner in reversed(path[depth + 1 :]):
            value = {inner: value} if isinstance(inner, str) else [value]
        outer = _indent_at(text, opening)
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        addition = f"\n{outer}{unit}{label}{written(value, outer + unit)}"
        at = len(text[:closing].rstrip())
        tail = text[at:] if "\n" in text[at:closing] else f"\n{outer}{text[closing:]}"
        if not members:
            return text[:at] + addition + tail
        end = members[-1].end
        if _comma_after(text, end) is not None:
            return text[:at] + addition + "," + tail
        return text[:end] + "," + text[end:at] + addition + tail
    assert member is not None
    return text[: member.value_start] + written(value, _indent_at(text, member.start)) + text[member.end :]


def drop(text: str, path: Sequence[Key]) -> str:
    """Remove a value that is there, with its comma and its line."""
    plain = _plain(text)
    opening = _skip(plain, 0)
    for key in path:
        members, _ = _members(plain, opening)
        member = next(each for each in members if each.key == key)
        opening = member.value_start
    before, after = text[: member.start], text[member.end :]
    if (comma := _comma_after(text, member.end)) is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(members) > 1 and (comma := _comma_after(text, members[-2].end)) is not None:
        before = before[:comma] + before[comma + 1 :]
    before = before.rstrip(" \t")
    return (before.removesuffix("\n") if after.startswith("\n") else before) + after


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _plain(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"the key {key!r} appears twice in one object")
        values[key] = value
    return values


def _skip(plain: str, at: int) -> int:
    return match.end() if (match := _SEPARATORS.match(plain, at)) else at


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """Those of the object or list that opens here, and where it closes."""
    members: list[_Member] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "}]":
        key, key_end = _DECODER.raw_decode(plain, at) if plain[opening] == "{" else (len(members), at)
        value_start = _skip(plain, key_end)
        members.append(_Member(key, at, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        at = _skip(plain, members[-1].end)
    return members, at


def _comma_after(text: str, end: int) -> int | None:
    rest = _blanked(_COMMENT, text[end:]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _indent_at(text: str, at: int) -> str:
    return match[0] if (match := _INDENT.match(text, text.rfind("\n", 0, at) + 1)) else ""
