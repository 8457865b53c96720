"""Hooks on a laptop, with the memory on a desktop."""

import json
import socket
import sys
import time
from datetime import timedelta

import pytest

from remembrancer.coding import remote as remote_module
from remembrancer.coding.remote import Remote
from remembrancer.memory import capture
from remembrancer.memory.conversations import message_log
from remembrancer.memory.projects import project_of
from remembrancer.records.filters import Filter
from tests.hooks.coding import FACT, QUESTION, TOKEN, Session, lines, repository, said
from tests.support.filling import remember
from tests.support.home import NO_MODEL
from tests.support.serving import Served


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(remote_module, "_SECONDS", dict.fromkeys(("start", "prompt", "reply"), 30))


def laptop(tmp_path, url, key, folder="/code/orchard", *arguments):
    remote = Remote(tmp_path / "laptop", "codex", url)
    remote.keep_key(key)
    return remote, Session(None, folder, "codex", f"--url={url}", *arguments, home=remote.home)


def test_both_machines_share_one_project_and_its_memory(home, tmp_path):
    served = Served(home)
    assert project_of(served.ctx, repository(tmp_path / "desk/app", "git@example.com:acme/app.git")) == "app"
    remember(served.ctx, FACT, project="app")
    clone = repository(tmp_path / "lap/acme-app", "https://example.com/acme/app")
    remote, session = laptop(tmp_path, served.url, served.key(), clone)
    assert "5544" in session.prompt(QUESTION)
    session.reply("The port is set in docker-compose.yml.")
    assert "5544" in session.start(source="compact")
    assert lines(served.ctx) == [
        ("user", QUESTION, "app"),
        ("assistant", "The port is set in docker-compose.yml.", "app"),
    ]
    assert "The port is set in docker-compose.yml." in Session(served.ctx, tmp_path / "desk/app").start()
    assert not remote.waiting() and not session.notices


def test_lines_wait_out_of_sight_and_are_sent_once_in_order(sqlite_home, tmp_path):
    served = Served(sqlite_home, **NO_MODEL)
    remote, session = laptop(tmp_path, served.url, served.key())
    served.stop()
    session.start()
    expected = []
    for number in range(12):
        assert session.prompt(f"yes, with {TOKEN}\n```\nsecret_code()\n```") == ""
        session.reply(f"Done {number}.")
        expected += ["yes, with [secret]\n[…]", f"Done {number}."]
    assert len(session.notices) == 1 and "out of reach" in session.notices[0]
    # A day ago.
    waiting = [
        file.rename(file.with_name(f"{int(file.name[:20]) - 86_400 * 10**9:020}{file.name[20:]}"))
        for file in remote.waiting()
    ]
    copies = {file: file.read_bytes() for file in waiting}
    assert len(copies) == 24 and not any(TOKEN.encode() in each or b"secret_code" in each for each in copies.values())
    assert sys.platform == "win32" or not any(file.stat().st_mode & 0o077 for file in (*copies, remote.folder))

    served.start()
    session.prompt("Back again")
    assert not remote.waiting()
    # As if the server's answers had been lost.
    for file, content in copies.items():
        file.write_bytes(content)
    session.reply("Welcome back.")
    assert said(served.ctx) == [*expected, "Back again", "Welcome back."]
    first, *_, last = message_log.messages(served.ctx, Filter(), 99)
    assert timedelta(hours=24) < last.created_at - first.created_at < timedelta(hours=25)


def test_after_one_silence_prompts_do_not_wait_for_the_server(tmp_path, monkeypatch):
    monkeypatch.setitem(remote_module._SECONDS, "prompt", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        remote, session = laptop(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}", "key")
        for text in ("One", "Two", "Three"):
            assert session.prompt(text) == ""
        silent.accept()[0].close()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert len(remote.waiting()) == 3


def test_what_the_server_refuses(sqlite_home, tmp_path):
    served = Served(sqlite_home, **NO_MODEL)
    remote, session = laptop(tmp_path, served.url, "rmb_revoked", tmp_path, "--namespace=work")
    session.prompt("Kept through a wrong key")
    remote.keep_key(served.key(namespaces=["home"]))
    session.prompt("Kept through a wrong namespace")
    assert "does not accept the key" in session.notices[0] and "may not use" in session.notices[1]
    assert said(served.ctx) == []

    remote.keep_key(served.key("marta", ["work"]))
    (remote.folder / f"{time.time_ns():020}-bad.json").write_text(json.dumps({"step": "dance"}))
    session.reply("Sent at last")
    assert "refused a line" in session.notices[2] and not remote.waiting()
    capture.turn(remote.home, tmp_path, on=False)
    session.prompt("Not captured")
    assert said(served.ctx) == [] and [len(said(each)) for each in served.ctx.every_user()][-1] == 3
