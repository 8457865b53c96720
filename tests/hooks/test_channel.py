"""A running server answers hooks over the local channel."""

import json
import marshal
import socket
import sys
import time
from pathlib import Path

import pytest

from remembrancer.channel import asking, listening, wire
from remembrancer.channel.asking import ask
from tests.hooks.coding import FACT, QUESTION, payload, run_traced, said
from tests.support.filling import remember
from tests.support.home import NO_MODEL
from tests.support.serving import Served

ECHO = {"echo": lambda request: request}
EVENT = json.dumps(payload("claude-code", "prompt", "/code/orchard", "s", QUESTION))


@pytest.fixture(params=["socket file", "long path", "loopback port"])
def folder(request, tmp_path_factory, monkeypatch):
    if request.param == "loopback port":
        monkeypatch.setattr(listening, "_HAS_SOCKET_FILES", False)
    folder = tmp_path_factory.mktemp("c") / ("果" * 40 if request.param == "long path" else "h")
    folder.mkdir()
    return folder


def test_it_carries_any_request_and_leaves_nothing_behind(folder):
    request = {"text": "东京\0" * 500_000, "bytes": b"\xff", "none": None}
    with listening.listening(folder, ECHO):
        assert ask(str(folder), "echo", request, 30) == request
        assert ask(str(folder), "unknown", request, 30) is None
        [note] = map(Path, asking.notes(str(folder)))
        address = marshal.loads(note.read_bytes())[0]
        files = [note, *([Path(address)] if isinstance(address, str) else [])]
        assert sys.platform == "win32" or not any(
            each.stat().st_mode & 0o077 for file in files for each in (file, file.parent)
        )
    assert not any(file.exists() for file in files) and not list(note.parent.iterdir())
    assert ask(str(folder), "echo", request, 30) is None


@pytest.mark.parametrize("wrong", [1, 2], ids=["the command's", "the server's"])
def test_no_request_passes_unless_both_sides_know_their_password(folder, wrong):
    received = []
    with listening.listening(folder, {"note": received.append}):
        [note] = map(Path, asking.notes(str(folder)))
        values = list(marshal.loads(note.read_bytes()))
        ask(str(folder), "note", {"with": "both"}, 30)
        values[wrong] = bytes(wire.PASSWORD_BYTES)
        note.write_bytes(marshal.dumps(values))
        ask(str(folder), "note", {"with": "one"}, 30)
    assert received == [{"with": "both"}]


def test_a_server_with_another_version_store_or_settings_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("REMEMBRANCER_DATABASE_URL", "postgresql:///other")
    with listening.listening(tmp_path, ECHO):
        monkeypatch.delenv("REMEMBRANCER_DATABASE_URL")
        assert ask(str(tmp_path), "echo", {}, 30) is None
    with listening.listening(tmp_path, ECHO):
        assert ask(str(tmp_path), "echo", {}, 30) == {}
        (tmp_path / "config.toml").write_text('timezone = "Asia/Tokyo"')
        assert ask(str(tmp_path), "echo", {}, 30) is None
    monkeypatch.setattr(wire, "NOTE_SUFFIX", "-0.0.1.note")
    with listening.listening(tmp_path, ECHO):
        assert ask(str(tmp_path), "echo", {}, 30) is None


def test_a_frozen_server_is_passed_over_and_then_tried_last(tmp_path):
    with listening.listening(tmp_path, ECHO), socket.create_server(("127.0.0.1", 0)) as frozen:
        note = tmp_path / wire.FOLDER / f"frozen{wire.NOTE_SUFFIX}"
        time.sleep(0.02)
        note.write_bytes(marshal.dumps((frozen.getsockname(), b"a" * 32, b"b" * 32)))
        assert asking.notes(str(tmp_path))[0] == str(note)
        assert ask(str(tmp_path), "echo", {}, 30) == {}
        assert asking.notes(str(tmp_path))[-1] == str(note)


def test_beside_an_mcp_server_the_hook_imports_almost_nothing(sqlite_home):
    ctx = sqlite_home.context()
    tools = sqlite_home.server("--namespace", "other")
    remember(ctx, FACT, project="orchard")
    tools.recall(query="wait for the model")
    # As release 0.1.0 wrote it into people's settings.
    printed, loaded = run_traced(
        sqlite_home, EVENT, "--home", str(sqlite_home.path), "--cache", str(ctx.settings.cache)
    )
    assert "5544" in printed and said(ctx) == [QUESTION]
    assert not loaded & {"apsw", "json", "argparse", "pathlib", "socket", "dataclasses"}


def test_serve_answers_too_and_once_it_is_killed_the_hook_works_alone(sqlite_home):
    served = Served(sqlite_home, **NO_MODEL)
    assert "apsw" not in run_traced(sqlite_home, EVENT, **NO_MODEL)[1]
    served.process.kill()
    served.process.wait()
    assert "apsw" in run_traced(sqlite_home, EVENT, **NO_MODEL)[1]
    assert said(served.ctx) == [QUESTION] * 2
    with listening.listening(sqlite_home.path, ECHO), listening.listening(sqlite_home.path, ECHO):
        assert len(asking.notes(str(sqlite_home.path))) == 2
    assert not list((sqlite_home.path / wire.FOLDER).iterdir())


def test_a_server_whose_store_is_elsewhere_makes_the_home_folder(tmp_path):
    home = tmp_path / "not" / "there"

    with listening.listening(home, ECHO):
        assert ask(str(home), "echo", {"word": "hello"}, 5) == {"word": "hello"}
