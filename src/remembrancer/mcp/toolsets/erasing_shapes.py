"""What a tool says about forgetting and erasing."""

from typing import Any

from remembrancer.mcp.budget import shorten
from remembrancer.mcp.toolset import when_set
from remembrancer.memory.lifecycle import Erased, Forgotten
from remembrancer.memory.lifecycle.subjects import SubjectForgotten

_MOST_LISTED = 50
_FEW_WORDS = 100


def what_went(erased: Erased) -> dict[str, Any]:
    """By kind and id only: erased words must not return to a conversation that may itself be logged."""
    others = [{"kind": part.kind, "id": part.id} for part in erased.parts if part.kind != "item"]
    return when_set(
        also_erased=others[:_MOST_LISTED],
        also_erased_unlisted=len(others[_MOST_LISTED:]),
        hidden_memories=erased.hidden_memories,
        kept_as_history=[each.id for each in erased.spared[:_MOST_LISTED]],
    )


def what_is_left(done: Forgotten | SubjectForgotten) -> dict[str, Any]:
    mentions = [
        {"id": each.item.id, "kind": each.kind, "text": shorten(each.text, _FEW_WORDS)} for each in done.still_mentioned
    ]
    return when_set(still_mentioned=mentions, notice=done.notice)
