"""The hooks that `connect` writes."""

import json
from pathlib import Path

import pytest

from remembrancer.connect import launch
from remembrancer.connect.hook_entries import entries_of
from tests.support.connecting import read, write

HOOKED = {
    "claude-code": (["SessionStart", "UserPromptSubmit", "Stop"], 20),
    "codex": (["SessionStart", "UserPromptSubmit", "Stop"], 20),
    "gemini": (["SessionStart", "BeforeAgent", "AfterAgent"], 20_000),
    "cursor": (["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"], 20),
}


@pytest.mark.parametrize("name", HOOKED)
def test_each_clients_hooks_are_written_in_its_own_form_and_go_again(connect, clients, name):
    file, (events, timeout) = clients[name].hooks_file, HOOKED[name]
    said = connect(name)
    values = read(file)
    assert list(values["hooks"]) == events and values.get("version") == (1 if name == "cursor" else None)
    for [item] in values["hooks"].values():
        [handler] = [item] if name == "cursor" else item["hooks"]
        assert handler["timeout"] == timeout and f"--client={name}" in str(handler)
    assert ("/hooks there" in said) == (name == "codex")
    connect(name, "--remove")
    assert not file.exists()
    connect(name, "--no-hook")
    assert not file.exists() or "hooks" not in read(file)


def test_cursors_other_hooks_stay(connect, clients):
    file = clients["cursor"].hooks_file
    theirs = {"version": 1, "hooks": {"sessionStart": [{"command": "./hello.sh"}], "stop": [{"command": "./bye.sh"}]}}
    write(file, json.dumps(theirs))
    connect("cursor")
    connect("cursor", "--namespace", "work")
    assert len(read(file)["hooks"]["sessionStart"]) == 2
    connect("cursor", "--remove")
    assert read(file) == theirs


def test_on_windows_no_hook_needs_git_bash(clients, monkeypatch):
    program = "C:/Users/Zoë O’Neill/bin/remembrancer.exe"
    monkeypatch.setattr(launch, "_program", lambda: [program])

    def entry(name, platform="win32"):
        chosen = launch.Launch(Path("C:/it's $mine"), Path("C:/cache"), client=name)
        return entries_of(clients[name], chosen, platform=platform)[-1]

    for_git_bash = entry("claude-code", "linux").added_to("")
    text = entry("claude-code").added_to(for_git_bash)
    [[handler]] = [group["hooks"] for group in json.loads(text)["hooks"]["Stop"]]
    assert (handler["command"], handler["args"][:3]) == (program, ["hook", "--home", "C:/it's $mine"])
    assert entry("claude-code").added_to(text) == text
    assert json.loads(entry("claude-code").removed_from(text)) == {"hooks": {}}

    for name in ("codex", "gemini", "cursor"):
        text = entry(name).added_to("")
        line = "& 'C:/Users/Zoë O’’Neill/bin/remembrancer.exe' hook --home 'C:/it''s $mine' --cache C:/cache"
        assert f'"{line} --client={name}"' in text and "remembrancer.exe" not in entry(name).removed_from(text)
