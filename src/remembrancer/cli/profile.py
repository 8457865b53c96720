"""What the memory makes of you: the profile, the agenda and the people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Json, Namespace, opened

if TYPE_CHECKING:
    from remembrancer.memory.profile.agenda import Appointment
    from remembrancer.memory.profile.briefing import Acquaintance
    from remembrancer.memory.profile.facts import Fact

commands = typer.Typer()
PANEL = "Your profile"

_HEADINGS = {
    "identity": "Who you are",
    "people": "Family and friends",
    "media": "Books, films and music",
    "assistant": "How assistants should treat you",
    "tech": "Technology",
    "unsorted": "Not yet sorted, since the model has not read them",
}
_THROUGH = {"mcp": "saved by an assistant", "cli": "saved by you", "admin page": "saved by you"}

Alias = Annotated[str, typer.Argument(help='A short name or a role, such as "Priya" or "my sister".')]
Name = Annotated[str, typer.Argument(help="The person's name, as `remembrancer people` shows it.")]


@commands.command(rich_help_panel=PANEL)
def profile(
    days: Annotated[int, typer.Option(min=0, max=365, help="How far the agenda looks ahead.")] = 14,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Show what is known of you by topic, what is coming, and the people in your life."""
    from remembrancer.memory.profile import briefing

    with opened(namespace) as ctx:
        found = briefing.profile(ctx, namespace, days)
    if json:
        output.print_json(found)
        return
    if not (found.topics or found.upcoming or found.people):
        output.say('Nothing is known of you yet. Try: remembrancer remember "I live in Porto."')
        output.say("If you have imported chats, `remembrancer nightly` learns from them.")
        return
    for topic, facts in found.topics.items():
        _section(_HEADINGS.get(topic, topic.capitalize()), [_line(each) for each in facts])
    coming = [_line(each.fact, f"{_when(each)}: ") for each in found.upcoming]
    _section("Coming up", coming or [f"  Nothing in the next {output.count(days, 'day')}."])
    _section("People and animals", list(map(_introduction, found.people)))


@commands.command(rich_help_panel=PANEL)
def people(namespace: Namespace = None, json: Json = False) -> None:
    """List the people in your memories, with the names and roles that are taken to mean each."""
    from remembrancer.memory.profile import briefing

    with opened(namespace) as ctx:
        found = briefing.acquaintances(ctx, namespace)
    if json:
        output.print_json(found)
        return
    rows = (
        (each.name, ", ".join([*each.links, *(f"not {alias}" for alias in each.unlinked)]), len(each.memory_ids))
        for each in (acquaintance.person for acquaintance in found)
    )
    output.table(("Name", "Linked to", "Memories"), rows, empty="No memory names a person yet.")


@commands.command(rich_help_panel=PANEL)
def unlink(alias: Alias, name: Name, namespace: Namespace = None, json: Json = False) -> None:
    """Say that a short name or a role does not mean this person. No memory is changed."""
    _set_link(alias, name, namespace, json, linked=False)


@commands.command(rich_help_panel=PANEL)
def relink(alias: Alias, name: Name, namespace: Namespace = None, json: Json = False) -> None:
    """Take back an `unlink`."""
    _set_link(alias, name, namespace, json, linked=True)


def _set_link(alias: str, name: str, namespace: str | None, as_json: bool, *, linked: bool) -> None:
    from remembrancer.memory.graph.people import set_link

    with opened(namespace) as ctx:
        set_link(ctx, alias, name, namespace, linked=linked)
    text = f"{alias!r} {'may again mean' if linked else 'no longer means'} {name}."
    output.report(as_json, {"alias": alias, "name": name, "linked": linked}, text)


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        output.say("\n".join([heading, *lines, ""]))


def _line(fact: Fact, opening: str = "") -> str:
    source = fact.source
    through = _THROUGH.get(
        source.through or "", f"from {output.preview(source.through, 60)}" if source.through else "saved"
    )
    how = f"learned from a conversation of {fact.date}" if source.learned else f"{through} on {source.recorded_on}"
    return f"  {opening}{output.preview(fact.content)}\n      {how} · {fact.id}"


def _when(each: Appointment) -> str:
    return (
        f"{each.date:%a} {each.date}"
        + (f" to {each.until}" if each.until else "")
        + (", yearly" if each.yearly else "")
    )


def _introduction(each: Acquaintance) -> str:
    about = ", ".join([*each.person.roles, output.count(len(each.person.memory_ids), "memory", "memories")])
    return _line(each.fact, f"{each.person.name} ({about}): ")
