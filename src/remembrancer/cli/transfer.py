"""Import and export."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import backups, output
from remembrancer.cli.common import DryRun, Json, Namespace, Project, opened
from remembrancer.errors import InvalidInput

if TYPE_CHECKING:
    from remembrancer.importing.report import Report

commands = typer.Typer()
PANEL = "Bring and take"
commands.add_typer(backups.commands, name="backups", rich_help_panel=PANEL)

_ERRORS_SHOWN = 20
_FILES_SHOWN = 10


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {number:,}" for name, number in counts.items()) or "nothing"


@commands.command("import", rich_help_panel=PANEL)
def import_path(
    path: Annotated[Path, typer.Argument(help="A file, folder or zip. Its format is told from its content.")],
    project: Project = None,
    namespace: Namespace = None,
    notes: Annotated[bool, typer.Option("--notes", help="Read a git repository's notes, not its commits.")] = False,
    each_line: Annotated[bool, typer.Option("--each-line", help="Make a memory of each line of a text file.")] = False,
    include_erased: Annotated[
        bool, typer.Option("--include-erased", help="Also bring back what was erased here earlier.")
    ] = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Import chats, notes, documents, lists, another memory server's export, commit messages or an archive."""
    from remembrancer.importing import importer
    from remembrancer.memory import runs

    options = importer.Options(
        namespace=namespace,
        project=project or "",
        dry_run=dry_run,
        notes=notes,
        each_line=each_line,
        include_erased=include_erased,
    )
    with opened() as ctx, output.progress_bar("Importing") as progress:
        report = importer.import_path(ctx, path, options, progress)
        runs.note_source(ctx, report.run_id, path.resolve().name, report.formats)
    output.report(json, report, _describe(report))
    for error in [] if json else report.errors[:_ERRORS_SHOWN]:
        output.warn(error)
    if report.refused:
        raise typer.Exit(1)


def _listed(heading: str, entries: list[str], total: int) -> list[str]:
    more = [f"and {total - _FILES_SHOWN:,} more, which --json lists"] if total > _FILES_SHOWN else []
    return [heading, *(f"  {entry}" for entry in entries[:_FILES_SHOWN] + more)]


def _describe(report: Report) -> str:
    lines = [f"Read: {', '.join(report.formats)}"]
    lines.append(f"{'Would store' if report.dry_run else 'Stored'} {_counted(report.stored)}")
    lines += [f"Skipped {count:,}: {reason}" for reason, count in report.skipped.items() if reason not in report.unread]
    for reason, paths in report.unread.items():
        lines += _listed(f"Not read ({len(paths):,}): {reason}", paths, len(paths))
    if report.outdated:
        heading = "Would become history" if report.dry_run else "Became history"
        lines += _listed(f"{heading} ({report.outdated:,}):", report.outdated_texts, report.outdated)
    if report.refused:
        lines.append(f"Refused {report.refused:,}{'; --json lists more of them' * (report.refused > _ERRORS_SHOWN)}")
    lines += report.notices[:_ERRORS_SHOWN]
    if report.stored and not report.dry_run:
        lines.append("Recall by keywords works now. A running server embeds the rest, or run: remembrancer reindex")
        if report.stored["messages"]:
            lines.append("To learn from the chats and write their diary now: remembrancer nightly")
        lines.append(f"To undo: remembrancer undo {report.run_id}")
    return "\n".join(lines)


@commands.command(rich_help_panel=PANEL)
def export(
    path: Annotated[Path, typer.Argument(help="The file to write, or with --markdown a new folder or .zip.")],
    markdown: Annotated[bool, typer.Option("--markdown", help="Write notes that open as an Obsidian vault.")] = False,
    user: Annotated[str | None, typer.Option(help="Whose memory.", show_default="local")] = None,
    all_users: Annotated[bool, typer.Option("--all-users", help="Every user's, to move a whole store.")] = False,
    json: Json = False,
) -> None:
    """Write everything to one archive, which `import` restores."""
    from remembrancer.exporting import archive, vault
    from remembrancer.records.caller import Caller

    if all_users and (markdown or user):
        raise InvalidInput("--all-users writes one archive of everyone, so it takes neither --markdown nor --user.")
    path = path.expanduser().resolve()
    with opened() as ctx, output.progress_bar("Exporting") as progress:
        users = ctx.store.engine.users()
        if user and user not in users:
            raise InvalidInput(f"The store has no user named {user!r}. Its users are: {', '.join(users) or 'none'}.")
        ctx = ctx.acting_as(Caller(user)) if user else ctx
        if markdown:
            counts = vault.export(ctx, path, progress)
        else:
            counts = archive.export(ctx, path, all_users=all_users, progress=progress)
    output.report(json, {"path": path, "counts": counts}, f"Wrote {path}\n{_counted(counts)}")
    if not (all_users or user or markdown) and set(users) - {ctx.caller.user}:
        output.warn("The store has other users too. Add --all-users to take everyone's memory.")
