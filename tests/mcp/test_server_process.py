"""`remembrancer mcp` as assistants run it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.clients import COMMAND
from tests.support.home import NO_MODEL, Home
from tests.support.node import typescript_client
from tests.support.wire import Wire

EVERY_COMPANION_TOOL = [
    ("remember", {"content": "我的猫叫团子"}),
    ("recall", {"query": "what is my cat called"}),
    ("keep_moment", {"content": "She purred for the first time."}),
    ("learn_word", {"term": "zoomies", "definition": "The evening sprint"}),
    ("log_conversation", {"messages": [{"role": "user", "content": "hello"}]}),
    ("notebook", {"action": "write", "name": "vet", "content": "Thursday"}),
    ("read_diary", {}),
    ("wake_up", {}),
    ("list_memories", {}),
]


def with_embedder(code):
    """The real command, with `load_embedder` replaced by the function `load` of this code."""
    prelude = "import os, time, remembrancer.embeddings as e, remembrancer.cli as cli\nreal = e.load_embedder\n"
    return [sys.executable, "-c", f"{prelude}{code}\ne.load_embedder = load\ncli.main()"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.postgres_when_long
def test_the_python_client_calls_all_ten_tools(home, mode):
    server = home.server(mode=mode)
    saved, found, *_ = [server.call(tool, **arguments) for tool, arguments in EVERY_COMPANION_TOOL]

    assert [hit["id"] for hit in found["hits"]] == [saved["id"]]
    assert server.forget(id=saved["id"]) == {"id": saved["id"], "archived": True}
    assert "wake_up" in server.sdk.instructions


def test_the_typescript_client_calls_all_ten_tools(sqlite_home):
    calls = [*EVERY_COMPANION_TOOL, ("forget", {"id": "$0"})]
    seen = typescript_client(calls, sqlite_home.environment(), command=COMMAND[0], args=[*COMMAND[1:], "mcp"])

    assert sorted(seen["tools"]) == sorted(tool for tool, _ in calls)
    assert not [result for result in seen["results"] if result.get("isError")]
    assert seen["results"][1]["structuredContent"]["data"]["hits"][0]["content"] == "我的猫叫团子"


def test_what_one_toolset_saves_the_others_find(home):
    server = home.server("--tools", "all", "--namespace", "work")
    ids = {
        server.remember(content="The Atlas launch is in May", type="boundary")["id"],
        server.memory_save(content="The Atlas budget is frozen", type="goal")["id"],
        server.store(content="Atlas deploys from the main branch")["id"],
    }

    companion_hits = server.recall(query="Atlas")["hits"]
    record_hits = server.memory_search(query="Atlas", namespace="work")["hits"]
    assert {hit["id"] for hit in companion_hits} == {hit["id"] for hit in record_hits} == ids
    assert {hit["id"] for hit in server.workspace_recall(query="Atlas")} == ids
    assert {hit["type"] for hit in companion_hits} == {"boundary", "note", "fact"}
    assert {hit["type"] for hit in record_hits} == {"preference", "goal", "fact"}
    assert server.recall(query="Atlas", namespace="default")["hits"] == []
    assert server.workspace_forget(memory_id=ids.pop())["status"] == "forgotten"
    assert len(server.tools()) == 29


def test_two_servers_that_start_together_lose_nothing(home):
    def save_fifty(letter):
        server = home.server()
        for number in range(50):
            server.remember(content=f"{letter}{number}")
        return server

    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(save_fifty, "AB"))

    for server in servers:
        pages = [server.list_memories(limit=50, offset=offset)["data"] for offset in (0, 50, 100)]
        assert len({memory["content"] for page in pages for memory in page}) == 100


def test_a_save_survives_a_failing_model_and_a_kill(home, endpoint):
    endpoint.failing = True
    with Wire(home.environment(embedding_url=endpoint.url)) as first:
        first.greet().call("remember", content="boiler code 4417")

    restarted = home.server("--tools", "all", embedding_url=endpoint.url)
    found = restarted.recall(query="boiler code")

    assert [hit["content"] for hit in found["hits"]] == ["boiler code 4417"]
    assert "Only keywords" in found["meta"]["notice"]
    assert restarted.memory_health()["remote"].items() >= {"status": "degraded", "backlog": 1}.items()


def test_a_model_that_never_loads_holds_up_neither_a_save_nor_the_exit(sqlite_home):
    with Wire(sqlite_home.environment(), command=with_embedder("def load(*a, **k): time.sleep(9999)")) as server:
        assert len(server.greet().request("tools/list")["tools"]) == 10
        assert server.call("remember", content="The gate sticks")["created"]
        server.hang_up()


def test_stray_output_from_the_model_never_reaches_the_client(sqlite_home):
    noisy = "def load(*a, **k):\n os.write(1, b'loading...\\n'); print('still loading'); return real(*a, **k)"
    with Wire(sqlite_home.environment(), command=with_embedder(noisy)) as server:
        server.greet().call("remember", content="The gate sticks")
        assert "notice" not in server.call("recall", query="gate")["meta"]
        assert server.hang_up() == b""


def test_clients_that_hang_up_leave_no_process_behind(sqlite_home):
    # A server's start is the cost here, so four at a time are at different stages of it.
    def hang_up(stage):
        with Wire(sqlite_home.environment()) as server:
            if stage > 0:
                server.greet()
            if stage > 1:
                server.call("remember", content="The gate sticks")
            if stage > 2:
                server.send(id=2, method="tools/call", params={"name": "recall", "arguments": {"query": "gate"}})
            family = [psutil.Process(server.process.pid), *psutil.Process(server.process.pid).children(recursive=True)]
            server.hang_up()
            return psutil.wait_procs(family, timeout=10)[1]

    with ThreadPoolExecutor(4) as pool:
        assert [alive for alive in pool.map(hang_up, [0, 1, 2, 3] * 5) if alive] == []


def test_text_and_paths_survive_a_windows_code_page(tmp_path):
    home = Home(tmp_path / "Zoë's files" / "mémoire")
    environment = home.environment(**NO_MODEL) | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    with Wire(environment) as server:
        server.greet().call("remember", content="Łódź 東京 🦊")
        assert server.call("recall", query="東京")["hits"][0]["content"] == "Łódź 東京 🦊"

    listed = subprocess.run([*COMMAND, "list"], env=environment, capture_output=True, check=True)
    assert "Łódź 東京 🦊" in listed.stdout.decode()


def test_a_store_that_cannot_open_is_explained_by_each_call(tmp_path):
    (tmp_path / "config.toml").write_text('timezone = "Mars/Olympus"')
    home = Home(tmp_path)
    home.settings = {}
    with home.cleanup:
        server = home.server(**NO_MODEL)
        assert "Mars/Olympus" in server.error("wake_up")
        (tmp_path / "config.toml").unlink()
        assert server.wake_up()["core"] == []
