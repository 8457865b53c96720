"""Which lines of a Claude Code transcript are the person's own. The hook and the importer both ask."""

from collections.abc import Mapping
from typing import Any


def is_from_person(record: Mapping[str, Any]) -> bool:
    """Other agents and finished tasks also send prompts."""
    origin = record.get("origin")
    return not isinstance(origin, dict) or origin.get("kind") in ("human", None)


def is_typed_during_turn(attachment: Mapping[str, Any]) -> bool:
    """The client's own notices wait in the same queue."""
    is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode") in ("prompt", None)
    return is_prompt and is_from_person(attachment) and not attachment.get("isMeta")
