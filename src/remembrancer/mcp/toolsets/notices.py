"""Tells an assistant when the namespace or project that it names is unknown, since that is often a slip."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

from remembrancer.mcp.toolset import Call, Reply
from remembrancer.memory import listing

F = TypeVar("F", bound=Callable[..., Reply])


def noting_unknown_places(tool: F) -> F:
    """For a tool with a `namespace` or a `project`. The notice is a second block, so no result changes shape."""

    @wraps(tool)
    def noting(call: Call, **values: Any) -> Reply:
        notice = listing.unknown_place(call.ctx, call.named_namespace(values.get("namespace")), values.get("project"))
        reply = tool(call, **values)
        return replace(reply, aside=" ".join(filter(None, (reply.aside, notice))) or None)

    return cast(F, noting)
