"""Gathers the commands."""

from typing import Annotated

import typer

from remembrancer.cli import access, connect, everyday, nightly, organise, profile, projects, servers, transfer, upkeep
from remembrancer.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for module in (everyday, profile, organise, projects, nightly, upkeep, transfer, servers, access, connect):
    app.add_typer(module.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"remembrancer {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """One private, long-term memory for all of your AI assistants."""
