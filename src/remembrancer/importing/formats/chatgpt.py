"""`conversations.json` in ChatGPT's data export."""

import re
from collections.abc import Iterable

from remembrancer.errors import InvalidInput
from remembrancer.importing import conversations
from remembrancer.importing.fields import Fields
from remembrancer.importing.job import Job
from remembrancer.memory.conversations.message_log import Line

NAME = "ChatGPT export"

# The app draws these private-use sequences as citations, cards and names.
_WIDGET = re.compile('\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201|[\ue203-\ue206]')
_SPOKEN = ("text", "multimodal_text", "code", None)


def recognises(record: Fields) -> bool:
    return "mapping" in record.raw and record.has_any(
        "current_node", "create_time", "update_time", "title", "conversation_id"
    )


def read(job: Job, records: Iterable[Fields]) -> None:
    for record in records:
        with job.attempt(record.where):
            its_id = record.text("conversation_id") or record.text("id")
            began_at = record.first_time("create_time", "update_time")
            conversations.add_conversation(
                job, record.where, "chatgpt", its_id, _live(job, record), _line, began_at=began_at
            )


def _live(job: Job, conversation: Fields) -> list[Fields]:
    if not isinstance(conversation.raw.get("mapping") or {}, dict):
        raise InvalidInput("mapping must be an object.")
    mapping = conversation.inner("mapping")
    nodes = {key: mapping.inner(key) for key in mapping.raw}
    leaf = conversation.text("current_node")
    if leaf not in nodes:
        parents = {node.text("parent") for node in nodes.values()}
        leaves = [key for key in reversed(nodes) if key not in parents]
        leaf = max(leaves, key=lambda key: _said_at(nodes[key]), default=None)
    return [node.inner("message") for node in conversations.branch_ending_at(job, leaf, nodes, "parent")]


def _said_at(node: Fields) -> float:
    moment = node.inner("message").time("create_time")
    return moment.timestamp() if moment else 0


def _line(message: Fields) -> Line | None:
    role, content = message.inner("author").text("role"), message.inner("content")
    is_hidden = message.inner("metadata").flag("is_visually_hidden_from_conversation")
    # With another recipient it is a call to a tool.
    is_spoken = message.text("recipient") in ("all", None) and content.text("content_type") in _SPOKEN
    if role not in ("user", "assistant") or is_hidden or not is_spoken:
        return None
    parts = content.raw.get("parts") or content.text("text")
    # A part that is an object is a picture, or speech with its transcript.
    texts = (
        each.get("text") if isinstance(each, dict) else each for each in (parts if isinstance(parts, list) else [parts])
    )
    text = _WIDGET.sub(r"\1", "\n".join(each for each in texts if isinstance(each, str)))
    return Line("user" if role == "user" else "assistant", text, created_at=message.time("create_time"))
