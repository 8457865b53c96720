"""What a running server does for hooks and commands, over the local channel."""

import os
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from typing import Any

import typer

from remembrancer.channel.listening import Service, listening
from remembrancer.cli import everyday, handing_over, profile
from remembrancer.cli.visit import Visit, visiting
from remembrancer.coding.answering import answer_in_server
from remembrancer.context import Context
from remembrancer.errors import RemembrancerError, SettingsError
from remembrancer.records.caller import Caller
from remembrancer.settings import refuse_misspelt_variables


def answering_commands(home: Path, ctx: Context | None) -> AbstractContextManager[None]:
    """`ctx` is the owner's, or None in a server that only relays to another machine."""
    services: dict[str, Service] = {"hook": partial(answer_in_server, ctx)}
    if ctx:
        # The server's own `--namespace` is not the command's.
        services["command"] = partial(_carry_out, ctx.acting_as(Caller()))
    return listening(home, services)


def _carry_out(ctx: Context, request: dict[str, Any]) -> tuple[str, str, int] | None:
    """The output, the warnings and the status. Help, and a mistake in the usage, are left to the command's process."""
    name, *arguments = request["arguments"]
    if name not in handing_over.COMMANDS or request["environment"].get("TZ") != os.environ.get("TZ"):
        return None
    command = _commands()[name]
    try:
        refuse_misspelt_variables(request["environment"])
        parsed = command.make_context(name, arguments, help_option_names=[])
    except (SettingsError, typer.TyperException):
        return None
    visit, status = Visit(ctx, request["columns"], request["is_styled"]), 0
    with visiting(visit), parsed:
        try:
            command.invoke(parsed)
        except RemembrancerError as error:
            print(f"Error: {error}", file=visit.warned)
            status = 1
    return visit.printed.getvalue(), visit.warned.getvalue(), status


@cache
def _commands() -> Any:
    first, second = (typer.main.get_group(each.commands).commands for each in (everyday, profile))
    return {**first, **second}
