"""`connect --url`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from remembrancer.connect import remotes
from remembrancer.errors import RemembrancerError
from remembrancer.memory import editing
from remembrancer.settings import load_settings
from tests.support.clients import connected
from tests.support.connecting import read, run
from tests.support.home import NO_MODEL
from tests.support.programs import free_port
from tests.support.serving import Served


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
