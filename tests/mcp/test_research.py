import json

import pytest


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


@pytest.fixture
def research(home, ctx):
    return home.client("research", ctx)


def test_what_search_finds_can_be_fetched_and_cited(home, companion):
    home.clock.set("2026-03-09T12:00:00Z")
    saved = companion.remember(content="My dog Biscuit is allergic to chicken.")["id"]
    companion.log_conversation(messages=[{"role": "user", "content": "The kiln cracked during the glaze firing."}])
    research = home.client("research", home.context(public_url="https://memory.example"))
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in research.tools())

    reply = research.raw("search", query="What is my dog allergic to?")
    [block] = reply.content
    assert json.loads(block.text) == reply.structured_content
    title, url = "[2026-03-09] My dog Biscuit is allergic to chicken.", f"https://memory.example/admin/memories/{saved}"
    assert reply.structured_content["results"][0] == {"id": saved, "title": title, "url": url}
    assert research.fetch(id=saved)["text"] == "My dog Biscuit is allergic to chicken."

    line = research.search(query="When did the kiln crack?")["results"][0]
    assert research.fetch(id=line["id"])["text"] == "The kiln cracked during the glaze firing."
    assert research.search(query="What is the capital of Peru?") == {"results": []}


def test_what_is_forgotten_or_kept_apart_is_out_of_reach(companion, workspace, research):
    forgotten = companion.remember(content="The spare key is under the fern.")["id"]
    companion.forget(id=forgotten)
    elsewhere = companion.remember(content="The spare key is in the shed.", namespace="work")["id"]
    private = workspace.store(content="The spare key is with Ines.", agent_id="red")["id"]
    assert research.search(query="Where is the spare key?") == {"results": []}
    for item in (forgotten, elsewhere, private):
        assert "spare" not in research.error("fetch", id=item)
