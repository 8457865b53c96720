"""`conversations.json` in Claude's data export."""

from collections.abc import Iterable

from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line
from remembrancer.records.items import Role

NAME = "Claude export"

_PARENT = "parent_message_uuid"
_ROLES: dict[str | None, Role] = {"human": "user", "user": "user", "assistant": "assistant"}


def recognises(record: Fields) -> bool:
    return "chat_messages" in record.raw


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            its_id, began_at = record.text("uuid"), record.first_time("created_at", "updated_at")
            conversations.add_conversation(
                job, record.where, "claude", its_id, _live(job, record), _line, began_at=began_at
            )


def _live(job: Job, conversation: Fields) -> list[Fields]:
    messages = list(conversation.each("chat_messages"))
    nodes = {str(message.text("uuid")): message for message in messages}
    # Older exports name no parents, and then the list is the conversation.
    if len(nodes) < len(messages) or not all(message.text(_PARENT) for message in messages[1:]):
        return messages
    leaf = conversation.text("current_leaf_message_uuid")
    return conversations.branch_ending_at(job, leaf if leaf in nodes else next(reversed(nodes), None), nodes, _PARENT)


def _line(message: Fields) -> Line | None:
    if (role := _ROLES.get((message.text("sender") or "").lower())) is None:
        return None
    # `text` runs the thinking and the answer together, so it serves only where there are no blocks.
    text = conversations.text_blocks(message) if message.raw.get("content") else message.text("text")
    return Line(role, text or "", created_at=message.time("created_at"))
