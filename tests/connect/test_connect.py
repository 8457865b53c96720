"""`connect`, in a scratch home folder."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from remembrancer.connect import launch
from remembrancer.connect.catalogue import known_clients
from remembrancer.errors import ModelError, RemembrancerError, SettingsError
from tests.support.clients import connected
from tests.support.connecting import backup, is_subsequence, read, run, write

FILES = {
    "claude-code": """{
  "numStartups": 41,
  "tipsHistory": {"memory-command": 12},
  "projects": {
    "/Users/zoë/果园": {
      "mcpServers": {},
      "lastCost": 0.10,
      "history": [{"display": "see https://example.com/a // and /* this */, }"}]
    }
  },
  "userID": "0f3a"
}""",
    "claude-desktop": '{"mcpServers":{"files":{"command":"npx","args":["-y","C:\\\\Users\\\\"]}},"preferences":{}}',
    "cursor": '{\n    "mcpServers": {}\n}\n',
    "vscode": """// Servers for this profile
{
\t"inputs": [{ "type": "promptString", "id": "token", "password": true },],
\t"servers": {
\t\t/* from work */
\t\t"github": {
\t\t\t"type": "http",
\t\t\t"url": "https://example.com/mcp/", // keep the slash
\t\t}, // the last one
\t},
}
""",
    "codex": """# My settings
model = "large"  # the good one

[mcp_servers.docs]
command = 'C:\\tools\\docs.exe'

