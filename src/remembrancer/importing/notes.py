"""Reads a Markdown, Org or plain text file as one note."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import yaml

from remembrancer.importing import files, limits
from remembrancer.importing.files import File
from remembrancer.text.entities import entity_key
from remembrancer.text.private import without_private

# In these, `#tags` and `[[links]]` mean something.
LINKED_SUFFIXES = frozenset({".md", ".markdown", ".org"})
SUFFIXES = LINKED_SUFFIXES | {".txt", ""}

# Fields that a memory has too.
OWN_FIELDS = frozenset({"title", "tags", "tag", "project", "scope", "language", "source", "memory_type"})
DATE_FIELDS = ("date", "created", "created_at", "createdat", "timestamp")
# What apps keep for themselves.
_APP_FIELDS = frozenset({"id", "uid", "uuid", "permalink", "cssclass", "cssclasses", "publish", "originsessionid"})

# One line may stand before it, such as a title.
_FRONT_MATTER = re.compile(r"\A((?!---)[^\n]+\n\s*+)?---[ \t]*\n(.{0,500000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^([\w-][\w -]{0,60}):(?:[ \t]+(.*))?$((?:\n[ \t]*- .*)*)", re.MULTILINE)
# Under a line of text, dashes also make a heading, so there only these fields show front matter.
_COMMON_FIELDS = frozenset({"title", "tags", "project", "scope", "memory_type", "language", "aliases", "permalink"})
_PAGE_PROPERTY = re.compile(r"(?:- )?[ \t]*([\w-]+):: +(.*)\n?")
_ORG_KEYWORD = re.compile(r"^#\+(title|date|filetags|tags|alias|author|description):[ \t]*(.*)\n?", re.I | re.M)
_ORG_MARKUP = re.compile(r"^[ \t]*+(?::(?:PROPERTIES|END|ID):|#\+(?:startup|options):).*\n?", re.I | re.M)
_ORG_LINK = re.compile(r"\[\[([^\[\]\n]++)\](?:\[([^\[\]\n]++)\])?\]")


@dataclass(frozen=True)
class Note:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    # For an entry of a list: whether its other fields are part of what it says, as a table's other columns are.
    states_properties: bool = False

    def titled(self, default: str = "") -> str:
        """The text under its title, which is often the only place that says whom or what it is about."""
        title = self.text("title") or default
        is_said = _letters(title) == _letters(self.body.partition("\n")[0])
        return self.body if is_said and self.body else f"{title}\n\n{self.body}".strip()

    @property
    def properties(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in OWN_FIELDS | _APP_FIELDS}

    def listed(self, *, with_dates: bool) -> str:
        """The fields as lines of text."""
        names = (name for name in self.fields if with_dates or name not in DATE_FIELDS)
        return "\n".join(f"{name}: {text}" for name in names if (text := self.text(name)))

    def with_page_properties(self) -> Self:
        """Logseq keeps a page's fields in its first lines, as `name:: value`."""
        found, at = {}, 0
        while line := _PAGE_PROPERTY.match(self.body, at):
            found[line[1].lower()], at = line[2].replace("[[", "").replace("]]", ""), line.end()
        return replace(self, fields=found | self.fields)

    def text(self, name: str) -> str | None:
        """A list gives its entries, as does `[[A link]]`, which YAML reads as a list in a list."""
        return ", ".join(_leaves(self.fields.get(name))) or None

    @property
    def tags(self) -> list[str]:
        value = self.fields.get("tags") or self.fields.get("tag") or []
        tags = re.split(r"[,，]|\s+(?=#)", value.strip("[]")) if isinstance(value, str) else _leaves(value)
        return [tag for each in tags if (tag := each.strip(" #\"'"))]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, entity_key(text[:500])))


def _leaves(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, list) and depth:
        for each in value:
            yield from _leaves(each, depth - 1)
    elif isinstance(value, dict) and depth:
        yield from (f"{name}: {leaf}" for name, each in value.items() for leaf in _leaves(each, depth - 1))
    elif isinstance(value, str | int | float) and (text := str(value).strip()):
        yield text


def read_note(file: File) -> Note:
    text = without_private(files.as_text(file.read(limits.NOTE_FILE_BYTES)))
    note = org_note(text) if file.suffix == ".org" else markdown_note(text)
    # Logseq leaves a bare bullet on each day that nothing was written.
    return note if note.body.strip("-* \t\n") else replace(note, body="")


def org_note(text: str) -> Note:
    fields = {name.lower(): value.strip() for name, value in _ORG_KEYWORD.findall(text) if value.strip()}
    if tags := fields.pop("filetags", None):
        fields["tags"] = ",".join(tags.replace(":", " ").split())
    if day := re.search(r"\d{4}-\d\d-\d\d", fields.get("date", "")):
        fields["date"] = day[0]
    return Note(_ORG_LINK.sub(_org_link, _ORG_MARKUP.sub("", _ORG_KEYWORD.sub("", text))).strip(), fields)


def _org_link(link: re.Match[str]) -> str:
    """A link to another note is written as in Markdown, and any other as text."""
    target, label = link.groups()
    if ":" not in target:
        return f"[[{target}|{label}]]" if label else link[0]
    if label and (target.startswith("id:") or target.endswith(".org")):
        return f"[[{label}]]"
    return f"{label} ({target})" if label else target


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
