"""The MCP server on standard input and output."""

import gc
from typing import Annotated, Literal

import typer

from remembrancer.cli.common import open_local
from remembrancer.records.caller import Caller

commands = typer.Typer()
PANEL = "Connect assistants"

Tools = Annotated[
    Literal["companion", "records", "workspace", "all"],
    typer.Option(case_sensitive=False, help="Which tools to offer."),
]


@commands.command(rich_help_panel=PANEL)
def mcp(
    tools: Tools = "companion",
    namespace: Annotated[str | None, typer.Option(help="The namespace of calls that name none.")] = None,
) -> None:
    """Serve MCP on standard input and output. Assistants run this themselves."""
    namespace = Caller().shared_namespace(namespace)
    # Importing makes many objects and no garbage, so collecting meanwhile would only delay the handshake.
    gc.disable()
    from remembrancer.mcp.stdio import serve_stdio
    from remembrancer.mcp.toolsets.catalogue import load_toolset

    toolset = load_toolset(tools)
    gc.freeze()
    gc.enable()
    serve_stdio(toolset, lambda: open_local(namespace))
