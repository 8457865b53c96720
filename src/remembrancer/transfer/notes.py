"""Reads the files that `ingest` takes: Markdown or plain text as one note, and JSON as a list of notes."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from remembrancer import limits
from remembrancer.errors import InvalidInput, TooLarge

TEXT_SUFFIXES = frozenset({".md", ".markdown", ".txt", ""})
SUFFIXES = TEXT_SUFFIXES | {".json"}
JSON_BYTES = 50_000_000

_FRONT_MATTER = re.compile(r"\A((?:#[^\n]*\n\s*)?)---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-][\w -]{0,60}):(?:[ \t]+(.*))?$((?:\n[ \t]*- .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Note:
    content: str
    fields: dict[str, Any] = field(default_factory=dict)

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        if isinstance(value, list | dict):
            raise InvalidInput(f"{name} must be a single value, not a list or a mapping.")
        return None if value is None else str(value).strip() or None

    @property
    def tags(self) -> list[str]:
        value = self.fields.get("tags") or []
        tags = value if isinstance(value, list) else re.split(r"[,，]|\s+(?=#)", str(value).strip("[]"))
        return [tag for each in tags if isinstance(each, str | int) and (tag := str(each).strip(" #\"'"))]


def read_notes(path: Path) -> list[Note | None]:
    """None stands for an entry that is not a note. Raises `InvalidInput` or `OSError` for a file that is unreadable."""
    is_json = path.suffix.lower() == ".json"
    limit = JSON_BYTES if is_json else 4 * limits.CONTENT_CHARACTERS
    if path.stat().st_size > limit:
        raise TooLarge(f"the file is over {limit:,} bytes. Split it into smaller ones.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("the file is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise InvalidInput("the file is binary, or text in UTF-16. Save it as UTF-8.")
    return _json_notes(text) if is_json else [markdown_note(text)]


def markdown_note(text: str) -> Note:
    text = text.strip()
    match = _FRONT_MATTER.match(text)
    fields = _front_matter(match[2]) if match else None
    if not match or not fields:
        return Note(text)
    body = match[1] + text[match.end() :].lstrip("\n")
    title = fields.get("title")
    # The title is often the only place that says what the note is about.
    if isinstance(title, str) and title.strip() and title not in body[: len(title) + 200]:
        body = f"{title}\n\n{body}"
    return Note(body.strip(), fields)


def _front_matter(block: str) -> dict[str, Any]:
    """Empty when the block is no front matter at all, but text between two rules."""
    if not _FIELD.match(re.sub(r"\A(?:\s|#.*\n)*", "", block)):
        return {}
    try:
        # Everything stays text, so that a project named "no" or "1.10" keeps its name.
        loaded = yaml.load(block, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        loaded = None
    if not isinstance(loaded, dict):
        loaded = {name: value or re.findall(r"- (.*)", items) for name, value, items in _FIELD.findall(block)}
    return {name.strip().lower(): value for name, value in loaded.items() if value not in ("", "null", "~", [])}


def _json_notes(text: str) -> list[Note | None]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the file is not valid JSON: {error}.") from None
    if not isinstance(entries, list):
        raise InvalidInput('the file must hold a JSON array of objects, such as [{"content": "..."}].')
    return [_json_note(entry) if isinstance(entry, dict) else None for entry in entries]


def _json_note(entry: dict[str, Any]) -> Note | None:
    fields = {name.strip().lower(): value for name, value in entry.items()}
    content = fields.pop("content", None)
    return Note(content.replace("\r\n", "\n").strip(), fields) if isinstance(content, str) else None
