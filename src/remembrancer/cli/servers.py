"""The MCP server on standard input and output."""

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
    from remembrancer.mcp.stdio import serve_stdio

    namespace = Caller().shared_namespace(namespace)
    serve_stdio(tools, lambda: open_local(namespace))
