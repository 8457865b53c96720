"""Forgetting, erasing and restoring."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Id, Json, opened
from remembrancer.cli.everyday import PANEL
from remembrancer.errors import InvalidInput

if TYPE_CHECKING:
    from remembrancer.memory.lifecycle.erasing import Part
    from remembrancer.records.items import Memory

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def forget(
    item_id: Id,
    permanent: Annotated[bool, typer.Option("--permanent", help="Erase it from the disk, for good.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --permanent: only list what would be erased.")
    ] = False,
    json: Json = False,
) -> None:
    """Archive a memory, moment, word, message or page, or erase it."""
    from remembrancer.memory import lifecycle

    if dry_run and not permanent:
        raise InvalidInput("--dry-run lists what an erase would take, so it goes with --permanent.")
    if permanent:
        (_preview if dry_run else _erase)(item_id, json)
        return
    with opened() as ctx:
        done = lifecycle.forget(ctx, item_id)
    text = f"Forgot {done.item.id}. `remembrancer restore` undoes this.{_also_hid(done.hidden_messages)}"
    output.report(json, {"id": done.item.id, "status": done.item.status, "hidden_messages": done.hidden_messages}, text)


@commands.command(rich_help_panel=PANEL)
def restore(item_id: Id, json: Json = False) -> None:
    """Bring back something that was archived, trashed or replaced."""
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        done = lifecycle.restore_in_detail(ctx, item_id)
    item, replaced = done.item, done.replaced and done.replaced.id
    text = f"Restored {item.id}."
    text += "" if item.status == "active" else " It is history; restore it again to make it current."
    text += f" It replaces {replaced}, which is kept as history." if replaced else ""
    output.report(json, {"id": item.id, "status": item.status, "replaced": replaced}, text)


def _preview(item_id: str, json: bool) -> None:
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        plan = lifecycle.plan_erase(ctx, item_id)
    if json:
        output.print_json(
            {"id": plan.item.id, "parts": plan.parts, "kept_as_history": [each.id for each in plan.spared]}
        )
    else:
        output.say("Nothing was changed. Erasing it would take:")
        _show(plan.parts, plan.spared)


def _erase(item_id: str, json: bool) -> None:
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        done = lifecycle.erase(ctx, item_id)
    if json:
        outcome = {"id": done.item.id, "status": "erased", "hidden_messages": done.hidden_messages}
        output.print_json(outcome | {"parts": done.parts, "kept_as_history": [each.id for each in done.spared]})
        return
    output.say(f"Erased {done.item.id}.{_also_hid(done.hidden_messages)}")
    if done.hidden_memories:
        output.say(f"Also hid {output.count(done.hidden_memories, 'learned memory', 'learned memories')}.")
    if done.hidden_messages or done.hidden_memories:
        output.say("What is hidden stays on the disk until you run `remembrancer hidden erase --all`.")
    _show(done.parts, done.spared)


def _show(parts: list[Part], spared: list[Memory]) -> None:
    output.say()
    output.table(("What", "Text"), ((part.kind, f"{output.preview(part.text)}\n{part.id}") for part in parts))
    if spared:
        output.say(
            "\nNobody replaced these by name, so they stay as history. `remembrancer restore` makes one current."
        )
        output.table(("",), ((f"{output.preview(each.content)}\n{each.id}",) for each in spared))


def _also_hid(messages: int) -> str:
    return f"\nAlso hid {output.count(messages, 'logged message')}; see `remembrancer hidden`." if messages else ""
