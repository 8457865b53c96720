"""Chats as APIs and many small tools write them: a list of `{role, content}`, or objects that hold one."""

from collections.abc import Iterable

from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line
from remembrancer.records.items import Role
from remembrancer.text.spoken import without_app_text, without_reasoning

NAME = "chat messages"

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "gpt", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function"), None),
}
_SPEAKER_FIELDS = ("role", "sender", "from")
_TEXT_FIELDS = ("content", "parts", "text", "value", "message")
_TIME_FIELDS = ("created_at", "createdAt", "timestamp", "create_time", "time", "date")
_CHAT_ID_FIELDS = ("conversation_id", "session_id", "chat_id")


def recognises(record: Fields) -> bool:
    return is_message(record) or any(map(is_message, _messages_in(record)))


def is_message(record: Fields) -> bool:
    return _speaker(record) is not None and record.has_any(*_TEXT_FIELDS)


def read(job: Job, records: Iterable[Fields]) -> None:
    loose: dict[str | None, list[Fields]] = {}
    for record in records:
        with job.attempt(record.where):
            its_id = record.first_text(*_CHAT_ID_FIELDS)
            if messages := _messages_in(record):
                began_at = record.first_time(*_TIME_FIELDS)
                conversations.add_conversation(job, record.where, "chat", its_id, messages, line, began_at=began_at)
            else:
                loose.setdefault(its_id, []).append(record)
    for its_id, messages in loose.items():
        with job.attempt(messages[0].where):
            conversations.add_conversation(job, messages[0].where, "chat", its_id, messages, line)


def line(message: Fields) -> Line | None:
    if (role := _ROLES.get(_speaker(message) or "")) is None:
        return None
    text = next(filter(None, map(message.spoken_text, _TEXT_FIELDS)), "")
    text = without_app_text(text) if role == "user" else without_reasoning(text)
    return Line(role, text, message.text("name"), message.first_time(*_TIME_FIELDS))


def _speaker(message: Fields) -> str | None:
    names = (str(message.raw.get(name)).strip().lower() for name in _SPEAKER_FIELDS)
    return next((name for name in names if name in _ROLES), None)


def _messages_in(record: Fields) -> list[Fields]:
    names = (name for name in ("messages", "conversations", "history") if isinstance(record.raw.get(name), list))
    return list(record.each(name)) if (name := next(names, None)) else []
