"""`connect`, in a scratch home folder."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import StdioServerParameters
from typer.testing import CliRunner

from remembrancer.cli.app import app_for
from remembrancer.connect import jsonc, launch, remotes
from remembrancer.connect.catalogue import known_clients
from remembrancer.connect.hook_entries import entries_of
from remembrancer.errors import ModelError, RemembrancerError, SettingsError
from remembrancer.memory import editing
from remembrancer.settings import load_settings
from tests.support.clients import connected
from tests.support.home import NO_MODEL
from tests.support.programs import free_port
from tests.support.serving import Served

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
HOOKED = {
    "claude-code": (["SessionStart", "UserPromptSubmit", "Stop"], 20),
    "codex": (["SessionStart", "UserPromptSubmit", "Stop"], 20),
    "gemini": (["SessionStart", "BeforeAgent", "AfterAgent"], 20_000),
    "cursor": (["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"], 20),
}
STYLES = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
}


@pytest.fixture
def clients(tmp_path, monkeypatch, downloaded_model):
    monkeypatch.setenv("REMEMBRANCER_CACHE", str(load_settings(tmp_path).cache))
    folder = tmp_path / "Zoë O'Neill"
    monkeypatch.setenv("REMEMBRANCER_HOME", str(folder / "my memory"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    found = {client.name: client for client in known_clients()}
    assert all(client.file.is_relative_to(folder) for client in found.values())
    return found


@pytest.fixture
def connect(clients, monkeypatch):
    """In this process, and without the slow trial of the server, which has tests of its own."""
    monkeypatch.setattr(launch.Launch, "check", lambda self: None)
    monkeypatch.setattr("remembrancer.embeddings.Embeddings.model", lambda self: None)
    return run


def run(*arguments, input=None):
    result = CliRunner().invoke(app_for(), ["connect", *arguments], input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path.read_bytes()


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else jsonc.parse)(path.read_text(encoding="utf-8-sig"))


def backup(path):
    return Path(f"{path}.remembrancer-backup")


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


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


def test_a_server_elsewhere_answers_the_tools_and_the_hooks_and_its_key_stays_private(clients, sqlite_home):
    served, client = Served(sqlite_home), clients["codex"]
    key, home = served.key(), load_settings().home
    run("codex", "--url", f"{served.url}/mcp/", "--namespace", "我的 work", input=f"{key}\n")
    with connected(StdioServerParameters(**read(client.file)["mcp_servers"]["remembrancer"])) as tools:
        saved = tools.remember(content="Keep answers short and skip the apologies.")
        assert editing.get(served.ctx, saved["id"]).namespace == "我的 work"
        command = read(client.hooks_file)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        command = ["powershell", "-Command", command] if sys.platform == "win32" else ["sh", "-c", command]
        event = json.dumps({"session_id": "s", "cwd": "/code", "hook_event_name": "SessionStart"})
        assert "apologies" in subprocess.check_output(command, input=event, text=True)
        served.stop()
        assert "nothing was read or saved" in tools.error("remember", content="Lost?") and tools.tools()

    [holder] = [file for file in Path.home().rglob("*") if file.is_file() and key.encode() in file.read_bytes()]
    assert holder.is_relative_to(home) and (sys.platform == "win32" or holder.stat().st_mode & 0o077 == 0)
    assert not list(home.glob("*.db"))
    run("codex", "--remove")
    assert not holder.exists()


def test_nothing_is_written_for_a_server_or_a_key_that_will_not_do(connect, clients, sqlite_home, monkeypatch):
    served = Served(sqlite_home, **NO_MODEL)
    for url, key, cause in [
        (served.url, "rmb_" + "a" * 43, "does not accept the key"),
        (served.url, "密钥", "not a key"),
        (served.url, served.key(read_only=True), "read-only"),
        (served.url, served.key(namespaces=["home"]), "only: home"),
        (served.url + "/elsewhere", served.key(), "answered 404"),
        (f"http://127.0.0.1:{free_port()}", served.key(), "Cannot reach"),
        (served.url.replace("//", "//me:secret@"), served.key(), "password"),
        ("desktop:7437", served.key(), "not a web address"),
    ]:
        monkeypatch.setenv("REMEMBRANCER_KEY", key)
        with pytest.raises(RemembrancerError, match=cause):
            connect("gemini", "--url", url, "--namespace", "work")
    assert not Path.home().exists()


def test_plain_http_is_only_for_a_private_network():
    # Numeric addresses are only parsed: nothing is sent.
    for url in ("http://192.168.1.20:7437", "http://100.64.0.9", "https://memory.example.com"):
        remotes.refuse_open_internet(url)
    with pytest.raises(RemembrancerError, match="https://"):
        remotes.refuse_open_internet("http://93.184.216.34:7437")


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


_TEXTS = st.text('ab"\\/*,}]: é\n', max_size=6)
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner), max_leaves=8
)


@given(
    st.dictionaries(_TEXTS, _VALUES, max_size=4), _VALUES, st.sampled_from(["", ' // "a", }', " /* , */"]), st.data()
)
def test_any_json_with_comments_can_gain_and_lose_a_value(document, value, comment, data):
    text = json.dumps(document, indent=data.draw(st.sampled_from([None, 2, "\t"])))
    if document and data.draw(st.booleans()):
        text = text[:-1].rstrip() + ",\n}"
    text = text.replace("\n", f"{comment}\n")
    added = jsonc.put(text, ["new", "inner"], value)
    assert jsonc.parse(added) == document | {"new": {"inner": value}} and is_subsequence(text, added)
    key = data.draw(st.sampled_from([*document, "new"]))
    assert jsonc.parse(jsonc.drop(added, [key])) == {k: v for k, v in jsonc.parse(added).items() if k != key}
