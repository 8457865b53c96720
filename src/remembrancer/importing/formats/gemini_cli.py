"""Gemini CLI's sessions, `~/.gemini/tmp/*/chats/session-*`: one JSON object, or in later versions a log of changes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath

from remembrancer.importing import conversations, working_folders
from remembrancer.importing.fields import Fields
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line
from remembrancer.text.spoken import without_app_text

NAME = "Gemini CLI session"

# Slash commands, and what the app sends in the person's name.
_APP_MESSAGE = re.compile(r"/[\w:-]+(?:\s|$)|<(?:session_context|state_snapshot)>|System: Please continue\.")
_ADDED = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)|--- Content from referenced files ---.*", re.DOTALL)
# Compressing a session writes its history anew: a summary, this in the model's name, and copies of the last turns.
_THANKS = "Got it. Thanks for the additional context!"


def recognises(record: Fields) -> bool:
    return "sessionId" in record.raw and "projectHash" in record.raw


def read(job: Job, records: Iterable[Fields]) -> None:
    session: Fields | None = None
    # By id, since a message is written again each time that it grows.
    messages: dict[str, Fields] = {}
    for record in records:
        with job.attempt(record.where):
            if recognises(record):
                if session and session.raw["sessionId"] != record.raw["sessionId"]:
                    _add(job, session, messages)
                    messages = {}
                session = record
                messages |= {_id(message): message for message in record.each("messages")}
            elif "$set" in record.raw:
                _add_unseen(messages, list(record.inner("$set").each("messages")))
            elif "removeIds" in record.inner("$patch").raw:
                _add_unseen(messages, _take_rewritten(messages))
            elif (first_undone := record.text("$rewindTo")) is not None:
                while first_undone in messages:
                    messages.popitem()
            elif "content" in record.raw:
                messages[_id(record)] = record
    if session:
        _add(job, session, messages)


def _id(message: Fields) -> str:
    return message.text("id") or message.where


def _summary_at(messages: list[Fields]) -> int | None:
    return next((at for at, reply in enumerate(messages[1:]) if _text(reply) == _THANKS), None)


def _take_rewritten(messages: dict[str, Fields]) -> list[Fields]:
    """Later versions append the new history as if it had been said, and only then remove the old."""
    at = _summary_at(list(messages.values()))
    return [] if at is None else [messages.pop(key) for key in list(messages)[at:]]


def _add_unseen(messages: dict[str, Fields], rewritten: list[Fields]) -> None:
    """What a new history drops was still said, and what it copies was said only once."""
    if (at := _summary_at(rewritten)) is not None:
        rewritten = rewritten[at + 2 :]
    if rewritten := [each for each in rewritten if _id(each) not in messages]:
        seen = set(map(_text, messages.values()))
        messages |= {_id(each): each for each in rewritten if _text(each) not in seen}


def _add(job: Job, session: Fields, messages: dict[str, Fields]) -> None:
    with job.attempt(session.where):
        conversations.add_conversation(
            job,
            session.where,
            "gemini-cli",
            session.text("sessionId"),
            # A subagent's prompts are written by another agent.
            [] if session.text("kind") == "subagent" else messages.values(),
            _line,
            began_at=session.time("startTime"),
            project=working_folders.project_of(job, _working_folder(session.path), session.path),
        )


def _working_folder(path: PurePath | None) -> str | None:
    """The session has only a hash of it, but a file beside `chats` names it."""
    if isinstance(path, Path):
        with suppress(OSError, UnicodeDecodeError):
            return (path.parent.parent / ".project_root").read_text(encoding="utf-8").strip()
    return None


def _text(message: Fields) -> str:
    # `displayContent` is the prompt as it was typed, before files and commands were expanded.
    return message.spoken_text("displayContent") or _ADDED.sub("", message.spoken_text("content")).strip()


def _line(message: Fields) -> Line | None:
    kind, text = message.text("type"), _text(message)
    if kind == "gemini":
        return Line("assistant", text, created_at=message.time("timestamp"))
    if kind != "user" or _APP_MESSAGE.match(text):
        return None
    return Line("user", without_app_text(text), created_at=message.time("timestamp"))
