"""Claude Code's transcripts, `~/.claude/projects/*/*.jsonl`: the prompts and replies, without the tools' traffic."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePath

from remembrancer.errors import InvalidInput
from remembrancer.importing import conversations, working_folders
from remembrancer.importing.fields import Fields
from remembrancer.importing.files import File
from remembrancer.importing.job import Job
from remembrancer.importing.json_stream import JsonStream
from remembrancer.memory.conversations.message_log import Line
from remembrancer.records.items import Role
from remembrancer.text.claude_code import is_from_person, is_typed_during_turn
from remembrancer.text.spoken import without_app_text

NAME = "Claude Code transcript"

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_APP_LINE = re.compile(
    r"<(?:command-(?:name|message)|local-command-\w+|bash-\w+|task-notification|persisted-output|teammate-message)[ >]"
    r"|\[Request interrupted by user|Read the output file to retrieve the result: |Full transcript available at: "
)
# Each project's folder is named after its working folder, with a dash for all but letters and digits.
_DASHED_PATH = re.compile(r"([A-Za-z]-)?-")
_LINES_TRIED = 50


@dataclass
class _Session:
    folder: str | None = None
    # By message id, since one reply can span several lines.
    messages: dict[str, Fields] = field(default_factory=dict)


def recognises(record: Fields) -> bool:
    is_message = "sessionId" in record.raw and isinstance(record.raw.get("message"), dict)
    return "type" in record.raw and (is_message or record.has_any("leafUuid", "parentUuid", "isSnapshotUpdate"))


def read(job: Job, records: Iterable[Fields]) -> None:
    sessions: dict[str | None, _Session] = defaultdict(_Session)
    for record in records:
        with job.attempt(record.where):
            if not (text := _spoken(record)):
                job.report.skip(conversations.NOT_SPOKEN)
            # A resumed or forked session begins with copies of earlier lines.
            elif job.meet(record.text("uuid") or record.where):
                folder, key = record.text("cwd"), record.inner("message").text("id") or record.where
                session = sessions[record.text("sessionId")]
                session.folder = session.folder or folder
                said = {"type": record.text("type"), "time": record.raw.get("timestamp"), "text": ""}
                session.messages.setdefault(key, replace(record, raw=said)).raw["text"] += f"\n\n{text}"
    for session_id, session in sessions.items():
        messages = list(session.messages.values())
        with job.attempt(messages[0].where):
            project = working_folders.project_of(job, session.folder, messages[0].path)
            conversations.add_conversation(
                job, messages[0].where, "claude-code", session_id, messages, _line, project=project
            )


def keeps_notes_in(folder: PurePath) -> bool:
    """Whether this is where Claude Code keeps its own notes on one project, such as `MEMORY.md`."""
    return folder.name == "memory" and _DASHED_PATH.match(folder.parent.name) is not None


def project_of_notes(job: Job, folder: PurePath, transcripts: Iterable[File]) -> str:
    """The transcripts beside the notes name the working folder, but they are deleted after a month."""
    dashed = folder.parent.name
    working_folder = next(filter(None, map(_first_folder, transcripts)), None)
    if not working_folder and isinstance(folder, Path) and (drive := _DASHED_PATH.match(dashed)):
        working_folder = _undashed(Path(f"{dashed[0]}:/" if drive[1] else "/"), dashed[drive.end() :])
    # Under an awkward name they still stay out of other projects.
    return working_folders.project_of(job, working_folder, folder) if working_folder else dashed.strip("-")


def _first_folder(transcript: File) -> str | None:
    with suppress(InvalidInput), transcript.open() as stream:
        for line in islice(JsonStream(stream), _LINES_TRIED):
            if isinstance(line, dict) and isinstance(folder := line.get("cwd"), str):
                return folder
    return None


def _undashed(parent: Path, dashed: str) -> str | None:
    """The folder under `parent` whose path is written so."""
    with suppress(OSError):
        for child in parent.iterdir():
            name = re.sub("[^A-Za-z0-9]", "-", child.name)
            if name == dashed:
                return str(child)
            if dashed.startswith(f"{name}-") and (found := _undashed(child, dashed[len(name) + 1 :])):
                return found
    return None


def _spoken(record: Fields) -> str | None:
    message, attachment = record.inner("message"), record.inner("attachment")
    if any(map(record.flag, _NOT_SPOKEN)) or not is_from_person(record.raw) or message.text("model") == "<synthetic>":
        return None
    if record.text("type") in ("user", "assistant"):
        text = conversations.text_blocks(message)
    elif is_typed_during_turn(attachment.raw):
        text = attachment.spoken_text("prompt")
    else:
        return None
    text = without_app_text(text)
    return None if _APP_LINE.match(text) else text


def _line(said: Fields) -> Line:
    role: Role = "assistant" if said.text("type") == "assistant" else "user"
    return Line(role, said.raw["text"], created_at=said.time("time"))
