"""Writes the export for people: Markdown notes that open as an Obsidian vault. Nothing forgotten is in it."""

import json
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

import yaml

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput
from remembrancer.exporting import archive, tables
from remembrancer.exporting.writing import appearing_whole
from remembrancer.records.base import Record, digest
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.graph import Mention, Relation
from remembrancer.records.items import Memory, Message, Moment, Page, Word
from remembrancer.storage.transaction import Transaction

# The property that says what a note holds.
MARK = "remembrancer"
CONVERSATION = "conversation"
# For each kind of note: its record, its folder, and the fields that give its name and its text.
KINDS: dict[str, tuple[type[Record], str, str, str]] = {
    "memory": (Memory, "Memories", "content", "content"),
    "moment": (Moment, "Moments", "content", "content"),
    "word": (Word, "Words", "term", "definition"),
    "page": (Page, "Notebook", "name", "content"),
    "diary": (DiaryEntry, "Diary", "label", "summary"),
}

_INTERNAL = frozenset(
    {"words_digest", "origin", "used_at", "recall_count", "last_recalled_at", "status_at", "quotes", "basis"}
)
_LINE_FIELDS = ("id", "position", "role", "name", "project", "created_at", "dated", "digested")
_NAME_BYTES = 80
_CHARACTERS_PER_NOTE = 400_000
_PLAIN_FOLDER = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9_-]+")


def export(ctx: Context, path: Path, progress: Progress = no_progress) -> dict[str, int]:
    """A folder, or a zip if the name says so. It is there whole or not at all, and replaces nothing."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InvalidInput(f"{path} exists, so it was left alone. Name a new or empty folder.")
    with appearing_whole(path) as draft:
        if path.suffix.lower() == ".zip":
            with draft.open("wb") as stream:
                return write_zip(ctx, stream, progress)

        def put(name: str, text: str) -> None:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(text.encode())

        return _write(ctx, put, progress)


def write_zip(ctx: Context, stream: IO[bytes], progress: Progress = no_progress) -> dict[str, int]:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as bundle:
        return _write(ctx, bundle.writestr, progress)


def _write(ctx: Context, put: Callable[[str, str], None], progress: Progress) -> dict[str, int]:
    counts = Counter[str]()
    put(".obsidian/app.json", "{}\n")
    with ctx.read() as tx:
        zone = ctx.zone(tx)
        for kind, name, text in chain(_item_notes(ctx, tx), _conversation_notes(ctx, tx, zone)):
            put(name, text)
            counts[kind] += 1
            progress(counts.total(), None)
    return dict(counts)


def _in_sight(ctx: Context, tx: Transaction, record_type: type[Record]) -> Iterator[Any]:
    for record in chain.from_iterable(archive.batches_in_reach(ctx, tx, record_type)):
        if getattr(record, "status", "active") == "active" and not getattr(record, "hidden", False):
            yield record


def _item_notes(ctx: Context, tx: Transaction) -> Iterator[tuple[str, str, str]]:
    for kind, (record_type, folder, name_field, text_field) in KINDS.items():
        for record in _in_sight(ctx, tx, record_type):
            properties = {MARK: kind} | _properties(record, text_field)
            if isinstance(record, Memory):
                properties |= _links(tx, record)
            name = _path(record.namespace, folder, getattr(record, name_field), record.id)
            yield record_type.table, name, _note(properties, getattr(record, text_field))


def _properties(record: Record, text_field: str) -> dict[str, Any]:
    plain, properties = tables.to_plain(record), {}
    if isinstance(record, Memory) and record.occurred_on:
        # One property, so that editing it is enough.
        plain |= {"occurred_at": record.occurred_on, "occurred_on": None}
    for field in fields(record):
        value = plain[field.name]
        is_default = value in (None, "", (), {}) or (field.default is not MISSING and value == field.default)
        if not is_default and field.name not in _INTERNAL and field.name != text_field:
            # Obsidian shows no nested properties.
            properties[field.name] = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
    return properties


def _links(tx: Transaction, memory: Memory) -> dict[str, list[str]]:
    """For Obsidian's graph."""
    names = {mention.entity: mention.name for mention in tx[Mention].find(memory_id=memory.id)}
    relations = [
        f"[[{names.get(each.subject, each.subject)}]] {each.predicate} [[{names.get(each.object, each.object)}]]"
        for each in tx[Relation].find(memory_id=memory.id)
    ]
    links = {"relations": sorted(relations), "mentions": sorted(f"[[{name}]]" for name in names.values())}
    return {name: values for name, values in links.items() if values}


def _conversation_notes(ctx: Context, tx: Transaction, zone: ZoneInfo) -> Iterator[tuple[str, str, str]]:
    conversations = groupby(_in_sight(ctx, tx, Message), lambda each: (each.namespace, each.conversation_id))
    for (namespace, conversation_id), messages in conversations:
        for part in _parts(messages):
            title = f"{part[0].created_at.astimezone(zone):%Y-%m-%d} {part[0].content}"
            properties = {MARK: CONVERSATION, "namespace": namespace, "conversation_id": conversation_id}
            text = _note(properties, "\n\n".join(_line(message, zone) for message in part))
            yield "conversations", _path(namespace, "Conversations", title, part[0].id), text


def _parts(messages: Iterable[Message]) -> Iterator[list[Message]]:
    part: list[Message] = []
    size = 0
    for message in messages:
        if size > _CHARACTERS_PER_NOTE:
            yield part
            part, size = [], 0
        part.append(message)
        size += len(message.content) + 300
    yield part


def _line(message: Message, zone: ZoneInfo) -> str:
    """The text is quoted, so nothing in it can pass for another message."""
    plain = tables.to_plain(message)
    facts = json.dumps({name: plain[name] for name in _LINE_FIELDS}).replace(">", "\\u003e")
    heading = f"### {message.name or message.role} · {message.created_at.astimezone(zone):%Y-%m-%d %H:%M}"
    return "\n".join([heading, f"<!-- {facts} -->", *(f"> {line}" for line in re.split("\r\n?|\n", message.content))])


def _note(properties: dict[str, Any], text: str) -> str:
    return f"---\n{yaml.safe_dump(properties, allow_unicode=True, sort_keys=False, width=10**6)}---\n\n{text}\n"


def _path(namespace: str, folder: str, title: str, record_id: str) -> str:
    top = namespace if _PLAIN_FOLDER.fullmatch(namespace) else _safe_name(namespace, namespace)
    return f"{top}/{folder}/{_safe_name(title, record_id)}.md"


def _safe_name(title: str, key: str) -> str:
    """Letters, digits and spaces. The digest keeps names apart, also where case is ignored, and off reserved ones."""
    letters = (
        each if each in "-_" or unicodedata.category(each)[0] in "LNM" else " "
        for each in unicodedata.normalize("NFC", title[:200])
    )
    words = " ".join("".join(letters).split()).encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"{words.strip()} {digest(key)[:12]}".strip()
