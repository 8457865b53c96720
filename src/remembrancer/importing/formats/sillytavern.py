"""SillyTavern's chats: a line about the chat, and then a line for each message."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields, written_time
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line
from remembrancer.text.spoken import without_reasoning

NAME = "SillyTavern chat"

# Such as "2024-6-5 @14h 56m 50s 682ms".
_OWN_CLOCK = re.compile(r" ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d+ms)?$")


def recognises(record: Fields) -> bool:
    return "chat_metadata" in record.raw or ("mes" in record.raw and "is_user" in record.raw)


def read(job: Job, records: Iterable[Fields]) -> None:
    if messages := [record for record in records if "mes" in record.raw]:
        with job.attempt(messages[0].where):
            # With no id of its own it is known by its first line, so a branch adds only what follows the fork.
            conversations.add_conversation(job, messages[0].where, "sillytavern", None, messages, _line)


def _line(message: Fields) -> Line | None:
    # `is_system` alone marks a message that was said, and later hidden from the model to save room.
    extra = message.inner("extra")
    if message.flag("is_system") and (extra.has_any("type", "tool_invocations") or extra.flag("isSmallSys")):
        return None
    text, name = message.text("mes") or "", message.text("name")
    if message.flag("is_user"):
        return Line("user", text, name, _sent_at(message))
    return Line("assistant", without_reasoning(text), name, _sent_at(message))


def _sent_at(message: Fields) -> datetime | None:
    """Older versions wrote the time on the person's own clock, in several ways."""
    written = _OWN_CLOCK.sub(r" \1:\2:\3", message.text("send_date") or "")
    return written_time(written, message.zone) or replace(message, raw={"send_date": written}).time("send_date")
