"""The same three functions as `jsonc`, for TOML."""

import tomllib
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from remembrancer.cli.clients.jsonc import Key


def parse(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[Key], value: Any) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    depth = 0
    while depth < len(path) - 1 and path[depth] in table:
        table, depth = table[path[depth]], depth + 1
    for key in reversed(path[depth + 1 :]):
        value = {key: value}
    table[path[depth]] = _inline(value) if isinstance(table, InlineTable) else value
    return tomlkit.dumps(document)


def drop(text: str, path: Sequence[Key]) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in path[:-1]:
        table = table[key]
    del table[path[-1]]
    # tomlkit counts the comments above the next table as the end of the removed one, so those are put back.
    before, after = text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
    kept = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        kept += after[new_start:new_end]
        if change == "delete":
            kept += [line for line in before[start:end] if line.lstrip().startswith("#")]
    return "".join(kept)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
