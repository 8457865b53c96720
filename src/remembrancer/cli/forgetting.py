"""Forgetting, erasing and restoring."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Id, Json, Namespace, confirm, opened
from remembrancer.cli.everyday import PANEL
from remembrancer.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from collections.abc import Sequence

    from remembrancer.context import Context
    from remembrancer.memory.forgetting.searching import Mention
    from remembrancer.memory.lifecycle import Erased, Forgotten
    from remembrancer.memory.lifecycle.erasing import Part
    from remembrancer.memory.lifecycle.subjects import SubjectForgotten
    from remembrancer.records.items import Memory

commands = typer.Typer()
_HIDDEN_STAYS = "What is hidden stays on the disk until you run `remembrancer hidden erase --all`."
_NOTHING_FOUND = "Nothing about that was found."


@commands.command(rich_help_panel=PANEL)
def forget(
    item_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    about: Annotated[
        str | None, typer.Option(metavar="TEXT", help="In place of an id: a subject, such as a person or an illness.")
    ] = None,
    namespace: Namespace = None,
    permanent: Annotated[bool, typer.Option("--permanent", help="Erase it from the disk, for good.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --about or --permanent: only list what would go.")
    ] = False,
    json: Json = False,
) -> None:
    """Archive a memory, moment, word, message or page, or all about a subject. Or erase it."""
    if (item_id is None) == (about is None):
        raise InvalidInput("Give either an id or --about TEXT.")
    if item_id is None:
        with opened(namespace) as ctx:
            if permanent:
                _erase_subject(ctx, str(about), namespace, json, dry_run)
            else:
                (_list_subject if dry_run else _forget_subject)(ctx, str(about), namespace, json)
    elif dry_run and not permanent:
        raise InvalidInput("--dry-run lists what would go, so it goes with --about or --permanent.")
    else:
        try:
            (_preview if dry_run else _erase if permanent else _forget)(item_id, namespace, json)
        except NotFound as error:
            raise NotFound(f"{error} To forget a subject, use --about TEXT.") from None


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


def _forget(item_id: str, namespace: str | None, json: bool) -> None:
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        done = lifecycle.forget(ctx, item_id, namespace=namespace)
    if json:
        output.print_json({"id": done.item.id, "status": done.item.status, **_left(done)})
        return
    output.say(f"Forgot {done.item.id}. `remembrancer restore` undoes this.{_also_hid(done.hidden_messages)}")
    _show_what_is_left(done)


def _list_subject(ctx: Context, about: str, namespace: str | None, json: bool) -> None:
    from remembrancer.memory.lifecycle import subjects

    found = subjects.find(ctx, about, namespace)
    if json:
        output.print_json({"about": _plain(found.about), "perhaps": _plain(found.perhaps), "notice": found.notice})
        return
    output.say("Nothing was changed. Forgetting it would take:\n" if found.about else _NOTHING_FOUND)
    _show_mentions(found.about)
    if found.perhaps:
        output.say("\nThese are close, and would stay:\n")
        _show_mentions(found.perhaps)
    if found.notice:
        output.warn(found.notice)


def _forget_subject(ctx: Context, about: str, namespace: str | None, json: bool) -> None:
    from remembrancer.memory.lifecycle import subjects

    done = subjects.forget(ctx, about, namespace)
    if json:
        output.print_json({"run_id": done.run_id, "archived": [each.id for each in done.archived], **_left(done)})
        return
    archived, hidden = output.count(len(done.archived), "item"), output.count(done.hidden_messages, "logged message")
    told = f"Archived {archived}, and hid {hidden}.\nTo undo: remembrancer undo {done.run_id}"
    output.say(told if done.run_id else _NOTHING_FOUND)
    _show_what_is_left(done)


def _erase_subject(ctx: Context, about: str, namespace: str | None, json: bool, dry_run: bool) -> None:
    from remembrancer.memory import lifecycle
    from remembrancer.memory.lifecycle import subjects

    if json and not dry_run:
        raise InvalidInput("Erasing a subject shows a list and then asks, so --json needs --dry-run.")
    found = subjects.find(ctx, about, namespace, forgotten_too=True)
    ids = [each.item.id for each in found.about]
    parts = subjects.plan_erase(ctx, ids)
    if json or not parts:
        output.report(json, {"parts": parts, "notice": found.notice}, _NOTHING_FOUND)
        return
    output.say("Nothing was changed. Erasing it would take:" if dry_run else "Erasing it takes:")
    _show(parts, [])
    if found.notice:
        output.warn(found.notice)
    if not dry_run:
        confirm("\nErase all of this? It cannot be undone.", yes=False)
        output.say(f"Erased {output.count(subjects.erase_listed(ctx, ids), 'item')}.")
        if lifecycle.count_hidden(ctx, namespace):
            output.say(_HIDDEN_STAYS)


def _preview(item_id: str, namespace: str | None, json: bool) -> None:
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


def _erase(item_id: str, namespace: str | None, json: bool) -> None:
    from remembrancer.memory import lifecycle

    with opened() as ctx:
        # The answer is shown first, since the backups take far longer.
        ctx.store.clear_backups_soon = lambda: None
        _show_erased(lifecycle.erase(ctx, item_id, namespace=namespace), json)
        ctx.store.engine.scrub()


def _show_erased(done: Erased, json: bool) -> None:
    if json:
        outcome = {"id": done.item.id, "status": "erased", **_left(done)}
        output.print_json(outcome | {"parts": done.parts, "kept_as_history": [each.id for each in done.spared]})
        return
    output.say(f"Erased {done.item.id}.{_also_hid(done.hidden_messages)}")
    if done.hidden_memories:
        output.say(f"Also hid {output.count(done.hidden_memories, 'learned memory', 'learned memories')}.")
    if done.hidden_messages or done.hidden_memories:
        output.say(_HIDDEN_STAYS)
    _show(done.parts, done.spared)
    _show_what_is_left(done)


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


def _left(done: Forgotten | SubjectForgotten) -> dict[str, object]:
    mentions = _plain(done.still_mentioned)
    return {"hidden_messages": done.hidden_messages, "still_mentioned": mentions, "notice": done.notice}


def _show_what_is_left(done: Forgotten | SubjectForgotten) -> None:
    if done.still_mentioned:
        output.say("\nStill mentioned. These seem to touch the same matter, and stay until you forget them too:\n")
        _show_mentions(done.still_mentioned)
    if done.notice:
        output.say(done.notice)


def _plain(mentions: Sequence[Mention]) -> list[dict[str, str]]:
    return [{"id": each.item.id, "kind": each.kind, "text": output.preview(each.text)} for each in mentions]


def _show_mentions(mentions: Sequence[Mention]) -> None:
    if mentions:
        output.table(("What", "Text"), ((each["kind"], f"{each['text']}\n{each['id']}") for each in _plain(mentions)))
