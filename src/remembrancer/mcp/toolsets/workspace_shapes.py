"""Records as the workspace toolset shows them."""

from remembrancer.mcp import budget
from remembrancer.mcp.budget import Shown
from remembrancer.mcp.toolset import stamp
from remembrancer.memory.references import whereabouts
from remembrancer.recall.search import Hit
from remembrancer.records.items import Memory, Message

_LONG_HIT = 2_000


def result(memory: Memory, score: float, passage: str | None = None) -> Shown:
    return {
        "id": memory.id,
        **budget.content(memory.content, passage, _LONG_HIT),
        "score": round(score, 4),
        "project": memory.project or None,
        "scope": memory.scope or None,
        "memory_type": memory.memory_type,
        "parent_id": memory.id,
        # Storing counts as the first access.
        "access_count": memory.recall_count + 1,
        "pinned": memory.pinned,
        "created_at": stamp(memory.created_at),
        "occurred_at": stamp(memory.about_at),
        **whereabouts(memory),
    }


def line_result(hit: Hit[Message]) -> Shown:
    """With the keys of a memory, since clients read every result alike."""
    line = hit.item
    return {
        "id": line.id,
        "content": hit.passage,
        "score": round(hit.score, 4),
        "project": line.project,
        "scope": None,
        "memory_type": "episodic",
        "parent_id": line.id,
        "access_count": 1,
        "pinned": False,
        "created_at": stamp(line.created_at),
        "occurred_at": stamp(line.created_at),
        "said_by": line.role,
    }
