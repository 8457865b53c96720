"""Codex's sessions, `~/.codex/sessions/**/rollout-*.jsonl`: the prompts and replies, without the tools' traffic."""

import re
from collections.abc import Iterable
from dataclasses import replace

from remembrancer.importing import conversations, working_folders
from remembrancer.importing.fields import Fields
from remembrancer.importing.formats import plain_chats
from remembrancer.importing.job import Job

NAME = "Codex session"

_LINE_TYPES = ("session_meta", "event_msg", "response_item", "turn_context")
_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}
_APP_MESSAGE = re.compile(r"# AGENTS\.md instructions|<(\w+)>.*</\1>\Z", re.DOTALL)
# The editor extension puts the open files above this line.
_REQUEST = "## My request for Codex:"


def recognises(record: Fields) -> bool:
    return ("payload" in record.raw and record.raw.get("type") in _LINE_TYPES) or _is_prompt_history(record)


def read(job: Job, records: Iterable[Fields]) -> None:
    session: Fields | None = None
    # A session is written twice: as the person saw it, and as the model did, with all that Codex added.
    shown: list[Fields] = []
    sent: list[Fields] = []
    lines = 0
    for record in records:
        lines += 1
        with job.attempt(record.where):
            kind, payload = record.text("type"), record.inner("payload")
            if kind == "session_meta":
                session = session or payload
            elif payload.text("type") == "thread_rolled_back":
                for messages in (shown, sent):
                    _take_back(messages, int(payload.number("num_turns") or 0))
            elif kind == "event_msg":
                shown += _shown(record, payload.inner("item") if "item" in payload.raw else payload)
            elif kind == "response_item" and payload.text("type") == "message":
                text = payload.spoken_text("content")
                sent += [] if _APP_MESSAGE.match(text) else [_message(record, payload.text("role"), text)]
    # A subagent's prompts are written by another agent.
    is_subagent = session is not None and "subagent" in session.inner("source").raw
    messages = [] if is_subagent else _merged(shown, sent)
    job.report.skip(conversations.NOT_SPOKEN, lines - len(messages))
    if messages:
        where = messages[0].where
        with job.attempt(where):
            its_id, folder = (session.text("id"), session.text("cwd")) if session else (None, None)
            project = working_folders.project_of(job, folder, messages[0].path)
            conversations.add_conversation(job, where, "codex", its_id, messages, plain_chats.line, project=project)


def _is_prompt_history(record: Fields) -> bool:
    """`history.jsonl` repeats the sessions' prompts, and must not be taken for a list of memories."""
    return record.raw.keys() == {"session_id", "ts", "text"}


def _shown(record: Fields, event: Fields) -> list[Fields]:
    if (role := _ROLES.get(event.text("type") or "")) is None:
        return []
    return [_message(record, role, event.spoken_text("message") or event.spoken_text("content"))]


def _message(record: Fields, role: str | None, text: str) -> Fields:
    content = text.rpartition(_REQUEST)[2] if role == "user" else text
    return replace(record, raw={"role": role, "content": content, "timestamp": record.raw.get("timestamp")})


def _merged(shown: list[Fields], sent: list[Fields]) -> list[Fields]:
    """Some versions record a speaker only as the model saw them."""
    roles = {message.raw["role"] for message in shown}
    missing = [message for message in sent if message.raw["role"] in {"user", "assistant"} - roles]
    return sorted(shown + missing, key=lambda message: str(message.raw["timestamp"])) if missing else shown


def _take_back(messages: list[Fields], turns: int) -> None:
    while messages and turns > 0:
        turns -= messages.pop().raw["role"] == "user"