# Trusted folders
[projects."/home/zoë/orchard"]
trust_level = "trusted"
""",
    "gemini": '{\n  "security": {"auth": {"selectedType": "oauth"}},\n  "ui": {"theme": "Dracula"} // dark\n}\n',
}
HOOKS = """{
  "permissions": {"allow": ["Bash(git status)"]},
  "hooks": {
    "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}]
  }
}
"""
STYLES = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
}


def test_what_is_written_for_claude_code_really_runs(clients):
    client = clients["claude-code"]
    subprocess.run(
        [sys.executable, "-m", "remembrancer", "connect", "claude-code", "--namespace", "my work"], check=True
    )
    entry = json.loads(client.file.read_bytes())["mcpServers"]["remembrancer"]
    assert entry.pop("type") == "stdio" and Path(entry["command"]).is_absolute()
    with connected(StdioServerParameters(**entry)) as server:
        server.remember(content="Keep answers short and skip the apologies.")
    hooks = json.loads(client.hooks_file.read_bytes())["hooks"]
    assert list(hooks) == ["SessionStart", "UserPromptSubmit", "Stop"]
    event = {"session_id": "s", "cwd": "/code", "hook_event_name": "SessionStart", "source": "startup"}
    bare = {name: value for name, value in os.environ.items() if not name.startswith("REMEMBRANCER_")}
    handler = hooks["SessionStart"][0]["hooks"][0]
    command = [handler["command"], *handler["args"]] if "args" in handler else ["sh", "-c", handler["command"]]
    assert "apologies" in subprocess.check_output(command, input=json.dumps(event), env=bare, text=True)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", FILES)
def test_connecting_only_adds_and_is_undone_exactly(connect, clients, name, style):
    client = clients[name]
    before = write(client.file, STYLES[style](FILES[name]))
    expected = read(client.file)
    assert "remembrancer" in connect(name, "--print") and client.file.read_bytes() == before

    connect(name)
    after, values = client.file.read_bytes(), read(client.file)
    assert values[client.servers_key].pop("remembrancer")["args"][-1] == "mcp"
    assert bool(values.pop("hooks", None)) == (name == "gemini")
    assert values == {client.servers_key: {}} | expected
    assert is_subsequence(before, after)
    assert style != "Windows" or b"\n" not in before or after.count(b"\n") == after.count(b"\r\n")

    assert "already connected" in connect(name)
    assert (client.file.read_bytes(), backup(client.file).read_bytes()) == (after, before)
    connect(name, "--remove")
    assert client.file.read_bytes() == before
    assert "already disconnected" in connect(name, "--remove")


@pytest.mark.parametrize("name", FILES)
def test_removing_keeps_comments_and_later_changes(connect, clients, name):
    client = clients[name]
    write(client.file, FILES[name])
    expected = read(client.file)
    connect(name)
    remark = "# later\n" if name == "codex" else "// later\n"
    write(client.file, remark.encode() + client.file.read_bytes())
    connect(name, "--remove")
    assert read(client.file) == {client.servers_key: {}} | expected | ({"hooks": {}} if name == "gemini" else {})
    assert is_subsequence(remark + FILES[name], client.file.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_made_and_goes_again(connect, clients, name):
    connect(name)
    assert json.loads(connect("--json")) == [{"client": name, "connected": True, "file": str(clients[name].file)}]
    connect(name, "--remove")
    assert not clients[name].file.exists()


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "large"\n',
        '[mcp_servers.docs]\ncommand = "docs"\n[tui]\na = 1\n[mcp_servers.other]\ncommand = "b"',
    ],
)
def test_every_way_to_write_a_toml_table_is_understood(connect, clients, text):
    file = clients["codex"].file
    write(file, text)
    connect("codex")
    values = read(file)
    assert values["mcp_servers"].pop("remembrancer")["env"] and values == tomllib.loads(text)
    backup(file).unlink()
    connect("codex", "--remove")
    assert read(file) == tomllib.loads(text)


def test_other_hooks_stay_and_ours_are_updated_in_place(connect, clients):
    file = clients["claude-code"].hooks_file
    write(file, HOOKS)
    connect("claude-code")
    connect("Claude Code", "--namespace", "work")
    theirs, ours = read(file)["hooks"]["Stop"]
    assert theirs == json.loads(HOOKS)["hooks"]["Stop"][0]
    assert "--namespace=work" in str(ours["hooks"])
    connect("claude-code", "--remove")
    assert read(file) == json.loads(HOOKS)


@pytest.mark.parametrize("name", ["cursor", "codex"])
def test_an_older_entry_is_updated_and_keeps_what_the_person_added(connect, clients, name):
    client = clients[name]
    old = {
        "cursor": '{"mcpServers": {"remembrancer": {"command": "old", "env": {"A": "b"}, "timeout": 5}}}',
        "codex": '[mcp_servers.remembrancer]\ncommand = "old"\nenv = { A = "b" }\ntimeout = 5\n',
    }
    write(client.file, old[name])
    connect(name, "--tools", "all")
    entry = read(client.file)[client.servers_key]["remembrancer"]
    assert (entry["args"][-2:], entry["env"]["A"], entry["timeout"]) == (["--tools", "all"], "b", 5)
    assert Path(entry["command"]).is_file()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cursor", '{\n"mcpServers": {"a": 1 "b": 2}}', "line 2"),
        ("cursor", "[]", "top level"),
        ("cursor", '{"mcpServers": []}', "mcpServers has an unexpected form"),
        ("cursor", '{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ("cursor", '{"mcpServers": {"remembrancer": {"url": "https://example.com"}}}', "remote"),
        ("gemini", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", "model = \n", "line 1"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone_with_a_snippet(connect, clients, name, content, cause):
    file = clients[name].file
    before = write(file, content)
    with pytest.raises(RemembrancerError, match=cause) as caught:
        connect(name)
    snippet = str(caught.value).partition("\n\n")[2]
    assert (tomllib if name == "codex" else json).loads(snippet)[clients[name].servers_key]["remembrancer"]["command"]
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_one_broken_file_of_claude_codes_two_stops_both(connect, clients):
    write(clients["claude-code"].hooks_file, "{oops")
    with pytest.raises(RemembrancerError, match="UserPromptSubmit"):
        connect("claude-code")
    assert not clients["claude-code"].file.exists()


def test_a_link_stays_a_link_and_permissions_are_kept(connect, clients, tmp_path):
    real, link = tmp_path / "dotfiles/mcp.json", clients["cursor"].file
    write(real, "{}")
    real.chmod(0o640)
    mode = real.stat().st_mode
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    connect("cursor")
    assert link.is_symlink() and "mcpServers" in read(real)
    assert real.stat().st_mode == backup(link).stat().st_mode == mode


def test_a_write_that_fails_leaves_the_file_whole(connect, clients, monkeypatch):
    file = clients["cursor"].file
    before = write(file, FILES["cursor"])
    real_replace = Path.replace

    def replace(draft, target):
        if target == file:
            raise OSError(28, "No space left on device")
        real_replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(RemembrancerError, match="No space"):
        connect("cursor")
    assert file.read_bytes() == before and not list(file.parent.glob("*.tmp"))


def test_nothing_is_written_unless_the_model_and_the_server_work(clients, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ModelError):
        patch.setenv("REMEMBRANCER_EMBEDDING_MODEL", "./no-such-model")
        run("cursor")
    with monkeypatch.context() as patch, pytest.raises(SettingsError, match="another store"):
        patch.setenv("REMEMBRANCER_DATABASE_URL", "postgresql:///unused")
        run("cursor")
    monkeypatch.setattr(launch, "_program", lambda: [sys.executable, "-c", "pass"])
    with pytest.raises(SettingsError, match="did not start"):
        run("cursor")
    assert not clients["cursor"].file.exists()


@pytest.mark.parametrize(
    ("platform", "apps"), [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "Roaming")]
)
def test_each_system_has_its_own_places(tmp_path, platform, apps):
    environment = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "APPDATA": str(tmp_path / "Roaming")}
    assert [each.file.relative_to(tmp_path).as_posix() for each in known_clients(platform, environment)] == [
        ".claude.json",
        f"{apps}/Claude/claude_desktop_config.json",
        ".cursor/mcp.json",
        f"{apps}/Code/User/mcp.json",
        ".codex/config.toml",
        ".gemini/settings.json",
    ]
