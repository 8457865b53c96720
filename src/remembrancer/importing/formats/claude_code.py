"""Claude Code's transcripts, `~/.claude/projects/*/*.jsonl`: the prompts and replies, without the tools' traffic."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line
from remembrancer.text.spoken import without_app_text

NAME = "Claude Code transcript"

_NOT_SPOKEN = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_APP_LINE = re.compile(r"<(?:command-(?:name|message)|local-command-\w+|bash-\w+)>|\[Request interrupted by user")
_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")


@dataclass
class _Session:
    folder: str | None = None
    # By message id, since one reply can span several lines.
    messages: dict[str, Fields] = field(default_factory=dict)


def recognises(record: Fields) -> bool:
    return "type" in record.raw and record.has_any("sessionId", "leafUuid", "parentUuid", "isSnapshotUpdate")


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
                said = {"role": record.text("type"), "time": record.raw.get("timestamp"), "text": ""}
                session.messages.setdefault(key, Fields(said, record.where, job.zone)).raw["text"] += f"\n\n{text}"
    for session_id, session in sessions.items():
        messages, project = list(session.messages.values()), _project(session.folder)
        with job.attempt(messages[0].where):
            conversations.add_conversation(
                job, messages[0].where, "claude-code", session_id, messages, _line, project=project
            )


def _spoken(record: Fields) -> str | None:
    message = record.inner("message")
    if record.text("type") not in ("user", "assistant") or any(map(record.flag, _NOT_SPOKEN)):
        return None
    text = without_app_text(conversations.text_blocks(message))
    return None if _APP_LINE.match(text) or message.text("model") == "<synthetic>" else text


def _line(said: Fields) -> Line:
    return Line("user" if said.text("role") == "user" else "assistant", said.raw["text"], created_at=said.time("time"))


def _project(folder: str | None) -> str:
    # A Windows path takes either kind of slash.
    return "" if folder in (None, str(Path.home())) else PureWindowsPath(_WORKTREE.sub("", str(folder))).name
