"""Keeping the store in order, and undoing what was done in bulk."""

from dataclasses import asdict
from typing import Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import DryRun, Json, Limit, opened
from remembrancer.errors import RemembrancerError
from remembrancer.records.runs import Run

commands = typer.Typer()
PANEL = "Upkeep"


@commands.command(rich_help_panel=PANEL)
def consolidate(json: Json = False) -> None:
    """Find the entities in all memories, for the graph."""
    from remembrancer.memory.graph import entity_graph

    with opened() as ctx, output.progress_bar("Reading memories") as progress:
        done = entity_graph.consolidate(ctx, progress)
    entities = output.count(done.entities, "entity", "entities")
    memories = output.count(done.memories_with_entities, "memory", "memories")
    output.report(json, done, f"Found {entities} in {memories}, and {output.count(done.new_edges, 'new relation')}.")


@commands.command(rich_help_panel=PANEL)
def sweep(dry_run: DryRun = False, json: Json = False) -> None:
    """Archive stored and ingested memories that have gone unused."""
    from remembrancer.memory import fading

    with opened() as ctx:
        swept, zone = fading.sweep(ctx, dry_run=dry_run), ctx.zone()
    if json:
        output.print_json(swept)
        return
    output.memory_table(swept.memories[:50], zone, empty="Nothing has gone unused for long enough.")
    if swept.memories:
        memories = output.count(len(swept.memories), "memory", "memories")
        output.say(
            f"Would archive {memories}."
            if dry_run
            else f"Archived {memories}. To undo: remembrancer undo {swept.run_id}"
        )


def _describe(run: Run) -> str:
    state = "undone" if run.undone_at else "" if run.finished_at else "unfinished"
    told = {name: " + ".join(map(str, each)) if isinstance(each, list) else each for name, each in run.report.items()}
    facts = [f"{name.replace('_', ' ')}: {value}" for name, value in told.items() if value]
    return f"{', '.join(filter(None, [state, *facts])) or 'no changes'}\n{run.id}"


@commands.command(rich_help_panel=PANEL)
def runs(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show what this run changed.")] = None,
    limit: Limit = 20,
    json: Json = False,
) -> None:
    """List sweeps, imports and nightly passes, or show one."""
    from remembrancer.memory import runs as recorded

    with opened() as ctx:
        details = recorded.details(ctx, run_id) if run_id else None
        found, zone = [details.run] if details else recorded.latest(ctx, limit), ctx.zone()
    if json:
        output.print_json(details or found)
        return
    rows = ((output.minute(run.started_at, zone), run.kind, _describe(run)) for run in found)
    output.table(("Started", "Kind", "Result"), rows, empty="No runs yet.")
    if details:
        output.say()
        for table, counts in details.counts.items():
            output.say(f"{table}: {', '.join(f'{number:,} {action}' for action, number in counts.items())}")
        output.say()
        output.memory_table(details.memories, zone, empty="There are no memories to show.")


@commands.command(rich_help_panel=PANEL)
def undo(
    run_id: Annotated[str, typer.Argument(metavar="RUN")],
    erase: Annotated[bool, typer.Option("--erase", help="Also erase what it added from the backups.")] = False,
    json: Json = False,
) -> None:
    """Reverse a run. What was edited since is left alone."""
    from remembrancer.memory import runs as recorded

    with opened() as ctx, output.progress_bar("Undoing") as progress:
        done = recorded.undo(ctx, run_id, progress, erase=erase)
        in_backups = done.removed and not erase and ctx.store.engine.snapshots
    lines = [f"Undone: removed {done.removed:,} and restored {done.restored:,}."]
    lines += [f"These stay, because they were changed since: {', '.join(done.left)}"] if done.left else []
    lines += ["What it added is erased from the backups too."] if erase else []
    lines += (
        [f"Backups may still hold what it added. To erase that: remembrancer undo {run_id} --erase"]
        if in_backups
        else []
    )
    output.report(json, done, "\n".join(lines))


@commands.command(rich_help_panel=PANEL)
def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build every index again from the text.")] = False,
    json: Json = False,
) -> None:
    """Fetch the model if needed, mend the indexes, and embed everything."""
    from remembrancer.upkeep import health

    with opened() as ctx, output.progress_bar("Embedding") as progress:
        done = health.reindex(ctx, progress, rebuild=rebuild)
    rebuilt = "Rebuilt the indexes from the text. " if done.rebuilt else ""
    output.report(json, done, f"{rebuilt}Embedded {output.count(done.embedded, 'passage')}. Everything is indexed.")


@commands.command(rich_help_panel=PANEL)
def doctor(json: Json = False) -> None:
    """Check the store, the indexes and the model, and say how to fix what is wrong."""
    from remembrancer.upkeep.doctor import Finding, examine

    try:
        with opened(download=False) as ctx:
            findings = examine(ctx)
    except RemembrancerError as error:
        findings = [Finding("store", False, str(error))]
    healthy = all(finding.ok for finding in findings)
    lines = [f"{'ok' if each.ok else 'FAILED':<8}{each.check}: {each.detail}" for each in findings]
    output.report(json, {"ok": healthy, "checks": [asdict(finding) for finding in findings]}, "\n".join(lines))
    if not healthy:
        raise typer.Exit(1)
