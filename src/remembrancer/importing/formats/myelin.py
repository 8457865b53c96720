"""Myelin's JSON, Markdown and Obsidian exports. Each holds long texts in chunks, which are joined again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import PurePath

from remembrancer.importing.fields import Fields
from remembrancer.importing.foreign_memories import add_memory
from remembrancer.importing.job import Job
from remembrancer.importing.notes import Note

NAME = "Myelin"

_ID = re.compile(r"[0-9a-f]{32}")
_PLACE = ("project", "scope", "language", "memory_type", "source")
_CHUNK_CHARACTERS = 1000
_OVERLAP_CHARACTERS = 200
# It makes the chunks of one text in one loop, whereas each separate text is embedded first.
_SAME_LOOP = timedelta(milliseconds=20)
_SAME_CALL = timedelta(seconds=1)
_TURN = re.compile(r"(?i:user|assistant|human|ai|system)\s*:|[A-Z][a-zA-Z]+(?:\s[A-Z][a-zA-Z]+)*\s*:")
_RELATED = re.compile(r"\n\n## Related\n\n\[\[[^#]*\]\]\Z")
_CALLOUT = re.compile(r"\n\n> \[!info\] Context(?:\n> .*)+\Z")
_INDEX_FOLDERS = ("Projects", "Scopes")


def recognises(record: Fields) -> bool:
    has_its_fields = record.has_any("parent_id", "last_accessed", "access_count", "ec_topics")
    return "content" in record.raw and has_its_fields and _ID.fullmatch(str(record.raw.get("id"))) is not None


def read(job: Job, records: Iterable[Fields]) -> None:
    texts: dict[tuple[str | None, str], list[Fields]] = defaultdict(list)
    for record in records:
        with job.attempt(record.where):
            _made_at(record)
            texts[record.text("agent_id"), record.text("parent_id") or record.text("id") or record.where].append(record)
    for chunks in texts.values():
        _add(job, sorted(chunks, key=_made_at))


def recognises_note(path: PurePath, note: Note) -> bool:
    if _ID.fullmatch(str(note.fields.get("id"))):
        return "memory_type" in note.fields or "myelin" in note.tags
    return "myelin" in note.tags and (path.name == "Memory Index.md" or path.parent.name in _INDEX_FOLDERS)


def read_notes(job: Job, notes: Iterable[tuple[PurePath, Note]]) -> None:
    """These exports do not say which chunks belong together, but their times and overlaps do."""
    job.report.notice(
        "Myelin's Markdown and Obsidian exports do not say which agent a memory belongs to, so none is private. "
        "If you used agents, undo this import and use its JSON export."
    )
    chunks = []
    for path, note in notes:
        with job.attempt(path):
            if "id" in note.fields:
                chunk = Fields(_as_row(note), str(path), job.zone)
                chunks.append((_made_at(chunk), chunk))
            else:
                job.report.skip("index notes")
    runs: list[list[Fields]] = []
    for _, chunk in sorted(chunks, key=lambda pair: pair[0]):
        if runs and _continues(runs[-1][-1], chunk):
            runs[-1].append(chunk)
        else:
            runs.append([chunk])
    for run in runs:
        was_chunked = sum(len(_content(chunk)) + 2 for chunk in run) > _CHUNK_CHARACTERS
        for text in [run] if was_chunked else [[chunk] for chunk in run]:
            _add(job, text)


def _as_row(note: Note) -> dict[str, object]:
    row: dict[str, object] = {name: note.text(name) for name in ("id", "created_at", "last_accessed", *_PLACE)}
    if "myelin" not in note.tags or "title" not in note.fields:
        return row | {"content": note.body, "tags": note.tags}
    added = {"myelin", f"type/{row['memory_type']}", f"project/{row['project']}", f"scope/{row['scope']}"}
    content = _CALLOUT.sub("", _RELATED.sub("", note.body).rstrip())
    return row | {"content": content, "tags": [tag for tag in note.tags if tag not in added]}


def _continues(earlier: Fields, later: Fields) -> bool:
    gap = _made_at(later) - _made_at(earlier)
    is_same_place = all(earlier.raw[name] == later.raw[name] for name in (*_PLACE, "tags"))
    if not is_same_place or not timedelta() < gap < _SAME_CALL:
        return False
    first, second = _content(earlier), _content(later)
    # There is no overlap between the turns of a transcript, or after a short paragraph.
    are_turns = bool(_TURN.match(first) and _TURN.match(second))
    follows_short = len(first) <= _OVERLAP_CHARACTERS and len(first) + 2 + len(second) > _CHUNK_CHARACTERS
    return bool(_overlap(first, second)) or (gap < _SAME_LOOP and (are_turns or follows_short))


def _add(job: Job, chunks: Sequence[Fields]) -> None:
    first = chunks[0]
    with job.attempt(first.where):
        agent = first.text("agent_id")
        details = {name: first.text(name) for name in _PLACE} | {
            "content": _joined([_content(chunk) for chunk in chunks]),
            "namespace": job.ctx.caller.agent_namespace(agent) if agent else job.namespace,
            "tags": first.texts("tags"),
            "sweepable": True,
        }
        # Its count starts at one, when the memory is stored.
        recalls = max(int(chunk.number("access_count") or 1) for chunk in chunks) - 1
        add_memory(
            job,
            first.where,
            NAME,
            list(dict.fromkeys([*(chunk.text("id") for chunk in chunks), first.text("parent_id")])),
            details,
            created_at=first.time("created_at"),
            recall_count=max(recalls, 0),
            last_recalled_at=first.time("last_accessed") if recalls > 0 else None,
        )


def _joined(chunks: list[str]) -> str:
    parts = chunks[:1]
    is_transcript = all(_TURN.match(chunk) for chunk in chunks)
    for earlier, later in pairwise(chunks):
        repeated = _overlap(earlier, later)
        parts.append(later[repeated:] if repeated else ("\n" if is_transcript else "\n\n") + later)
    return "".join(parts)


def _overlap(earlier: str, later: str) -> int:
    """A chunk of prose begins with the end of the one before."""
    tail = earlier[-_OVERLAP_CHARACTERS:].lstrip()
    return len(tail) if len(earlier) > _OVERLAP_CHARACTERS and later.startswith(f"{tail}\n\n") else 0


def _content(chunk: Fields) -> str:
    return chunk.text("content") or ""


def _made_at(chunk: Fields) -> datetime:
    return chunk.time("created_at") or datetime.min.replace(tzinfo=UTC)
