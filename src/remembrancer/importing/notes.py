"""Reads notes: Markdown or plain text as one, and JSON as a list of them."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.importing import limits
from remembrancer.importing.files import File
from remembrancer.importing.json_stream import JsonStream

MARKDOWN_SUFFIXES = frozenset({".md", ".markdown"})
TEXT_SUFFIXES = MARKDOWN_SUFFIXES | {".txt", ""}
SUFFIXES = TEXT_SUFFIXES | {".json"}

# One line may stand before it, such as a title.
_FRONT_MATTER = re.compile(r"\A((?!---)[^\n]+\n\s*+)?---[ \t]*\n(.{0,500000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^([\w-][\w -]{0,60}):(?:[ \t]+(.*))?$((?:\n[ \t]*- .*)*)", re.MULTILINE)
# Under a line of text, dashes also make a heading, so there only these fields show front matter.
_COMMON_FIELDS = frozenset({"title", "tags", "project", "scope", "memory_type", "language", "aliases", "permalink"})
_CODE = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|`[^`\n]++`", re.DOTALL | re.MULTILINE)
_HASH_TAG = re.compile(r"(?<!\S)#(?![0-9a-fA-F]{6}\b|\d+\b)(\w[\w/-]*+)")
_LINK = re.compile(r"(?:^[ \t]*+[-*] +(\w+) +)?\[\[([^\[\]|#^\n]++)[^\[\]\n]*+\]\]", re.MULTILINE)
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|m4a|wav|canvas)$", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def content(self) -> str:
        # The title is often the only place that says what the note is about.
        title = self.text("title")
        return f"{title}\n\n{self.body}".strip() if title and title not in self.body[: len(title) + 200] else self.body

    def text(self, name: str) -> str | None:
        """A list gives its entries, as does `[[A link]]`, which YAML reads as a list in a list."""
        return ", ".join(_leaves(self.fields.get(name))) or None

    @property
    def tags(self) -> list[str]:
        value = self.fields.get("tags") or self.fields.get("tag") or []
        tags = re.split(r"[,，]|\s+(?=#)", value.strip("[]")) if isinstance(value, str) else _leaves(value)
        return [tag for each in tags if (tag := each.strip(" #\"'"))]

    @property
    def tags_in_text(self) -> list[str]:
        return _HASH_TAG.findall(_CODE.sub(" ", self.body))

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each `[[link]]` to another note, after its predicate: `- works_at [[Acme]]` names one."""
        found = _LINK.findall(_CODE.sub(" ", self.body))
        links = ((kind or "links_to", target.strip(" \\").rpartition("/")[2]) for kind, target in found)
        return list(dict.fromkeys((kind, target.removesuffix(".md")) for kind, target in links if _is_note(target)))


def _is_note(target: str) -> bool:
    return bool(target.removesuffix(".md").strip()) and not _ATTACHMENT.search(target)


def _leaves(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, list) and depth:
        for each in value:
            yield from _leaves(each, depth - 1)
    elif isinstance(value, str | int | float) and (text := str(value).strip()):
        yield text


# An entry of a file: a note, the fault that keeps it from being read, or None if it is no note.
Listed = Note | InvalidInput | None


def read_notes(file: File) -> list[Listed]:
    """Raises `InvalidInput` for a file that is unreadable."""
    is_json = file.suffix == ".json"
    limit = limits.NOTE_LIST_BYTES if is_json else limits.NOTE_FILE_BYTES
    if file.size > limit:
        raise TooLarge(f"the file is over {limit:,} bytes. Split it into smaller ones.")
    with file.open() as stream:
        data = stream.read(limit)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InvalidInput("the file is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise InvalidInput("the file is binary, or text in UTF-16. Save it as UTF-8.")
    return _json_notes(text) if is_json else [markdown_note(text)]


def markdown_note(text: str) -> Note:
    text = text.strip()
    match = _FRONT_MATTER.match(text)
    fields = _front_matter(match[2]) if match else None
    if not match or fields is None or (match[1] and not fields.keys() & _COMMON_FIELDS):
        return Note(text)
    heading = f"{match[1].strip()}\n\n" if match[1] else ""
    return Note((heading + text[match.end() :].lstrip("\n")).strip(), fields)


class _TextLoader(yaml.BaseLoader):
    """Everything stays text, so that a project named "no" or "1.10" keeps its name."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


def _front_matter(block: str) -> dict[str, Any] | None:
    """None when the block is no front matter at all, but text between two rules."""
    if not _FIELD.match(re.sub(r"\A(?:\s|#.*\n)*", "", block)):
        return None
    try:
        loaded = yaml.load(block, Loader=_TextLoader)
    except (yaml.YAMLError, RecursionError):
        loaded = None
    by_line = {name: _unquoted(value) or re.findall(r"- (.*)", items) for name, value, items in _FIELD.findall(block)}
    # To YAML, `tags: #home #garden` is a comment.
    hashed = {name: value for name, value in by_line.items() if name.lower() == "tags" and "#" in str(value)}
    fields = loaded | hashed if isinstance(loaded, dict) else by_line
    return {name.strip().lower(): value for name, value in fields.items() if value not in ("", "null", "~", [])}


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())


def _json_notes(text: str) -> list[Listed]:
    if not text.lstrip().startswith("["):
        raise InvalidInput('the file must hold a JSON array of objects, such as [{"content": "..."}].')
    entries = JsonStream(io.BytesIO(text.encode()))
    return [each if isinstance(each, InvalidInput) else _json_note(each) for each in entries]


def _json_note(entry: Any) -> Note | None:
    if not isinstance(entry, dict):
        return None
    fields = {name.strip().lower(): value for name, value in entry.items() if value is not None}
    content = fields.pop("content", None)
    return Note(content.replace("\r\n", "\n").strip(), fields) if isinstance(content, str) else None
