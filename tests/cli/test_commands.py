"""The installed command, as a person uses it."""

import shutil
import subprocess
import sys
import sysconfig

import apsw
import pytest

import remembrancer
from remembrancer.cli import output
from remembrancer.upkeep import health
from tests.support.clients import COMMAND
from tests.support.filling import remember
from tests.support.home import NO_MODEL, Home


def test_the_installed_command_knows_its_version():
    command = shutil.which("remembrancer", path=sysconfig.get_path("scripts"))
    assert (
        subprocess.check_output([command, "--version"], text=True).strip() == f"remembrancer {remembrancer.__version__}"
    )


def test_saving_finding_forgetting_and_restoring(home):
    saved = home.json("remember", "我的猫叫团子", "--tag", "pets", "--date", "2025-05-01")

    explained = home.run("recall", "what is my cat called", "--explain").stdout
    assert all(part in explained for part in ("我的猫叫团子", "2025-05-01", saved["id"], "meaning +"))

    home.run("forget", saved["id"])
    assert "Nothing relevant" in home.run("recall", "what is my cat called").stdout
    home.run("restore", saved["id"])
    assert [memory["id"] for memory in home.json("list", "--tag", "pets")] == [saved["id"]]


def test_the_store_is_found_from_any_folder(tmp_path, monkeypatch):
    home = Home(tmp_path / "missing" / "parent" / "home")
    home.run("remember", "-", input="the spare key is under the fern", **NO_MODEL)
    monkeypatch.chdir(tmp_path)

    assert home.json("recall", "spare key", **NO_MODEL)["hits"][0]["content"] == "the spare key is under the fern"
    assert str(home.path) in home.run("stats").stdout


def test_a_notes_title_stands_apart_from_its_text(sqlite_home):
    remember(sqlite_home.context(**NO_MODEL), "Marta Quill\n\nAllergic to\nwalnuts.")
    assert "Marta Quill / Allergic to walnuts." in sqlite_home.run("list").stdout


def test_correcting_a_memory(sqlite_home):
    home = sqlite_home
    stored = home.client("workspace").store(content="[red]Port 80\x1b[2J", relations=[["Gateway", "calls", "Ledger"]])[
        "id"
    ]

    home.run("edit", stored, "Port 81")
    home.run("pin", stored, "--label", "ports")

    history = home.run("history", stored).stdout
    assert all(part in history for part in ("Port 81", "[red]Port 80", "pinned"))
    assert "\x1b" not in history
    assert list(home.json("entity", "ledger")[0].values()) == ["Gateway", "calls", "Ledger", 1]
    assert home.json("unpin", stored)["was_pinned"]
    home.run("trash", stored)
    assert stored in home.run("trash").stdout


def test_a_sweep_is_previewed_listed_and_undone(sqlite_home):
    home = sqlite_home
    home.clock.advance(days=-100)
    stored = home.client("workspace").store(content="Old note on AuthService")["id"]

    assert home.json("consolidate")["entities"] == 1
    assert "Would archive 1 memory" in home.run("sweep", "--dry-run").stdout
    run_id = home.json("sweep")["run_id"]
    assert run_id in home.run("runs").stdout
    assert stored in home.run("runs", run_id).stdout
    assert home.json("undo", run_id)["restored"] == 1
    assert "already undone" in home.run("undo", run_id, status=1).stderr


def test_erasing_a_namespace_asks_first_and_takes_only_that_one(home):
    companion = home.client()
    for namespace in ("red", "red2"):
        companion.remember(content=f"A {namespace}-only memory", namespace=namespace)
        companion.notebook(action="write", name="page", content=f"A {namespace}-only page", namespace=namespace)
        companion.log_conversation(
            messages=[{"role": "user", "content": f"A {namespace}-only line"}], namespace=namespace
        )

    for name in ("", "re%"):
        home.run("erase-namespace", name, "--yes", status=1)
    home.run("erase-namespace", "red", input="n\n", status=1)
    assert len(companion.list_memories(namespace="red")["data"]) == 1
    home.run("erase-namespace", "red", input="y\n")

    assert [each["name"] for each in home.json("namespaces")] == ["red2"]
    assert companion.notebook(action="list", namespace="red") == []
    assert len(companion.recall(query="red2-only line", namespace="red2")["excerpts"]) == 1
    assert b"red-only" not in home.bytes_on_disk()


def test_doctor_leaves_nothing_behind_and_names_what_is_wrong(home):
    assert home.json("doctor")["ok"]
    assert home.json("list") == []
    assert b"under the fern" not in home.bytes_on_disk()
    assert "EMBEDDING_MODEL" in home.run("doctor", status=1, **NO_MODEL).stdout


@pytest.mark.parametrize("damage", ["DROP TABLE postings", "DELETE FROM passages", "DELETE FROM vectors"])
def test_a_lost_index_is_reported_and_rebuilt_from_the_text(sqlite_home, damage):
    home = sqlite_home
    ctx = home.context()
    companion = home.client(ctx=ctx)
    companion.remember(content="我的猫叫团子")
    health.reindex(ctx)
    apsw.Connection(str(home.path / "remembrancer.db")).execute(damage)

    assert "reindex" in home.run("doctor", status=1).stdout
    assert home.json("reindex") == {"rebuilt": True, "embedded": 1}
    assert len(companion.recall(query="what is my cat called")["hits"]) == 1


def test_an_error_is_one_line_and_a_failing_status(sqlite_home):
    done = sqlite_home.run("forget", "mem_0", status=1)
    assert (done.stdout, done.stderr.count("\n"), "mem_0" in done.stderr) == ("", 1, True)


@pytest.mark.parametrize("command", ["--help", "list", "stats"])
def test_quick_commands_load_neither_the_model_nor_the_sdk(sqlite_home, command):
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], command]
    done = subprocess.run(arguments, env=sqlite_home.environment(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"mcp", "onnxruntime", "tokenizers", "huggingface_hub", "fastapi"}


def test_a_long_path_in_a_table_wraps_and_nothing_is_cut(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    path = "/Users/annabel/Library/Claude/Settings/2024/claude_desktop_config.json"

    output.table(("Client", "Connected", "Settings"), [("claude-desktop", "yes", path)])

    shown = "".join(capsys.readouterr().out.split())
    assert shown.startswith("ClientConnectedSettings") and shown.endswith(f"claude-desktopyes{path}")


def test_a_newcomer_is_shown_the_next_step(sqlite_home):
    assert "remembrancer nightly" in sqlite_home.run("profile", **NO_MODEL).stdout
    assert "--about TEXT" in sqlite_home.run("forget", "my divorce", status=1, **NO_MODEL).stderr
