"""Listing, taking and restoring backups. Listing and restoring work even when the store cannot be opened."""

from __future__ import annotations

from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import typer

from remembrancer.cli import output
from remembrancer.cli.common import DryRun, Json, Yes, confirm, opened

if TYPE_CHECKING:
    from remembrancer.upkeep.backups import Restored

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
def list_backups(context: typer.Context, json: Json = False) -> None:
    """List the store's backups, take one, or go back to one."""
    if context.invoked_subcommand:
        return
    from remembrancer.settings import load_settings
    from remembrancer.upkeep import backups

    settings = load_settings()
    found, damaged = backups.newest_first(settings), backups.damaged_files(settings)
    if json:
        output.print_json({"backups": found, "damaged_files": damaged})
        return
    zone = ZoneInfo(settings.timezone)
    rows = ((each.name, output.minute(each.taken_at, zone), f"{each.size / 1e6:,.1f} MB") for each in found)
    output.table(("Name", "Taken", "Size"), rows, empty="No backups yet. `remembrancer backups create` takes one.")
    for path in damaged:
        output.say(f"A damaged store is kept at {path}. Erasing does not reach it, so delete it once you are done.")


@commands.command()
def create(json: Json = False) -> None:
    """Take a backup now."""
    from remembrancer.upkeep import backups

    with opened() as ctx:
        snapshot = backups.create(ctx)
    output.report(json, snapshot, f"Took {snapshot.name}, at {snapshot.path}")


@commands.command()
def restore(name: str, yes: Yes = False, dry_run: DryRun = False, json: Json = False) -> None:
    """Go back to a backup. Other processes may keep running, and the present store is kept."""
    from remembrancer.settings import load_settings
    from remembrancer.upkeep import backups

    settings = load_settings()
    if not (yes or dry_run):
        output.warn(_describe(backups.restore(settings, name, dry_run=True)))
        confirm("Restore it, for all users?", yes)
    restored = backups.restore(settings, name, dry_run=dry_run)
    output.report(json, restored, _describe(restored))


def _describe(restored: Restored) -> str:
    opening = (
        f"Restoring {restored.backup.name} would roll"
        if restored.dry_run
        else f"Restored {restored.backup.name}. It rolled"
    )
    lines = [f"{opening} back:" if restored.rolled_back else f"{opening} back no item that can be counted."]
    for table, difference in restored.rolled_back.items():
        counts = ", ".join(f"{number:,} {what}" for what, number in vars(difference).items() if number)
        lines.append(f"  {table}: {counts} since")
    if restored.still_forgotten:
        lines.append(f"Forgotten since, and staying so: {restored.still_forgotten:,}")
    if restored.kept:
        lines.append(f"The store as it was is kept at {restored.kept}")
    return "\n".join(lines + restored.notices)
