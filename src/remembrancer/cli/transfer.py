"""Import and export."""

from pathlib import Path
from typing import Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Json, Namespace, Project, opened

commands = typer.Typer()
PANEL = "Bring and take"


@commands.command("import", rich_help_panel=PANEL)
def import_path(
    path: Annotated[Path, typer.Argument(help="A file or folder.")],
    project: Project = None,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Import notes from .md, .txt and .json files."""
    from remembrancer.transfer.ingest import Options, ingest

    with opened() as ctx, output.progress_bar("Importing") as progress:
        done = ingest(ctx, path, Options(namespace=namespace, project=project or ""), progress)
    output.report(
        json, done, f"Stored {done.stored:,} and skipped {done.skipped:,}. To undo: remembrancer undo {done.run_id}"
    )
    for error in done.errors:
        output.warn(error)
    if done.errors:
        raise typer.Exit(1)
