"""MCP over streamable HTTP. It is stateless, so any server can answer any request."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.routing import Route

from remembrancer.mcp.catalogue import TOOLSET_NAMES, ToolsetName, load_toolset
from remembrancer.mcp.server import Request, build_server
from remembrancer.mcp.toolset import Call
from remembrancer.web import gate, problems

PATHS: dict[str, ToolsetName] = {"/mcp": "companion", **{f"/mcp/{name}": name for name in TOOLSET_NAMES}}


class Endpoints:
    def __init__(self) -> None:
        self._managers = {
            name: StreamableHTTPSessionManager(
                build_server(load_toolset(name), _call_for, problems.explain),
                stateless=True,
                max_request_body_size=gate.area_of("/mcp").body_limit,
            )
            for name in TOOLSET_NAMES
        }
        self.routes = [
            Route(path + slash, StreamableHTTPASGIApp(self._managers[name]))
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
