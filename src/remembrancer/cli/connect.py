"""Setting up a client with one command."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from remembrancer.cli import output
from remembrancer.cli.common import Json, opened
from remembrancer.cli.servers import PANEL, Tools
from remembrancer.errors import InvalidInput, SettingsError
from remembrancer.hooks import command as hook_command

if TYPE_CHECKING:
    from remembrancer.coding.remote import Remote
    from remembrancer.connect.catalogue import Client
    from remembrancer.connect.entries import ClientSetting
    from remembrancer.connect.launch import Launch

commands = typer.Typer()

_NAMES = "claude-code, claude-desktop, cursor, vscode, codex or gemini"
_KEY_VARIABLE = "REMEMBRANCER_KEY"


@commands.command(rich_help_panel=PANEL)
def connect(
    client: Annotated[str | None, typer.Argument(help=f"{_NAMES}. Leave it out to list those found.")] = None,
    show: Annotated[bool, typer.Option("--print", help="Only show what would be added.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take Remembrancer out again.")] = False,
    tools: Tools = "companion",
    namespace: Annotated[str | None, typer.Option(help="The namespace that this client uses.")] = None,
    with_hook: Annotated[bool, typer.Option("--hook/--no-hook", help="The hooks too, if the client has them.")] = True,
    url: Annotated[
        str | None,
        typer.Option(help="Use a `remembrancer serve` elsewhere. Its key is asked for, or read from REMEMBRANCER_KEY."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Enter Remembrancer in an assistant's settings."""
    from remembrancer.coding.remote import Remote, forget_keys
    from remembrancer.connect import remotes
    from remembrancer.connect.hook_entries import entries_of
    from remembrancer.connect.launch import Launch
    from remembrancer.records.caller import Caller
    from remembrancer.settings import load_settings

    settings = load_settings()
    launch = Launch(settings.home, settings.cache, tools, namespace and Caller().shared_namespace(namespace))
    if client is None:
        if show or remove or url is not None:
            raise InvalidInput(f"Name the client: {_NAMES}.")
        _list_clients(launch, as_json)
        return
    chosen = _named(client)
    remote = None if url is None or remove else Remote(settings.home, chosen.name, remotes.address(url))
    launch = replace(launch, client=chosen.name, url=remote.url if remote else None)
    entries = entries_of(chosen, launch, with_hook=with_hook)
    if show:
        snippets = {str(entry.path): entry.snippet for entry in entries}
        lead = "Would take out of" if remove else "Would add to"
        output.report(as_json, snippets, "\n\n".join(f"{lead} {path}:\n\n{text}" for path, text in snippets.items()))
        return
    if not remove:
        # A file that cannot be edited should say so before a question or a long download.
        for entry in entries:
            entry.change()
        if remote:
            _prepare_remote(remote, launch.namespace, with_hook and chosen.hooks_file is not None)
        else:
            _prepare(launch)
        launch.check()
    _edit(chosen, entries, remove, as_json, chosen.hooks_advice if with_hook and not remove else "")
    # Hooks that were left as they are may still need their key.
    if with_hook or chosen.hooks_file is None:
        for folder in forget_keys(settings.home, chosen.name, keep=remote):
            output.warn(f"Lines that never reached the earlier server are in {folder}. Connect to it to send them.")


@commands.command("hook", rich_help_panel=PANEL, help=hook_command.SUMMARY)
def listed_hook() -> None:
    # `main` runs the hook itself. This puts it in the list of commands.
    hook_command.run([])


def _named(name: str) -> Client:
    from remembrancer.connect.catalogue import known_clients

    def letters(text: str) -> str:
        return re.sub(r"[\W_]|cli$", "", text.lower())

    for client in known_clients():
        if letters(name) == letters(client.name):
            return client
    raise InvalidInput(f"There is no client named {name!r}. Use {_NAMES}.")


def _list_clients(launch: Launch, as_json: bool) -> None:
    from remembrancer.connect.catalogue import known_clients
    from remembrancer.connect.entries import ServerEntry

    found = [
        {"client": client.name, "connected": ServerEntry(client, launch).is_present, "file": client.file}
        for client in known_clients()
        if client.is_installed
    ]
    if as_json:
        output.print_json(found)
        return
    rows = ((each["client"], "yes" if each["connected"] else "no", each["file"]) for each in found)
    output.table(("Client", "Connected", "Settings"), rows, empty="Found no client's settings.")
    output.say(f"\nRun `remembrancer connect CLIENT` with {_NAMES}.")


def _prepare_remote(remote: Remote, namespace: str | None, with_hook: bool) -> None:
    from remembrancer.connect import remotes

    remotes.refuse_open_internet(remote.url)
    key = os.environ.get(_KEY_VARIABLE, "").strip()
    if not key:
        key = typer.prompt(f"Key for {remote.url}", hide_input=True, err=True).strip()
    remotes.check_key(remote, key, namespace, with_hook=with_hook)
    remote.keep_key(key)


def _prepare(launch: Launch) -> None:
    in_shell = {name.upper() for name, value in os.environ.items() if value} - {*launch.environment, _KEY_VARIABLE}
    unseen = sorted(name for name in in_shell if name.startswith("REMEMBRANCER_"))
    config = launch.home / "config.toml"
    if "REMEMBRANCER_DATABASE_URL" in unseen:
        raise SettingsError(
            "A client would not see REMEMBRANCER_DATABASE_URL, and would save to another store. "
            f"Put database_url in {config}, unset the variable and try again."
        )
    if unseen:
        output.warn(f"A client may not see {', '.join(unseen)}. Put such settings in {config}.")
    with opened() as ctx:
        ctx.embeddings.model()


def _edit(client: Client, entries: list[ClientSetting], remove: bool, as_json: bool, advice: str) -> None:
    changes = [change for entry in entries if (change := entry.change(remove=remove))]
    for change in changes:
        change.apply()
    changed = [
        {"file": each.file.path, "backup": None if each.file.content is None else each.file.backup} for each in changes
    ]
    lines = [f"Changed {each['file']}" + (f" (backup: {each['backup']})" if each["backup"] else "") for each in changed]
    state = "disconnected" if remove else "connected"
    lines.append(f"{client.title} is {state}. Restart it." if changes else f"{client.title} is already {state}.")
    lines += [advice] if advice and changes else []
    output.report(as_json, {"client": client.name, "connected": not remove, "changed": changed}, "\n".join(lines))
