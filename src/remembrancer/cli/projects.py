"""Listing, renaming and merging projects, and turning capture off for a folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Json, opened
from remembrancer.cli.servers import PANEL
from remembrancer.errors import InvalidInput

if TYPE_CHECKING:
    from remembrancer.memory.project_upkeep import Moved

commands = typer.Typer()
project_commands = typer.Typer(invoke_without_command=True)
commands.add_typer(project_commands, name="projects", rich_help_panel=PANEL)

Name = Annotated[str, typer.Argument(help="A project's name, in any letter case.")]
Folder = Annotated[Path, typer.Argument(help="The folder.", show_default="the current one")]


@project_commands.callback()
def projects(context: typer.Context, as_json: Json = False) -> None:
    """List the projects, with their folders."""
    if context.invoked_subcommand:
        return
    from remembrancer.memory import capture, project_upkeep

    with opened() as ctx:
        found, zone, off = project_upkeep.listed(ctx), ctx.zone(), capture.folders_off(ctx.settings.home)
    if as_json:
        output.print_json({"projects": found, "capture_off": off})
        return
    rows = (
        (
            each.name,
            f"{each.memories:,}",
            f"{each.sessions:,}",
            output.day(each.last_used_at, zone) if each.last_used_at else "",
            "\n".join([*each.remotes, *each.folders]),
        )
        for each in found
    )
    output.table(("Project", "Memories", "Sessions", "Last used", "Found at"), rows, empty="No projects yet.")
    if off:
        output.say("\nCapture is off in:\n" + "\n".join(f"  {folder}" for folder in off))


@project_commands.command()
def rename(old: Name, new: Annotated[str, typer.Argument(help="The new name.")], as_json: Json = False) -> None:
    """Give a project another name."""
    from remembrancer.memory import project_upkeep

    with opened() as ctx:
        _report(project_upkeep.rename(ctx, old, new), as_json)


@project_commands.command()
def merge(source: Name, target: Name, as_json: Json = False) -> None:
    """Move one project's memories, sessions and folders into another."""
    from remembrancer.memory import project_upkeep

    with opened() as ctx:
        _report(project_upkeep.merge(ctx, source, target), as_json)


@project_commands.command()
def assign(name: Name, folder: Folder = Path(), as_json: Json = False) -> None:
    """Say which project a folder's repository is from now on. No memory moves."""
    from remembrancer.memory import project_upkeep

    with opened() as ctx:
        done = project_upkeep.assign(ctx, folder.expanduser(), name)
    output.report(as_json, done, f"{folder.resolve()} is now in {done.project}. {_how_to_undo(done)}")


@project_commands.command()
def capture(
    state: Annotated[Literal["on", "off"], typer.Argument(metavar="on|off", case_sensitive=False)],
    folder: Folder = Path(),
    as_json: Json = False,
) -> None:
    """Turn the logging of coding sessions on or off for a folder and everything in it."""
    from remembrancer.memory import capture
    from remembrancer.settings import load_settings

    home, folder = load_settings().home, folder.expanduser().resolve()
    if state == "off" and not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder. Name the folder, not the project.")
    if state == "on" and (others := [each for each in capture.turned_off_by(home, folder) if each != folder]):
        raise InvalidInput(f"Capture is off for all of {others[0]}. Turn it on there first.")
    capture.turn(home, folder, on=state == "on")
    kept = " What was logged before is still there." if state == "off" else ""
    output.report(as_json, {"folder": folder, "capture": state == "on"}, f"Capture is {state} in {folder}.{kept}")


def _report(moved: Moved, as_json: bool) -> None:
    counts = f"{output.count(moved.memories, 'memory', 'memories')} and {output.count(moved.messages, 'message')}"
    output.report(as_json, moved, f"Moved {counts} to {moved.project}. {_how_to_undo(moved)}")


def _how_to_undo(moved: Moved) -> str:
    return f"To undo: remembrancer undo {moved.run_id}"
