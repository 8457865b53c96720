"""Open WebUI's export of chats."""

import re
from collections.abc import Iterable
from dataclasses import replace

from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields
from remembrancer.importing.formats import plain_chats
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line

NAME = "Open WebUI export"

# Thinking and tool calls are kept inside the reply, as folded blocks.
_FOLDED = re.compile(r'<details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)', re.DOTALL)


def recognises(record: Fields) -> bool:
    return (
        isinstance(_chat(record).inner("history").raw.get("messages"), dict) or "messages" in record.inner("chat").raw
    )


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            chat = _chat(record)
            began_at = record.time("created_at") or chat.time("timestamp")
            conversations.add_conversation(
                job, record.where, "open-webui", record.text("id"), _live(job, chat), _line, began_at=began_at
            )


def _chat(record: Fields) -> Fields:
    """Older exports hold the chat itself, with nothing around it."""
    return record.inner("chat") if "chat" in record.raw else record


def _live(job: Job, chat: Fields) -> list[Fields]:
    history = chat.inner("history")
    tree = history.inner("messages")
    if not (nodes := {key: tree.inner(key) for key in tree.raw}):
        return list(chat.each("messages"))
    leaf = history.text("currentId")
    return conversations.branch_ending_at(job, leaf if leaf in nodes else next(reversed(nodes)), nodes, "parentId")


def _line(message: Fields) -> Line | None:
    if (line := plain_chats.line(message)) is None or line.role == "user":
        return line
    replies = (each.spoken_text("content") for each in message.each("output") if each.text("type") == "message")
    return replace(line, content=_FOLDED.sub("", line.content).strip() or "\n\n".join(replies))
