"""Gathers the commands."""

from importlib import import_module
from typing import Annotated

import typer

from remembrancer.cli import VERSION_LINE

_MODULES = (
    "everyday",
    "profile",
    "organise",
    "projects",
    "nightly",
    "upkeep",
    "transfer",
    "servers",
    "access",
    "connect",
)


def app_for(command: str | None = None) -> typer.Typer:
    """With the modules up to the one that has this command, or with all of them."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in _MODULES:
        commands: typer.Typer = import_module(f"remembrancer.cli.{name}").commands
        app.add_typer(commands)
        if command in (each.name or getattr(each.callback, "__name__", "") for each in commands.registered_commands):
            break
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(VERSION_LINE)
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """One private, long-term memory for all of your AI assistants."""
