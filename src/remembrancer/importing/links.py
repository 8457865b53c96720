"""Finds a note's `#tags` and its links to other notes, by the rules of Obsidian, Logseq and basic-memory."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import regex

from remembrancer.importing.notes import Note

_PLAIN_LINK = "links_to"

_CODE = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|`[^`\n]++`", re.DOTALL | re.MULTILINE)
# To `re`, a word ends at a combining mark, such as a vowel sign in Hindi or Thai.
_HASH_TAG = regex.compile(r"(?<!\S)#(?![0-9a-fA-F]{6}\b|\d+\b)(\w[\w/-]*+)")
_WIKI_LINK = re.compile(r"(!?)\[\[([^\[\]|#^\n]++)[^\[\]\n]*+\]\]")
_MARKDOWN_LINK = re.compile(r"\]\(<?([^():#<>\n]{1,300}\.md)(?:#[^()\n]{0,300})?>?\)")
# In basic-memory, a list item that holds only a type, one link and perhaps a remark in brackets.
_TYPED_ITEM = re.compile(
    r"""\s*+(?:[-*+]|\d+[.)])\s++ (?:"([^"]+)"|'([^']+)'|(\w[^\s\[]*+)) \s*+ \[\[[^\[\]]++\]\] \s*+(?:\(.*\))?\s*""",
    re.VERBOSE,
)
_INLINE_PROPERTY = re.compile(r"\s*+(?:[-*]\s++)?([\w-]++):: ")
# Only an embed is a file whatever its ending: [[Node.js]] is a note.
_EMBEDDED_FILE = re.compile(r"\.(?!md$)[a-z0-9]*[a-z][a-z0-9]*$", re.IGNORECASE)
_LINKED_FILE = re.compile(
    r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp|heic|flac|m4a|mp[34]|og[gv]|wav|webm|3gp|mkv|mov|pdf|canvas|base"
    r"|docx?|xlsx?|pptx?|csv|zip)$",
    re.IGNORECASE,
)


def tags_in(text: str) -> list[str]:
    return _HASH_TAG.findall(_CODE.sub(" ", text))


def links_of(note: Note) -> list[tuple[str, str]]:
    """Each linked note, after the kind of link. A link in a property is of that property's kind."""
    found = [(name, target) for name, value in note.properties.items() for target in _in_property(value)]
    for line in _CODE.sub(" ", note.body).split("\n"):
        targets = _targets(line)
        if targets and (item := _TYPED_ITEM.fullmatch(line)) and not item[item.lastindex or 0].endswith("::"):
            found.append((item[item.lastindex or 0].strip(" :"), targets.pop(0)))
        kind = named[1] if (named := _INLINE_PROPERTY.match(line)) else _PLAIN_LINK
        found += [(kind, target) for target in targets]
    return list(dict.fromkeys(link for link in found if all(link)))


def _in_property(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        # Without quotes around it, YAML reads [[A link]] as a list in a list.
        yield from _targets(f"[[{value}]]" if depth >= 2 else value)
    elif isinstance(value, list) and depth < 3:
        for each in value:
            yield from _in_property(each, depth + 1)


def _targets(text: str) -> list[str]:
    paths = [
        path
        for embed, written in _WIKI_LINK.findall(text)
        if not (_EMBEDDED_FILE if embed else _LINKED_FILE).search(path := written.strip(" \\"))
    ]
    paths += map(unquote, _MARKDOWN_LINK.findall(text))
    return [path.rpartition("/")[2].removesuffix(".md").strip() for path in paths]
