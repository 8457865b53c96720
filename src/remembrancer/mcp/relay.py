"""`remembrancer mcp --url`: passes each tool call on to a `remembrancer serve` elsewhere.

The handshake and the list of tools are answered here, so a client that starts while the server is out of reach keeps
its tools, and they work again as soon as the server is back.
"""

from collections.abc import Callable
from typing import Any, NoReturn
from urllib.parse import quote

import httpx2
import mcp
from mcp import MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server

from remembrancer.errors import RemembrancerError
from remembrancer.mcp.server import Request, build_server
from remembrancer.mcp.toolsets.catalogue import ToolsetName, load_toolset

NAMESPACE_HEADER = "Remembrancer-Namespace"
_TIMEOUT = httpx2.Timeout(300, connect=3)


def relaying_server(
    tools: ToolsetName, url: str, key: Callable[[], str], namespace: str | None, *, may_use_proxy: bool
) -> Server[Any]:
    toolset = load_toolset(tools)

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in toolset.tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. The tools are: {', '.join(toolset.tools)}.")
        statuses = []

        async def note_status(response: httpx2.Response) -> None:
            statuses.append(response.status_code)

        try:
            headers = {"Authorization": f"Bearer {key()}"} | ({NAMESPACE_HEADER: quote(namespace)} if namespace else {})
            options: dict[str, Any] = {"trust_env": may_use_proxy, "event_hooks": {"response": [note_status]}}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, **options) as http,
                mcp.Client(streamable_http_client(f"{url}/mcp/{tools}", http_client=http)) as client,
            ):
                return await client.call_tool(params.name, params.arguments)
        except Exception as error:
            problem = str(error) if isinstance(error, RemembrancerError) else _problem(url, statuses)
        return types.CallToolResult(content=[types.TextContent(type="text", text=problem)], is_error=True)

    server = build_server(toolset, _no_store)
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    return server


def _no_store(request: Request) -> NoReturn:
    raise AssertionError("A relay runs no tool itself.")


def _problem(url: str, statuses: list[int]) -> str:
    if not statuses:
        return f"The memory server at {url} is out of reach, so nothing was read or saved. Tell the person."
    if statuses[-1] in (401, 403):
        return f"The memory server at {url} refused the key. Ask the person to run `remembrancer connect` again."
    return f"The call to the memory server at {url} failed, so a change may or may not be stored. Check, then retry."
