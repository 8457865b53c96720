"""The notes of our own Markdown export, perhaps edited since."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any, get_args, get_origin, get_type_hints

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.exporting import tables, vault
from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import ForeignMemory, masked, masked_draft
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.notes import Note
from remembrancer.importing.own_records import Records
from remembrancer.memory import checks, saving
from remembrancer.memory.conversations.message_log import Line
from remembrancer.memory.drafts import Details
from remembrancer.records.base import Record
from remembrancer.records.items import Memory, Message

NAME = "Remembrancer vault"

_MESSAGE = re.compile(r"^<!-- (\{.*\}) -->[ \t]*((?:\n>.*)+)", re.MULTILINE)
_QUOTE = re.compile(r"^> ?", re.MULTILINE)
_RELATION = re.compile(r"\[\[(.+?)\]\] (.+?) \[\[(.+)\]\]")


def recognises(note: Note) -> bool:
    return note.text(vault.MARK) in (*vault.KINDS, vault.CONVERSATION)


def read(job: Job, path: PurePath, note: Note) -> None:
    properties = Fields(note.fields | {"tags": note.tags}, str(path), job.zone)
    namespace = job.namespace_for(properties.text("namespace"))
    if note.text(vault.MARK) == vault.CONVERSATION:
        shared = {"namespace": namespace, "conversation_id": checks.label("id", note.text("conversation_id") or "")}
        messages = [_message(job, shared, facts, quoted) for facts, quoted in _MESSAGE.findall(note.body)]
        if messages:
            job.add(str(path), Records(messages, len(note.body) + len(messages) * RECORD_WEIGHT))
        return
    record_type, _, _, text_field = vault.KINDS[str(note.text(vault.MARK))]
    values = _values(record_type, properties) | {"namespace": namespace}
    values[text_field] = checks.text(text_field, masked(note.body))
    if record_type is Memory:
        job.add(str(path), _memory(job, values, properties))
    else:
        job.add(str(path), Records([tables.from_plain(record_type, values)], len(note.body) + 3 * RECORD_WEIGHT))


def _values(record_type: type[Record], properties: Fields) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, kind in get_type_hints(record_type).items():
        if name not in properties.raw:
            continue
        if datetime in (kind, *get_args(kind)):
            values[name] = properties.time(name)
        elif get_origin(kind) is tuple:
            values[name] = masked(properties.texts(name))
        else:
            values[name] = masked(properties.inner(name).raw if get_origin(kind) is dict else properties.text(name))
    return values


def _memory(job: Job, values: dict[str, Any], properties: Fields) -> ForeignMemory:
    memory = tables.from_plain(Memory, values | {"words_digest": "", "used_at": job.ctx.now()})
    stated = (text for text in properties.texts("relations") if len(text) < 4 * limits.LABEL_CHARACTERS)
    relations = [match.groups() for match in map(_RELATION.fullmatch, stated) if match][: limits.LABELS_PER_ITEM]
    details = {name: getattr(memory, name) for name in get_type_hints(Details)}
    draft = masked_draft(**details | {"source_message_ids": None}, relations=relations)
    fresh = saving.new_memory(job.ctx, draft)
    memory = replace(memory, words_digest=fresh.words_digest, occurred_on=fresh.occurred_on)
    # Editing the file does not move its `updated_at`, so an edit counts as just after that.
    return ForeignMemory(memory, [memory.id], draft.relations, revised_at=memory.updated_at + timedelta(microseconds=1))


def _message(job: Job, shared: dict[str, Any], facts: str, quoted: str) -> Message:
    try:
        values = json.loads(facts)
    except (ValueError, RecursionError):
        raise InvalidInput("the comment above a message is damaged.") from None
    filled = {"content": _QUOTE.sub("", quoted), "logged_at": job.ctx.now(), "line_digest": ""}
    message = tables.from_plain(Message, values | shared | filled)
    line = Line(message.role, message.content, message.name).checked()
    return replace(message, content=line.content, name=line.name, line_digest=line.digest)
