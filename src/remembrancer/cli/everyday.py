"""Saving, finding, listing and forgetting."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from remembrancer.cli import output
from remembrancer.cli.common import (
    AnyNamespace,
    Json,
    Limit,
    Namespace,
    Project,
    only,
    opened,
    read_text,
    read_time,
)
from remembrancer.errors import ModelError
from remembrancer.records.filters import Filter
from remembrancer.records.items import Status, Type

commands = typer.Typer()
PANEL = "Every day"

Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat the option for more.")]
OfType = Annotated[Type | None, typer.Option("--type", case_sensitive=False, help="The memory's type.")]
Importance = Annotated[float | None, typer.Option(help="From 0 to 1.")]
When = Annotated[str | None, typer.Option("--date", help="The ISO date or time that it is about.")]


@commands.command(rich_help_panel=PANEL)
def remember(
    text: Annotated[str, typer.Argument(help='What to remember, or "-" to read standard input.')],
    replaces: Annotated[str | None, typer.Option(metavar="ID", help="The memory that this updates.")] = None,
    type: OfType = None,
    tags: Tags = None,
    importance: Importance = None,
    date: When = None,
    project: Project = None,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Save a memory."""
    from remembrancer.embeddings import SAVE_PATIENCE_SECONDS
    from remembrancer.memory import saving
    from remembrancer.memory.drafts import Draft

    with opened(namespace, project, download=False) as ctx:
        draft = Draft(
            content=read_text(text),
            replaces=replaces,
            type=type,
            tags=tags or None,
            importance=importance,
            occurred_at=read_time(ctx, date),
            project=project,
            namespace=namespace,
            defaults={"source": "cli"},
        )
        saved = saving.save(ctx, draft)
        with suppress(ModelError):
            ctx.embeddings.model(SAVE_PATIENCE_SECONDS)
            saved = saving.with_similar(ctx, saved)
        if json:
            replaced = saved.replaced and saved.replaced.id
            output.print_json(
                {"id": saved.memory.id, "created": saved.created, "replaced": replaced, "similar": saved.similar}
            )
            return
        output.say(f"{'Saved' if saved.created else 'Already saved as'} {saved.memory.id}")
        if saved.replaced:
            output.say(f"It replaces {saved.replaced.id}, which is kept as history.")
        if saved.similar:
            output.say("\nSimilar memories. If one is now outdated, save again with --replaces and its id.")
            output.memory_table(saved.similar, ctx.zone())


@commands.command(rich_help_panel=PANEL)
def recall(
    query: Annotated[str, typer.Argument(help="A question in any language.")],
    limit: Limit = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each signal gave each hit.")] = False,
    as_of: Annotated[str | None, typer.Option(help="Only what held on this ISO date.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Also search replaced versions.")] = False,
    project: Project = None,
    namespace: AnyNamespace = None,
    json: Json = False,
) -> None:
    """Search memories, moments and logged messages."""
    from remembrancer.memory import projects
    from remembrancer.recall import search

    with opened(namespace, project) as ctx:
        wanted = Filter(
            namespaces=only(namespace),
            with_agents=True,
            statuses=("active", "superseded") if history else ("active",),
            projects=projects.spellings(ctx, project),
            as_of=read_time(ctx, as_of, until=True),
        )
        # A download would die with this process, so see it through.
        if not ctx.embeddings.is_downloaded:
            with suppress(ModelError):
                ctx.embeddings.model()
        found, zone = search.recall(ctx, query, wanted, limit, moments=True, excerpts=limit, past=True), ctx.zone()

    def as_json(hit: search.Hit[Any]) -> dict[str, Any]:
        item = hit.item
        facts = {"id": item.id, "kind": item.kind, "namespace": item.namespace, "status": item.status}
        dates = {"created_at": item.created_at, "about_at": item.about_at}
        return (
            facts
            | {"content": item.content, "score": hit.score}
            | dates
            | ({"outdated_by": hit.outdated_by} if hit.outdated_by else {})
            | ({"signals": hit.signals} if explain else {})
        )

    def as_row(hit: search.Hit[Any]) -> tuple[str, str, str]:
        item = hit.item
        speaker = f"{item.name or item.role}: " if item.kind == "message" else ""
        marks = [item.id, *(each for each in (item.status, item.namespace) if each not in ("active", "default"))]
        marks += [f"seems outdated by {hit.outdated_by}"] if hit.outdated_by else []
        signals = "\n" + "  ".join(f"{name} {value:+.2f}" for name, value in hit.signals.items()) if explain else ""
        text = f"{speaker}{output.preview(hit.passage)}\n{' · '.join(marks)}{signals}"
        return f"{hit.score:.2f}", output.day(item.about_at, zone), text

    if json:
        hits, excerpts = [as_json(hit) for hit in found.hits], [as_json(hit) for hit in found.excerpts]
        output.print_json({"hits": hits, "excerpts": excerpts, "notice": found.notice})
        return
    if found.hits or not found.excerpts:
        output.table(("Score", "Date", "Memory"), map(as_row, found.hits), empty="Nothing relevant.")
    if found.excerpts:
        output.say()
        output.table(("Score", "Date", "From conversations"), map(as_row, found.excerpts))
    if found.notice:
        output.warn(found.notice)


