"""MCP over HTTP, with the official clients and the conformance suite."""

import json
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.web.mcp import PATHS
from tests.support.node import run_node, typescript_client
from tests.support.serving import Served, bearer

ON_BOTH = ("tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection")
SCENARIOS = [
    *(("2025-11-25", name) for name in ("server-initialize", "ping", *ON_BOTH)),
    *(("2026-07-28", name) for name in ("caching", "http-header-validation", "sep-2164-resource-not-found", *ON_BOTH)),
]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_toolset_has_its_address(served, user, mode):
    key = served.key(user)
    for path, name in PATHS.items():
        assert [tool.name for tool in served.mcp(key, path, mode=mode).tools()] == list(load_toolset(name).tools)
    served.mcp(key, mode=mode).remember(content="Łódź 東京 🦊 is where the spare key is")
    [hit] = served.mcp(key, "/mcp/records", mode=mode).memory_search(query="spare key")["hits"]
    assert hit["content"].startswith("Łódź 東京 🦊")


def test_half_an_emoji_does_not_fail_a_call(sqlite_server, user):
    key = sqlite_server.key(user)
    params = {"name": "remember", "arguments": {"content": "half \ud83d on the fridge 🦊"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    sqlite_server.http(key).post("/mcp", content=request, headers=headers).raise_for_status()
    [saved] = sqlite_server.mcp(key).list_memories()["data"]
    assert saved["content"] == "half \ufffd on the fridge 🦊"


def test_slow_requests_hold_nobody_up(sqlite_server, user):
    key = sqlite_server.key(user)
    with ExitStack() as stack:
        for _ in range(6):
            slow = stack.enter_context(closing(HTTPConnection("127.0.0.1", sqlite_server.port)))
            # Its body never comes.
            slow.request("POST", "/mcp", headers=bearer(key) | {"Content-Length": "10"})
        assert sqlite_server.mcp(key).remember(content="Ines drinks oolong.")["created"]


def test_the_typescript_client_connects(sqlite_server, user):
    calls = [["remember", {"content": "The spare key is under the fern."}], ["recall", {"query": "spare key"}]]
    done = typescript_client(calls, url=f"{sqlite_server.url}/mcp", headers=bearer(sqlite_server.key(user)))
    assert "under the fern" in done["results"][1]["content"][0]["text"]


def test_ingest_reads_only_the_folders_allowed_for_that_user(sqlite_home, tmp_path):
    for folder in ("shared", "private"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "note.md").write_text(f"The {folder} note says that the key is under the fern.")
    served = Served(sqlite_home, ingest_folders=json.dumps({"ann": [str(tmp_path / "shared")]}))
    ann, bob = (served.mcp(served.key(name), "/mcp/workspace") for name in ("ann", "bob"))
    ann.raw("ingest", path=str(tmp_path / "shared"))
    ann.raw("ingest", path=str(tmp_path / "private"))
    bob.raw("ingest", path=str(tmp_path / "shared"))
    [found] = ann.recall(query="the key under the fern")
    assert "shared note" in found["content"]
    assert bob.recall(query="the key under the fern") == []
    assert str(sqlite_home.path) not in ann.text("status")


@pytest.fixture(scope="module")
def keyed_url(sqlite_server):
    """The suite cannot send a key, so this relay adds one. It passes every other header on, Host included."""
    upstream = httpx2.Client(base_url=sqlite_server.url, trust_env=False)
    key = sqlite_server.key("conformance")

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = [*((name, value.strip()) for name, value in self.headers.items()), ("x-api-key", key)]
            answer = upstream.request(self.command, self.path, content=body, headers=headers)
            self.send_response(answer.status_code)
            self.send_header("Content-Type", answer.headers.get("content-type", "text/plain"))
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_DELETE = do_POST

    with upstream, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}/mcp"
        relay.shutdown()


@pytest.mark.parametrize(("version", "scenario"), SCENARIOS)
def test_conformance(keyed_url, version, scenario):
    suite = "node_modules/@modelcontextprotocol/conformance/dist/index.js"
    done = run_node(suite, "server", "--url", keyed_url, "--spec-version", version, "--scenario", scenario)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ", 0 failed" in done.stdout, done.stdout
