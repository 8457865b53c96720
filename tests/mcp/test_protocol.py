"""What holds for every toolset."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import MCPError, types

from remembrancer.mcp.half_emoji import mended
from remembrancer.text.clean import clean_text
from tests.support.home import NO_MODEL
from tests.support.wire import Wire


@pytest.fixture
def client(sqlite_home):
    return sqlite_home.client("all", sqlite_home.context(**NO_MODEL))


def test_an_unknown_tool_is_a_protocol_error(client):
    with pytest.raises(MCPError, match="Unknown tool: search") as refusal:
        client.raw("search", query="a")
    assert refusal.value.code == types.INVALID_PARAMS


def test_no_tool_reaches_the_open_world(client):
    assert {tool.annotations.open_world_hint for tool in client.tools()} == {False}


@pytest.mark.parametrize(
    ("tool", "slip", "right"),
    [
        ("store", "agentId", "agent_id"),
        ("store", "agent", "agent_id"),
        ("store", "namespace", "agent_id"),
        ("store", "project_name", "project"),
        ("remember", "name_space", "namespace"),
        ("remember", "Namepsace", "namespace"),
        ("remember", "agent_id", "namespace"),
        ("remember", "replace", "replaces"),
        ("memory_save", "tag", "tags"),
    ],
)
def test_a_near_miss_names_the_right_parameter_and_saves_nothing(client, tool, slip, right):
    assert f"Did you mean {right}?" in client.error(tool, content="The kiln is cracked.", **{slip: "red"})
    assert client.status()["memory_count"] == 0


@pytest.mark.parametrize("tool", ["remember", "store"])
def test_what_clients_add_to_every_call_is_ignored(client, tool):
    added = ["wait_for_previous", "sessionId", "toolCallId", "chatInput", "action", "context", "explanation"]
    assert client.call(tool, content="The kiln is cracked.", **dict.fromkeys(added, "x"))["id"]


@given(st.lists(st.sampled_from(["\ud83d", "\udd8a", "🦊", "\\", "ud83d", "é", '"'])).map("".join))
def test_mending_changes_only_lone_halves(text):
    sent = json.dumps(text)
    assert json.loads(mended(sent.encode())) == clean_text(json.loads(sent))


def test_half_an_emoji_on_standard_input_is_saved(sqlite_home):
    params = {"name": "remember", "arguments": {"content": "half \ud83d on the fridge"}}
    with Wire(sqlite_home.environment(**NO_MODEL)) as wire:
        wire.greet()
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        wire.process.stdin.write(json.dumps(request).encode() + b"\n")
        wire.process.stdin.flush()
        assert "result" in json.loads(wire.process.stdout.readline())
    [saved] = sqlite_home.client("companion", sqlite_home.context(**NO_MODEL)).list_memories()["data"]
    assert saved["content"] == "half \ufffd on the fridge"


def test_calls_that_are_piped_in_are_answered_before_the_server_ends(sqlite_home):
    with Wire(sqlite_home.environment(**NO_MODEL)) as wire:
        client = {"name": "pipe", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        wire.send(id=0, method="initialize", params=hello)
        wire.send(method="notifications/initialized")
        for number, text in enumerate(["The gate sticks.", "The kiln is cracked."], start=1):
            wire.send(id=number, method="tools/call", params={"name": "remember", "arguments": {"content": text}})
        replies = list(map(json.loads, wire.hang_up().splitlines()))
    assert sorted(reply["id"] for reply in replies if "result" in reply) == [0, 1, 2]
    assert len(sqlite_home.client("companion", sqlite_home.context(**NO_MODEL)).list_memories()["data"]) == 2
