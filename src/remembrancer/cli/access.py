"""The HTTP server, and the keys that open it."""

from typing import Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Json, opened
from remembrancer.cli.servers import PANEL
from remembrancer.records.caller import LOCAL_USER, Caller, checked_user

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 7437

commands = typer.Typer()
key_commands = typer.Typer(no_args_is_help=True, help="Make, list and revoke keys for the HTTP server.")
commands.add_typer(key_commands, name="keys", rich_help_panel=PANEL)

User = Annotated[str, typer.Option(help="Whose memory. `local` is the one that the command line uses.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The server's port.")]


@commands.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = DEFAULT_HOST, port: Port = DEFAULT_PORT
) -> None:
    """Serve MCP, the admin page, the REST API and the gateway over HTTP."""
    from remembrancer.cli.services import answering_commands
    from remembrancer.web import server

    with opened() as ctx, answering_commands(ctx.settings.home, ctx):
        server.serve(ctx, host, port)


@key_commands.command()
def create(
    user: User = LOCAL_USER,
    namespace: Annotated[
        list[str] | None, typer.Option("--namespace", "-n", help="Confine it to this namespace. Repeat for more.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="It may not change anything.")] = False,
    name: Annotated[str, typer.Option(help="What it is for, to tell it apart later.")] = "",
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from remembrancer.access import keys

    with opened() as ctx:
        issued = keys.create(ctx.acting_as(Caller(checked_user(user))), name, namespace or None, read_only=read_only)
    output.say(issued.token)
    output.warn(f"Made {issued.credential.id}. Keep the key safe: it cannot be shown again.")


@key_commands.command("list")
def list_keys(
    user: Annotated[str | None, typer.Option(help="Only this user's.")] = None, as_json: Json = False
) -> None:
    """List the keys and connected apps that work."""
    from remembrancer.access import keys

    with opened() as ctx:
        users = ctx.every_user() if user is None else [ctx.acting_as(Caller(checked_user(user)))]
        found, zone = [(each.caller.user, key) for each in users for key in keys.listed(each)], ctx.zone()
    if as_json:
        shown = ("id", "kind", "name", "namespaces", "read_only", "parent_id", "created_at", "used_at")
        output.print_json([{"user": owner} | {name: getattr(key, name) for name in shown} for owner, key in found])
    elif not found:
        output.say("There are no keys. `remembrancer keys create` makes one.")
    else:
        rows = [
            (
                key.id,
                owner,
                key.name,
                ", ".join(key.namespaces or ["all namespaces"]) + (" (read-only)" if key.read_only else ""),
                output.day(key.used_at, zone) if key.used_at else "never",
            )
            for owner, key in found
        ]
        output.table(("ID", "User", "Name", "Access", "Last used"), rows)


@key_commands.command()
def revoke(key: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the key itself.")]) -> None:
    """End a key or connected app at once, with every sign-in, key and app that was made from it."""
    from remembrancer.access import keys

    with opened() as ctx:
        output.say(f"Revoked {keys.revoke_for_owner(ctx, key.strip()).id}.")


@key_commands.command()
def link(user: User = LOCAL_USER, port: Port = DEFAULT_PORT) -> None:
    """Print a link that signs in to the admin page once, within an hour."""
    from remembrancer.web.addresses import Addresses
    from remembrancer.web.server import sign_in_link

    with opened() as ctx:
        output.say(
            sign_in_link(ctx.acting_as(Caller(checked_user(user))), Addresses.of(ctx.settings, DEFAULT_HOST, port))
        )
