"""MCP over streamable HTTP. It is stateless, so any server can answer any request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.requests import Request as HttpRequest
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from remembrancer.mcp.half_emoji import mended
from remembrancer.mcp.server import Request, build_server
from remembrancer.mcp.toolset import Call
from remembrancer.mcp.toolsets.catalogue import TOOLSET_NAMES, ToolsetName, load_toolset
from remembrancer.settings import Settings
from remembrancer.web import gate, problems

PATHS: dict[str, ToolsetName] = {"/mcp": "companion", **{f"/mcp/{name}": name for name in TOOLSET_NAMES}}

_AT_ONCE = 4
# Calls then spend most of their time waiting for the network.
_AT_ONCE_WITH_ENDPOINT = 32
_TURN_SECONDS = 0.5


@dataclass
class _InTurn:
    """Lets requests in a few at a time, since many threads spend their time fighting over the interpreter.

    One that takes long gives up its place and carries on, so that it holds nobody up.
    """

    app: ASGIApp
    places: asyncio.Semaphore

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self.places:
            answering = asyncio.ensure_future(self.app(scope, receive, send))
            await asyncio.wait([answering], timeout=_TURN_SECONDS)
        await answering


@dataclass
class _Mending:
    """Gives the SDK each body without half emoji. The gate has bounded its size."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        waiting: list[Message] = [{"type": "http.request", "body": mended(await HttpRequest(scope, receive).body())}]

        async def receive_mended() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.app(scope, receive_mended, send)


class Endpoints:
    def __init__(self, settings: Settings) -> None:
        self._managers = {
            name: StreamableHTTPSessionManager(
                build_server(load_toolset(name), _call_for, problems.explain),
                stateless=True,
                max_request_body_size=gate.area_of("/mcp").body_limit,
            )
            for name in TOOLSET_NAMES
        }
        places = asyncio.Semaphore(_AT_ONCE_WITH_ENDPOINT if settings.embedding_url else _AT_ONCE)
        self.routes = [
            Route(path + slash, _Mending(_InTurn(StreamableHTTPASGIApp(self._managers[name]), places)))
            for path, name in PATHS.items()
            for slash in ("", "/")
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            yield


def _call_for(request: Request) -> Call:
    assert request.request is not None
    ctx = request.request.state.holder.ctx
    return Call(ctx, allowed_folders=ctx.settings.ingest_folders.get(ctx.caller.user, []))
