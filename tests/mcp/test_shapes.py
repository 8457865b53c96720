"""What holds for every tool: its schema, its timestamps and the size of its reply."""

import json
import re

import jsonschema
import pytest

from remembrancer import limits
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.items import Memory
from tests.support.home import NO_MODEL

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")


@pytest.fixture
def everything(sqlite_home):
    return sqlite_home.client("all", sqlite_home.context(**NO_MODEL))


def nodes(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value, *(node for child in children for node in nodes(child))]


def test_schemas_are_plain_enough_for_every_client(everything):
    for tool in everything.tools():
        schema = tool.input_schema
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object"
        assert "enum" not in schema
        assert not re.search(r'"(\$ref|\$defs|anyOf|oneOf|allOf|not)"', json.dumps(schema))
        assert all(isinstance(parameter["type"], str) for parameter in schema["properties"].values())
        assert all("items" in node for node in nodes(schema) if isinstance(node, dict) and node.get("type") == "array")
        assert 0 < len(tool.description) < 2_000
        assert {tool.annotations.read_only_hint, tool.annotations.destructive_hint} <= {True, False}
    assert len(everything.sdk.instructions.encode()) < 2_000


def test_the_default_tool_list_is_small(sqlite_home):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in sqlite_home.client().tools()]
    assert len(json.dumps(tools, ensure_ascii=False)) < 10_000


def test_empty_and_full_results_are_json_with_offsets_on_their_timestamps(everything):
    reads = [
        *((tool, {}) for tool in ("wake_up", "list_memories", "read_diary", "memory_recall", "memory_list_namespaces")),
        *((tool, {"query": "kiln"}) for tool in ("recall", "memory_search", "workspace_recall")),
        ("notebook", {"action": "list"}),
    ]
    writes = [
        *((tool, {"content": f"The kiln, by {tool}"}) for tool in ("remember", "keep_moment", "memory_save", "store")),
        ("learn_word", {"term": "kiln", "definition": "The oven"}),
        ("notebook", {"action": "write", "name": "kiln", "content": "hot"}),
        ("log_conversation", {"messages": [{"role": "user", "content": "kiln"}]}),
    ]
    results = [everything.call(tool, **arguments) for tool, arguments in reads + writes + reads]

    objects = [node for node in nodes(results) if isinstance(node, dict)]
    times = [value for each in objects for key, value in each.items() if key.endswith("_at") and value]
    assert len(times) > 20
    assert all(TIMESTAMP.fullmatch(time) for time in times)
    result = everything.raw("wake_up")
    assert json.loads(result.content[0].text) == result.structured_content


def test_replies_stay_within_budget_and_leave_nothing_essential_out(sqlite_home, sized):
    ctx = sqlite_home.context(**NO_MODEL)
    client = sqlite_home.client("all", ctx)
    with ctx.write() as tx:
        for number in range(sized(1_500, 10_000)):
            content = f"Garden note {number}. " + ('Water the "roses".\n' * 90 if number % 50 == 0 else "")
            saving.save_checked(ctx, tx, Draft(content=content.strip(), importance=0.9 if number % 50 == 0 else 0.5))
        # Judging would take most of the time, and a few are enough to show what it adds to a reply.
        tx[Memory].mark(tx[Memory].ids()[sized(20, 10_000) :], judged=True)
    huge = ("Roses need sun. " * 40_000)[: limits.CONTENT_CHARACTERS].strip()
    pins = [
        client.remember(content=huge)["id"],
        *(client.store(content=f"{n} " + "rule " * 390)["id"] for n in range(30)),
    ]
    for pin in pins:
        client.pin_memory(memory_id=pin)
    for number in range(20):
        client.keep_moment(content=f"{number} " + "roses " * 2_000)
        client.learn_word(term=f"roses{number}", definition="thorny " * 1_000, aliases=["roses"])
        client.log_conversation(messages=[{"role": "user", "content": f"{number} " + "roses " * 300}])

    for tool, arguments in [
        ("wake_up", {}),
        ("recall", {"query": "roses", "k": 100, "min_score": 0}),
        ("list_memories", {"limit": 1000}),
        ("memory_search", {"query": "roses", "limit": 50}),
        ("memory_recall", {"limit": 50, "order": "importance"}),
        ("workspace_recall", {"query": "roses", "n_results": 100}),
    ]:
        assert 1_000 < len(client.text(tool, **arguments)) < limits.REPLY_CHARACTERS, tool

    briefing = client.wake_up()
    assert {each["id"] for each in briefing["core"]} >= set(pins)
    assert [len(briefing[part]) + briefing["left_out"][part] for part in ("precious", "glossary")] == [20, 20]
    assert {hit["id"] for hit in client.workspace_recall(query="garden")} >= set(pins)
    assert client.memory_get(id=pins[0])["content"] == huge
    page = client.list_memories(limit=1000)
    assert page["paging"]["next_offset"] == len(page["data"]) < 1000
