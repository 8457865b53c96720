"""The nightly pass, deciding on its proposals, and the messages that forgetting has hidden."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import AnyNamespace, DryRun, Id, Json, Limit, Yes, confirm, opened
from remembrancer.errors import InvalidInput, StorageError

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from remembrancer.memory.review import Review
    from remembrancer.nightly.outcome import Night
    from remembrancer.records.items import Item

PANEL = "Upkeep"
commands = typer.Typer()
review = typer.Typer(invoke_without_command=True)
hidden = typer.Typer(invoke_without_command=True)
commands.add_typer(review, name="review", rich_help_panel=PANEL)
commands.add_typer(hidden, name="hidden", rich_help_panel=PANEL)

Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
_COUNTS = {
    "messages_read": ("Read", "Would read", "message", None),
    "diary_entries": ("Wrote", "Would write", "diary entry", "diary entries"),
    "learned": ("Learned", "Would learn", "memory", "memories"),
    "proposed": ("Made", "Would make", "proposal", None),
    "expired": ("Archived", "Would archive", "unused memory", "unused memories"),
    "erased_from_trash": ("Erased", "Would erase", "item from the trash", "items from the trash"),
    "messages_removed": ("Removed", "Would remove", "old message", None),
    "chat_calls": ("Made", "", "call to the chat model", "calls to the chat model"),
}


@commands.command(rich_help_panel=PANEL)
def nightly(dry_run: DryRun = False, json: Json = False) -> None:
    """Write the diary, learn from conversations and tidy up, now."""
    from remembrancer.nightly import night
    from remembrancer.upkeep import backups

    with opened() as ctx, output.progress_bar("Reading messages") as progress:
        try:
            if not dry_run:
                backups.daily(ctx)
        except StorageError as error:
            output.warn(f"No backup was made. {error}")
        done, zone = night.run(ctx, dry_run=dry_run, progress=progress), ctx.zone()
        others = [user for user in ctx.every_user() if user.caller.user != ctx.caller.user]
        # Of other users, only counts are shown.
        reports = {user.caller.user: night.run(user, dry_run=dry_run, progress=progress).report() for user in others}
    reports = {user: report for user, report in reports.items() if any(report.values())}
    if json:
        changes = {"diary": done.entries, "learned": done.learned, "proposed": done.proposed, "expired": done.expired}
        summary = {"run_id": done.run_id, "dry_run": dry_run, **done.report()}
        output.print_json(summary | {"changes": changes, "other_users": reports})
        return
    if dry_run:
        _show_changes(done, zone)
    lines = [
        f"{would if dry_run else did} {output.count(done.counts[name], one, many)}."
        for name, (did, would, one, many) in _COUNTS.items()
        if done.counts[name]
    ]
    lines += done.notes
    lines += ["To decide on the proposals: remembrancer review"] * bool(done.run_id and done.proposed)
    lines += [f"To undo: remembrancer undo {done.run_id}"] * bool(done.run_id)
    if reports:
        lines.append(f"{'Would run' if dry_run else 'Ran'} for {output.count(len(reports), 'other user')}.")
    output.say("\n".join(lines) or "Nothing to do.")


def _show_changes(done: Night, zone: ZoneInfo) -> None:
    for entry in done.entries:
        output.say(f"{entry.label}  {entry.title}\n\n{entry.summary}\n")
    for heading, memories in (("To learn", done.learned), ("To archive", done.expired)):
        if memories:
            output.table(
                ("Date", heading), ((output.day(m.about_at, zone), output.preview(m.content)) for m in memories)
            )
            output.say()
    _show_proposals(done.proposed, zone)


def _show_proposals(found: list[Review], zone: ZoneInfo) -> None:
    for each in found:
        output.say(f"{each.proposal.id}  {each.reason}")
        for action, memory in (("keep  ", each.keep), ("retire", each.retire)):
            output.say(f"  {action}  {output.day(memory.about_at, zone)}  {output.preview(memory.content, 600)}")
        output.say()


@review.callback()
def _review(called: typer.Context, namespace: AnyNamespace = None, limit: Limit = 50, json: Json = False) -> None:
    """List likely repeats, outdated facts and stored passwords, and decide on them."""
    if called.invoked_subcommand is None:
        list_proposals(namespace, limit, json)


@review.command("list")
def list_proposals(namespace: AnyNamespace = None, limit: Limit = 50, json: Json = False) -> None:
    """List the proposals that wait for a decision."""
    from remembrancer.memory import review as reviewing
    from remembrancer.memory.forgetting import credentials

    with opened(namespace) as ctx:
        found, zone = reviewing.proposals(ctx, "pending", namespace, limit), ctx.zone()
        waiting, exposed = reviewing.count_pending(ctx, namespace), credentials.for_review(ctx, namespace)
    if json:
        proposals = [{"id": each.proposal.id, "kind": each.proposal.kind, **vars(each)} for each in found]
        output.print_json(proposals + [{"id": e.id, "kind": "credential", "text": _masked(e)} for e in exposed[:limit]])
        return
    if exposed:
        output.table(("Seems to hold a password or key",), ((f"{_masked(e)}\n{e.id}",) for e in exposed[:limit]))
        output.say(
            f"\n{output.count(len(exposed), 'item')}. Erase each with `remembrancer forget ID --permanent`, "
            "or keep it with `remembrancer review keep ID`.\n"
        )
    _show_proposals(found, zone)
    advice = f"{output.count(waiting, 'proposal')}. Decide with `remembrancer review approve ID` or `reject ID`."
    if waiting or not exposed:
        output.say(advice if waiting else "Nothing to review.")


def _masked(item: Item) -> str:
    from remembrancer.text.secrets import mask_secrets

    return output.preview(mask_secrets(item.text))


@review.command()
def keep(item_id: Id, json: Json = False) -> None:
    """Keep an item that seems to hold a password or key, and take it off the list."""
    from remembrancer.memory.forgetting import credentials

    with opened() as ctx:
        credentials.dismiss(ctx, item_id)
    output.report(json, {"id": item_id}, "Kept. It is still never offered unasked.")


@review.command()
def approve(proposal_id: Id, json: Json = False) -> None:
    """Keep the one memory, and make the other its history."""
    from remembrancer.memory import review as reviewing

    with opened() as ctx:
        done = reviewing.approve(ctx, proposal_id)
    output.report(json, done, f"Kept {done.memory.id}. To undo: remembrancer undo {done.run_id}")


@review.command()
def reject(proposal_id: Id, json: Json = False) -> None:
    """Keep both memories. The proposal does not come back."""
    from remembrancer.memory import review as reviewing

    with opened() as ctx:
        done = reviewing.reject(ctx, proposal_id)
    output.report(json, done, "Rejected. Both memories stay.")


@review.command()
def merge(
    ids: Ids,
    text: Annotated[str | None, typer.Option(help="Put a new memory with this text in place of all.")] = None,
    json: Json = False,
) -> None:
    """Keep the first memory, and make the others its history."""
    from remembrancer.memory import review as reviewing

    with opened() as ctx:
        done = reviewing.merge(ctx, ids, text)
    output.report(json, done, f"Merged. To split them again: remembrancer review split {done.memory.id}")


@review.command()
def split(memory_id: Id, json: Json = False) -> None:
    """Bring back the memories that were merged into this one."""
    from remembrancer.memory import review as reviewing

    with opened() as ctx:
        parts = reviewing.split(ctx, memory_id)
    output.report(json, parts, f"Current again: {', '.join(part.id for part in parts)}")


@hidden.callback()
def _hidden(called: typer.Context, namespace: AnyNamespace = None, limit: Limit = 50, json: Json = False) -> None:
    """List or erase the messages that are hidden: they repeat something forgotten, or you asked for it."""
    if called.invoked_subcommand is None:
        list_hidden(namespace, limit, json)


@hidden.command("list")
def list_hidden(namespace: AnyNamespace = None, limit: Limit = 50, json: Json = False) -> None:
    """List the hidden messages."""
    from remembrancer.memory import lifecycle

    with opened(namespace) as ctx:
        found, zone = lifecycle.hidden_messages(ctx, namespace, limit), ctx.zone()
        total = lifecycle.count_hidden(ctx, namespace)
    if json:
        output.print_json(found)
        return
    rows = ((output.day(m.created_at, zone), m.name or m.role, f"{output.preview(m.content)}\n{m.id}") for m in found)
    output.table(("Date", "From", "Message"), rows, empty="No message is hidden.")
    if found:
        output.say(
            f"\n{total:,} hidden. `remembrancer restore ID` shows one again; `remembrancer hidden erase` erases."
        )


@hidden.command()
def erase(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase every hidden message.")] = False,
    namespace: AnyNamespace = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase hidden messages for good, with the hidden memories that were learned from them."""
    from remembrancer.memory import lifecycle

    if bool(ids) == everything:
        raise InvalidInput("Give either the ids of hidden messages or --all.")
    with opened(namespace) as ctx:
        if total := len(set(ids)) if ids else lifecycle.count_hidden(ctx, namespace):
            confirm(f"Erase {output.count(total, 'hidden message')}? This cannot be undone.", yes)
        erased = lifecycle.erase_hidden(ctx, ids or None, namespace)
    output.report(json, {"erased": erased}, f"Erased {output.count(erased, 'message')}.")
