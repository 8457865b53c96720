"""The MCP server on standard input and output."""

import gc
from contextlib import ExitStack
from typing import Annotated, Literal, NoReturn

import typer

from remembrancer.cli.common import open_local
from remembrancer.records.caller import Caller

commands = typer.Typer()
PANEL = "Connect assistants"

Tools = Annotated[
    Literal["companion", "records", "workspace", "research", "all"],
    typer.Option(case_sensitive=False, help="Which tools to offer."),
]


@commands.command(rich_help_panel=PANEL)
def mcp(
    tools: Tools = "companion",
    namespace: Annotated[str | None, typer.Option(help="The namespace of calls that name none.")] = None,
    url: Annotated[str | None, typer.Option(help="Pass calls on to a server that `connect --url` has set up.")] = None,
    client: Annotated[str, typer.Option(help="With --url: the client whose key to use.")] = "",
) -> None:
    """Serve MCP on standard input and output. Assistants run this themselves."""
    namespace = None if url and namespace is None else Caller().shared_namespace(namespace)
    # Importing makes many objects and no garbage, so collecting meanwhile would only delay the handshake.
    gc.disable()
    from remembrancer.cli.services import answering_commands
    from remembrancer.mcp.stdio import serve_stdio
    from remembrancer.mcp.toolsets.catalogue import load_toolset

    toolset = load_toolset(tools)
    gc.freeze()
    gc.enable()
    if url:
        _relay(tools, namespace, client, url)
    serve_stdio(toolset, lambda: open_local(namespace), lambda ctx: answering_commands(ctx.settings.home, ctx))


def _relay(tools: Tools, namespace: str | None, client: str, url: str) -> NoReturn:
    from remembrancer.cli.services import answering_commands
    from remembrancer.coding.remote import Remote
    from remembrancer.mcp import relay, stdio
    from remembrancer.settings import load_settings

    remote = Remote(load_settings().home, client, url)
    server = relay.relaying_server(tools, url, lambda: remote.key, namespace, may_use_proxy=remote.may_use_proxy)
    with ExitStack() as cleanup:
        cleanup.enter_context(answering_commands(remote.home, None))
        stdio.run(server, remote.keep_sending, cleanup.close)
