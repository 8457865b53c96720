"""What a tool says about an erase."""

from typing import Any

from remembrancer.mcp.toolset import when_set
from remembrancer.memory.lifecycle import Erased

_MOST_LISTED = 50


def what_went(erased: Erased) -> dict[str, Any]:
    """By kind and id only: erased words must not return to a conversation that may itself be logged."""
    others = [{"kind": part.kind, "id": part.id} for part in erased.parts if part.kind != "item"]
    return when_set(
        also_erased=others[:_MOST_LISTED],
        also_erased_unlisted=len(others[_MOST_LISTED:]),
        hidden_memories=erased.hidden_memories,
        kept_as_history=[each.id for each in erased.spared[:_MOST_LISTED]],
    )
