"""Our hooks in a client's settings."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from remembrancer.coding.dialects import DIALECTS
from remembrancer.connect import jsonc
from remembrancer.connect.catalogue import Client
from remembrancer.connect.entries import ClientSetting, ServerEntry, Together
from remembrancer.connect.jsonc import Key
from remembrancer.connect.launch import Launch, shell_line
from remembrancer.hooks.command import DEADLINE_SECONDS

_OUR_HOOK = re.compile(r"""(?:^|[/\\\s'"])remembrancer(?:\.exe)?['"]? hook(?: |$)""", re.IGNORECASE)
_TIMEOUT_SECONDS = DEADLINE_SECONDS + 5

Location = tuple[Key, ...]


class HookEntry(ClientSetting):
    """Each event has a list of groups, and each group a list of handlers."""

    def __init__(self, path: Path, launch: Launch, platform: str) -> None:
        super().__init__(path, launch)
        self._platform = platform
        self._events = list(DIALECTS[launch.client].steps)

    def added_to(self, text: str) -> str:
        for event in self._events:
            if place := self._find(text, event):
                # Whatever the person added to the handler stays.
                for name, value in self._command.items():
                    text = self._put(text, (*place, name), value)
                if "args" in self._get(text, place) and "args" not in self._command:
                    text = jsonc.drop(text, (*place, "args"))
            else:
                text = self._put(text, ("hooks", event, len(self._listed(text, event))), self._new_item)
        return text

    def removed_from(self, text: str) -> str:
        for event in self._events:
            while place := self._find(text, event):
                # A group or an event goes too, if it holds nothing else.
                if len(self._get(text, place[:-1])) == 1:
                    place = place[:3] if len(self._listed(text, event)) > 1 else place[:2]
                text = jsonc.drop(text, place)
        return text

    @property
    def _command(self) -> dict[str, Any]:
        program, *arguments = words = self._launch.hook
        if self._platform == "win32" and self._launch.client == "claude-code":
            # With `args` no shell runs, so Git Bash is not needed.
            return {"command": program, "args": arguments}
        return {"command": shell_line(words, self._platform)}

    @property
    def _new_item(self) -> dict[str, Any]:
        # Gemini CLI counts in milliseconds, and shows the name while the hook runs.
        is_gemini = self._launch.client == "gemini"
        rest = (
            {"name": "remembrancer", "timeout": _TIMEOUT_SECONDS * 1000} if is_gemini else {"timeout": _TIMEOUT_SECONDS}
        )
        return {"hooks": [{"type": "command", **self._command, **rest}]}

    def _listed(self, text: str, event: str) -> list[Any]:
        listed = self._get(text, ("hooks", event)) or []
        if not isinstance(listed, list):
            raise ValueError(f"hooks.{event} is not a list")
        return listed

    def _handlers(self, text: str, event: str) -> Iterator[tuple[Location, Any]]:
        for group_at, group in enumerate(self._listed(text, event)):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                yield ("hooks", event, group_at, "hooks", at), handler

    def _find(self, text: str, event: str) -> Location | None:
        return next((place for place, handler in self._handlers(text, event) if _is_ours(handler)), None)


class CursorHookEntry(HookEntry):
    """The file has a version, and each event lists its handlers with no groups."""

    def added_to(self, text: str) -> str:
        return super().added_to(text if self._get(text, ("version",)) else self._put(text, ("version",), 1))

    @property
    def _new_item(self) -> dict[str, Any]:
        return {**self._command, "timeout": _TIMEOUT_SECONDS}

    def _handlers(self, text: str, event: str) -> Iterator[tuple[Location, Any]]:
        return ((("hooks", event, at), handler) for at, handler in enumerate(self._listed(text, event)))


def _is_ours(handler: Any) -> bool:
    if not isinstance(handler, dict):
        return False
    arguments = handler["args"] if isinstance(handler.get("args"), list) else []
    return _OUR_HOOK.search(" ".join(map(str, [handler.get("command"), *arguments]))) is not None


def entries_of(
    client: Client, launch: Launch, *, with_hook: bool = True, platform: str = sys.platform
) -> list[ClientSetting]:
    """One for each file."""
    server = ServerEntry(client, launch)
    if client.hooks_file is None or not with_hook:
        return [server]
    hooks = (CursorHookEntry if client.name == "cursor" else HookEntry)(client.hooks_file, launch, platform)
    return [Together(server, hooks)] if client.hooks_file == client.file else [server, hooks]
