"""Answer what a client asked before it closed its end, as a pipe from a script does at once.

The SDK cancels every call in flight when the input ends.
"""

from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

# A call that is stuck must not keep the process of a client that has quit.
_GRACE_SECONDS = 5
_POLL_SECONDS = 0.01


async def serve_until_answered(
    server: Server[Any],
    received: AsyncIterable[SessionMessage | Exception],
    send: Callable[[SessionMessage], Awaitable[None]],
) -> None:
    unanswered: set[types.RequestId | None] = set()
    to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_requests() -> None:
        with to_server:
            async for each in received:
                if isinstance(each, SessionMessage) and isinstance(each.message, types.JSONRPCRequest):
                    unanswered.add(each.message.id)
                await to_server.send(each)
            with anyio.move_on_after(_GRACE_SECONDS):
                while unanswered:
                    await anyio.sleep(_POLL_SECONDS)

    async def pass_replies() -> None:
        with from_server:
            async for each in from_server:
                await send(each)
                if isinstance(each.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(each.message.id)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_replies)
        with replies:
            await server.run(requests, replies, server.create_initialization_options())
