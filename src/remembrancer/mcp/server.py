"""A toolset as an MCP server, for either transport."""

import logging
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio.from_thread
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from remembrancer.context import Progress
from remembrancer.errors import RemembrancerError
from remembrancer.mcp.toolset import Call, Tool, Toolset
from remembrancer.text.clean import clean_text
from remembrancer.version import __version__

Request = ServerRequestContext[Any, Any]

_PROGRESS_SECONDS = 0.25
_log = logging.getLogger(__name__)


def build_server(
    toolset: Toolset, call_for: Callable[[Request], Call], explain: Callable[[RemembrancerError], str] = str
) -> Server[Any]:
    """`call_for` says who is behind a request. It runs in a worker thread, so it may use the store.

    `explain` says what the caller is told of a failure.
    """

    async def list_tools(request: Request, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name, tool) for name, tool in toolset.tools.items()])

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in toolset.tools:
            unknown = f"Unknown tool: {params.name[:60]}. The tools are: {', '.join(toolset.tools)}."
            raise MCPError(types.INVALID_PARAMS, clean_text(unknown))
        return await anyio.to_thread.run_sync(run, request, params, abandon_on_cancel=True)

    def run(request: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = toolset.tools[params.name]
        try:
            reply = tool.run(replace(call_for(request), progress=_reporter(request)), params.arguments or {})
        except RemembrancerError as error:
            return _failure(explain(error))
        except Exception as error:
            log_crash(params.name, error)
            return _failure(f"{params.name} failed unexpectedly. Ask the person to run `remembrancer doctor`.")
        blocks = (reply.text, reply.aside) if reply.aside else (reply.text,)
        return types.CallToolResult(content=list(map(_text, blocks)), structured_content=reply.structured)

    return Server(
        "remembrancer",
        version=__version__,
        instructions=toolset.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_no_resources,
        on_list_resource_templates=_no_resource_templates,
        on_read_resource=_no_such_resource,
        on_list_prompts=_no_prompts,
    )


def log_crash(what: str, error: BaseException) -> None:
    # Only where it happened: the message could quote a memory.
    _log.error("%s failed with %s\n%s", what, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


# Some clients ask for resources and prompts whatever a server offers, and show a refusal as a fault.
async def _no_resources(request: Request, params: Any) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _no_resource_templates(request: Request, params: Any) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _no_such_resource(request: Request, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    raise MCPError(types.INVALID_PARAMS, "Resource not found", {"uri": params.uri})


async def _no_prompts(request: Request, params: Any) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])


def _describe(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "destroys", open_world_hint=False
    )
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=hints,
    )


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=clean_text(text))


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[_text(message)], is_error=True)


def _reporter(request: Request) -> Progress:
    reported_at = 0.0

    def report(done: int, total: int | None) -> None:
        nonlocal reported_at
        if done == total or time.monotonic() > reported_at + _PROGRESS_SECONDS:
            reported_at = time.monotonic()
            anyio.from_thread.run(request.session.report_progress, done, total)

    return report