@commands.command("list", rich_help_panel=PANEL)
def list_memories(
    limit: Limit = 50,
    offset: Annotated[int, typer.Option(min=0, max=10**9, help="Skip this many.")] = 0,
    status: Annotated[Status, typer.Option(case_sensitive=False, help="Memories in this state.")] = "active",
    type: OfType = None,
    tags: Tags = None,
    project: Project = None,
    namespace: AnyNamespace = None,
    json: Json = False,
) -> None:
    """List memories, pinned and important ones first."""
    from remembrancer.memory import listing, projects

    with opened(namespace, project) as ctx:
        wanted = Filter(
            namespaces=only(namespace),
            with_agents=True,
            statuses=(status,),
            types=(type,) if type else (),
            tags=tuple(tags or ()),
            projects=projects.spellings(ctx, project),
        )
        page = listing.by_standing(ctx, wanted, limit, offset)
        if json:
            output.print_json(page.memories)
        else:
            output.memory_table(page.memories, ctx.zone())
    if page.has_more:
        output.warn(f"There are more. Go on with --offset {offset + limit}.")


@commands.command(rich_help_panel=PANEL)
def diary(
    when: Annotated[
        str | None, typer.Argument(help="2026-03-09, 2026-W11 or 2026-03.", show_default="the latest days")
    ] = None,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Read the diary."""
    from remembrancer.memory.diary import diary_reading as reading

    with opened(namespace) as ctx:
        entries = reading.named(ctx, when, namespace) if when else reading.latest_days(ctx, namespace)
    if json:
        output.print_json(entries)
        return
    written = [f"{entry.label}  {entry.title}\n\n{entry.summary}" for entry in entries]
    output.say(
        "\n\n\n".join(written) or "No diary entry. The nightly pass writes one for each day with messages or saves."
    )


@commands.command(rich_help_panel=PANEL)
def stats(json: Json = False) -> None:
    """Show what is stored, and where."""
    from remembrancer.upkeep import counts, health

    with opened() as ctx:
        totals, state = counts.totals(ctx), health.health(ctx)
        breakdown = counts.breakdown(ctx, Filter(with_agents=True))
    if json:
        output.print_json({"store": state, "totals": totals, "memories": breakdown})
        return

    def largest(counts: dict[str, int]) -> str:
        return ", ".join([f"{name} {number:,}" for name, number in counts.items() if name][:8]) or "none"

    rows = {
        "Store": state.location,
        "Model": state.embedding_model,
        "Memories": f"{totals.memories:,} ({totals.pinned:,} pinned)",
        "By state": largest(totals.by_status),
        "By type": largest(breakdown.by_type),
        "By project": largest(breakdown.by_project),
        "Moments": f"{totals.moments:,}",
        "Words": f"{totals.words:,}",
        "Pages": f"{totals.pages:,}",
        "Messages": f"{totals.messages:,}",
        "Entities": f"{totals.entities:,}",
        "Relations": f"{totals.relationships:,}",
        "Embedded": _progress(state.passages or 0, state.backlog or 0),
    }
    for name, value in rows.items():
        output.say(f"{name:<12}{value}")
    if state.problem:
        output.warn(state.problem)


def _progress(passages: int, waiting: int) -> str:
    done = f"{passages - waiting:,} of {output.count(passages, 'passage')}"
    if not waiting:
        return done
    return f"{done} ({100 * (passages - waiting) // passages}%). A server does the rest, or `remembrancer reindex`."
