"""The same three functions as `jsonc`, for TOML."""

import tomllib
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from remembrancer.connect.jsonc import Key


def parse(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[Key], value: Any) -> str:
    """As a table with a header where that is possible: under a dotted key, one would swallow the lines after it."""
    expected = _set(parse(text), path, value)
    for form in (value, _inline(value)):
        try:
            changed = tomlkit.dumps(_set(tomlkit.parse(text), path, form))
            if parse(changed) == expected:
                return changed
        except ValueError:
            continue
    raise ValueError("its tables are laid out in a way that cannot be added to safely")


def drop(text: str, path: Sequence[Key]) -> str:
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    # tomlkit counts the comments above the next table as the end of the removed one, so those are put back.
    before, after = text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
    kept = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        kept += after[new_start:new_end]
        if change == "delete":
            kept += [line for line in before[start:end] if line.lstrip().startswith("#")]
    return "".join(kept)


def _set(table: Any, path: Sequence[Key], value: Any) -> Any:
    key, *rest = path
    if rest and key in table:
        _set(table[key], rest, value)
    else:
        table[key] = _set({}, rest, value) if rest else value
    return table


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
