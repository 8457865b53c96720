"""What a companion is told at the start, made as `wake_up` makes it."""

from typing import Any

from remembrancer.context import Context
from remembrancer.mcp.toolsets import companion, companion_shapes
from remembrancer.memory.profile import briefing


def to_a_companion(ctx: Context, namespace: str | None) -> dict[str, Any]:
    return companion_shapes.briefing(briefing.briefing(ctx, namespace), companion.GUIDE)
