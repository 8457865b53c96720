"""Correcting and arranging memories."""

from typing import Annotated

import typer

from remembrancer.cli import forgetting, output
from remembrancer.cli.common import (
    AnyNamespace,
    Id,
    Json,
    Limit,
    Project,
    Yes,
    confirm,
    only,
    opened,
    read_text,
    read_time,
)
from remembrancer.cli.everyday import Importance, OfType, Tags, When
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory

commands = typer.Typer()
commands.add_typer(forgetting.commands)
PANEL = "Correct and arrange"


@commands.command(rich_help_panel=PANEL)
def edit(
    memory_id: Id,
    text: Annotated[str | None, typer.Argument(help='The new text, or "-" to read standard input.')] = None,
    type: OfType = None,
    tags: Tags = None,
    importance: Importance = None,
    date: When = None,
    project: Project = None,
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", help="Move it to this namespace.")] = None,
    json: Json = False,
) -> None:
    """Change a memory in place. Its earlier revision is kept."""
    from remembrancer.memory import editing
    from remembrancer.memory.drafts import Details

    with opened(namespace, project) as ctx:
        details = Details(
            content=None if text is None else read_text(text),
            type=type,
            tags=tags or None,
            importance=importance,
            occurred_at=read_time(ctx, date),
            project=project,
            namespace=namespace,
        )
        memory = editing.edit(ctx, memory_id, details)
    output.report(json, memory, f"Changed {memory.id}.")


@commands.command(rich_help_panel=PANEL)
def history(memory_id: Id, json: Json = False) -> None:
    """Show a memory, moment, word or page whole, with its edits and the versions before and after it."""
    from remembrancer.memory import editing

    with opened() as ctx:
        (item, texts), zone = editing.earlier_texts(ctx, memory_id), ctx.zone()
        found = editing.history(ctx, item.id) if isinstance(item, Memory) else None
    if json:
        output.print_json(found or {"item": item, "revisions": texts})
        return
    output.say(f"{item.text}\n")
    if found is None:
        for each in reversed(texts):
            details = "".join(f"\n{name}: {', '.join(values)}" for name, values in each.details.items() if values)
            output.say(f"Until {output.minute(each.replaced_at, zone)} it read:\n{each.content}{details}\n")
        return
    output.memory_table(found.versions, zone)
    if found.revisions:
        output.say()
        rows = ((output.minute(each.replaced_at, zone), output.preview(each.content)) for each in found.revisions)
        output.table(("Until", "It read"), rows)


@commands.command(rich_help_panel=PANEL)
def pin(
    memory_id: Id,
    priority: Annotated[int, typer.Option(min=0, help="Lower numbers come first.")] = 1,
    label: Annotated[str, typer.Option(help="Why it is pinned.")] = "",
    json: Json = False,
) -> None:
    """Pin a memory, so that assistants always see it and it never fades."""
    from remembrancer.memory import editing

    with opened() as ctx:
        memory = editing.pin(ctx, memory_id, priority, label)
    output.report(json, memory, f"Pinned {memory.id}.")


@commands.command(rich_help_panel=PANEL)
def unpin(memory_id: Id, json: Json = False) -> None:
    """Remove a pin."""
    from remembrancer.memory import editing

    with opened() as ctx:
        was_pinned = editing.unpin(ctx, memory_id)
    output.report(
        json, {"id": memory_id, "was_pinned": was_pinned}, "Unpinned." if was_pinned else "It was not pinned."
    )


@commands.command(rich_help_panel=PANEL)
def unkeep(moment_id: Id, json: Json = False) -> None:
    """Stop keeping a moment, without forgetting the line that it came from."""
    from remembrancer.memory import moments

    with opened() as ctx:
        moment = moments.unkeep(ctx, moment_id)
    output.report(json, {"id": moment.id, "status": moment.status}, f"{moment.id} is no longer kept. It is archived.")


@commands.command(rich_help_panel=PANEL)
def trash(
    memory_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Move this memory to the trash.")] = None,
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """List the trash, or move a memory there. It is erased after 30 days."""
    from remembrancer.memory import lifecycle, listing, notebook

    with opened() as ctx:
        if memory_id is not None:
            item = lifecycle.forget(ctx, memory_id, "trashed", types=[Memory]).item
            output.report(json, {"id": item.id, "status": item.status}, f"Moved {item.id} to the trash.")
            return
        found = listing.by_standing(ctx, Filter(with_agents=True, statuses=("trashed",)), limit).memories
        names = listing.namespace_names(ctx)
        pages = [page for name in names for page in notebook.pages(ctx, name, ["trashed"])]
        if json:
            output.print_json([*found, *pages])
            return
        if found or not pages:
            output.memory_table(found, ctx.zone(), empty="The trash is empty.")
        if pages:
            output.table(("Notebook page",), ((f"{output.preview(page.text)}\n{page.id}",) for page in pages))


@commands.command(rich_help_panel=PANEL)
def namespaces(json: Json = False) -> None:
    """List the namespaces that hold memories."""
    from remembrancer.memory import listing

    with opened() as ctx:
        found, zone = listing.namespaces(ctx, with_agents=True), ctx.zone()
    if json:
        output.print_json(found)
    else:
        rows = ((each.name, f"{each.count:,}", output.day(each.created_at, zone)) for each in found)
        output.table(("Namespace", "Memories", "Since"), rows, empty="No namespaces yet.")


@commands.command(rich_help_panel=PANEL)
def erase_namespace(name: str, yes: Yes = False, json: Json = False) -> None:
    """Erase everything in one namespace, for good."""
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        contents = lifecycle.namespace_contents(ctx, name)
        listed = ", ".join(f"{table}: {number:,}" for table, number in contents.items()) or "only in the backups"
        confirm(f"Erase everything in {name!r} ({listed})? This cannot be undone.", yes)
        erased = lifecycle.erase_namespace(ctx, name)
    output.report(json, erased, f"Erased the namespace {name!r}.")


@commands.command(rich_help_panel=PANEL)
def entity(name: str, limit: Limit = 50, namespace: AnyNamespace = None, json: Json = False) -> None:
    """Show the memories that name a person or thing, and its neighbours in the graph."""
    from remembrancer.memory.graph import entity_graph, entity_map

    with opened(namespace) as ctx:
        wanted = Filter(namespaces=only(namespace), with_agents=True)
        edges = entity_graph.neighbours(ctx, name, wanted, limit)
        memories, zone = entity_map.memories_naming(ctx, wanted, name, limit), ctx.zone()
    if json:
        output.print_json(edges)
    else:
        output.memory_table(sorted(memories, key=lambda each: each.about_at, reverse=True), zone)
        output.say()
        rows = ((edge.subject, edge.predicate, edge.object, edge.memories) for edge in edges)
        output.table(("From", "Relation", "To", "Memories"), rows, empty="It has no neighbours yet.")
