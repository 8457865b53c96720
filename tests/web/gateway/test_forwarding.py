"""What passes through the gateway, and what happens when either side fails."""

import json
import threading

import anthropic
import httpx2
import openai
import pytest

from tests.support.chatting import Person, request_body
from tests.support.programs import free_port
from tests.support.serving import Served
from tests.support.upstream import BREAK, PATHS, STALL, Answer, chat_upstream, event, json_answer, reply_events

API_ERRORS = (openai.APIError, anthropic.APIError)


def test_a_request_with_nothing_to_add_arrives_byte_for_byte(person, upstream, protocol):
    raw = json.dumps(request_body(protocol, "hello", next_year={"a": [1.50, None]}), indent=3).encode()
    headers = {"anthropic-beta": "a-1,b-2", "OpenAI-Beta": "x=v2", "x-unknown": "kept"}
    person.http.post(f"{PATHS[protocol]}?beta=true", content=raw, headers=headers).raise_for_status()
    [received] = upstream.received
    assert (received.path, received.raw) == (f"{PATHS[protocol]}?beta=true", raw)
    assert {name: received.headers[name] for name in headers} == headers


def test_the_upstream_sees_only_its_own_key(person, upstream, protocol):
    upstream.script.append(json_answer({}, set_cookie="visit=1"))
    headers = {"x-api-key": person.key, "x-goog-api-key": person.key, "Cookie": "a=b", "OpenAI-Project": "theirs"}
    for _ in range(2):
        reply = person.http.post(f"{PATHS[protocol]}?key={person.key}", json={}, headers=headers)
        assert "set-cookie" not in reply.headers
    received = upstream.received[1]
    assert person.key not in received.path + str(received.headers)
    assert "cookie" not in received.headers and "openai-project" not in received.headers
    expected = (
        (None, "upstream-key-for-anthropic") if protocol == "messages" else ("Bearer upstream-key-for-openai", None)
    )
    assert (received.headers["authorization"], received.headers["x-api-key"]) == expected


def test_the_caller_never_sees_the_upstream_key_nor_is_sent_elsewhere(person, upstream):
    upstream.script.append(json_answer({"error": {"message": "Bad key upstream-key-for-openai"}}, 401))
    assert person.post("chat", "hello").json() == {"error": {"message": "Bad key [secret]"}}
    upstream.script.append(json_answer({}, 307, location=f"{upstream.url}/elsewhere"))
    reply = person.post("messages", "hello")
    assert (reply.status_code, reply.headers.get("location"), len(upstream.received)) == (502, None, 2)


def test_without_a_key_nothing_is_forwarded(person, upstream, protocol):
    assert person.served.http("rmb_wrong").post(PATHS[protocol], json={}).status_code == 401
    assert upstream.received == []


def test_models_and_token_counts_go_to_the_callers_own_vendor(person, upstream):
    upstream.script += [json_answer({"data": [{"id": "one"}]}), json_answer({"data": [{"id": "two"}]})]
    upstream.script.append(json_answer({"input_tokens": 7}))
    assert person.openai.models.list().data[0].id == "one"
    assert person.anthropic.models.list(limit=5).data[0].id == "two"
    messages = [{"role": "user", "content": "I keep bees"}]
    assert person.anthropic.messages.count_tokens(model="m", messages=messages).input_tokens == 7
    assert [(each.path, "x-api-key" in each.headers) for each in upstream.received] == [
        ("/v1/models", False),
        ("/v1/models?limit=5", True),
        ("/v1/messages/count_tokens", True),
    ]
    assert person.lines() == []


@pytest.mark.parametrize("raw", [b"{not json", b"[]", b'{"messages": [3]}', b'{"messages": "hi"}', b"\xff"])
def test_a_body_that_is_no_chat_is_the_upstreams_to_refuse(person, upstream, raw):
    upstream.script.append(json_answer({"error": {"message": "No."}}, 400))
    reply = person.http.post(PATHS["chat"], content=raw)
    assert (reply.status_code, reply.json(), upstream.received[0].raw) == (400, {"error": {"message": "No."}}, raw)


def test_a_rate_limit_passes_with_its_headers_and_the_retry_is_logged_once(person, upstream, protocol):
    error = {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down."}}
    upstream.script.append(json_answer(error, 429, retry_after="7", x_request_id="req_1"))
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError)) as caught:
        person.say(protocol, "I keep bees")
    response = caught.value.response
    assert (response.json(), response.headers["retry-after"], response.headers["x-request-id"]) == (error, "7", "req_1")
    person.say(protocol, "I keep bees")
    assert person.lines() == [("user", "I keep bees"), ("assistant", "Très bien.")]


def test_a_stream_passes_unchanged_and_as_it_arrives(person, upstream, protocol):
    first, *rest = (each.replace(b"\n", b"\r\n") for each in reply_events(protocol, "蜜蜂 are fine"))
    rest = b": keep-alive\r\n\r\n" + b"".join(rest)
    seen = threading.Event()
    upstream.script.append(Answer([first, seen, *(rest[at : at + 7] for at in range(0, len(rest), 7))]))
    body = request_body(protocol, "I keep bees", stream=True)
    with person.http.stream("POST", PATHS[protocol], json=body, timeout=20) as reply:
        chunks = reply.iter_raw()
        assert next(chunks) == first
        seen.set()
        assert b"".join(chunks) == rest
    assert person.lines() == [("user", "I keep bees"), ("assistant", "蜜蜂 are fine")]


def test_a_broken_stream_is_an_error_and_its_text_is_not_logged(person, upstream, protocol):
    events = reply_events(protocol, "Half a reply")
    upstream.script.append(Answer([*events[:2], events[2][:20], BREAK]))
    with pytest.raises(API_ERRORS, match="broke off"):
        person.say(protocol, "I keep bees", stream=True)
    assert person.lines(at_least=1) == [("user", "I keep bees")]
    person.say(protocol, "I keep bees", stream=True)
    assert person.lines() == [("user", "I keep bees"), ("assistant", "Très bien.")]


@pytest.mark.parametrize(
    ("protocol", "ending"),
    [
        ("chat", []),
        ("chat", [{"error": {"message": "Overloaded"}}, {"choices": [{"index": 0, "finish_reason": "stop"}]}]),
        ("chat", [{"choices": [{"index": 0, "finish_reason": "content_filter"}]}]),
        ("responses", [{"type": "response.failed", "response": {"status": "failed"}}]),
        ("responses", [{"type": "response.incomplete", "response": {"status": "incomplete"}}]),
        ("messages", [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
        ("messages", [{"type": "message_delta", "delta": {"stop_reason": "refusal"}}, {"type": "message_stop"}]),
    ],
)
def test_a_stream_that_ends_badly_passes_unchanged_and_is_not_logged(person, upstream, protocol, ending):
    steps = [*reply_events(protocol, "Half a reply")[:2], *map(event, ending)]
    upstream.script.append(Answer(steps))
    assert person.post(protocol, "I keep bees", stream=True).content == b"".join(steps)
    assert person.lines(at_least=1) == [("user", "I keep bees")]


def test_hanging_up_during_a_stream_cancels_the_upstream_call(person, upstream, protocol):
    upstream.script.append(Answer([*reply_events(protocol, "Half a reply")[:2], STALL]))
    with person.create(protocol, "I keep bees", stream=True) as stream:
        next(stream)
    assert upstream.received[0].hung_up.wait(20)
    assert person.lines(at_least=1) == [("user", "I keep bees")]


def test_hanging_up_before_any_answer_cancels_the_upstream_call(person, upstream):
    upstream.script.append(Answer([STALL], status=None))
    with pytest.raises(httpx2.ReadTimeout):
        person.http.post(PATHS["chat"], json={}, timeout=2)
    assert upstream.received[0].hung_up.wait(20)
    assert "Traceback" not in person.served.log


def test_a_silent_upstream_times_out_in_each_protocols_shape(sqlite_home):
    with chat_upstream() as upstream:
        person = Person(Served(sqlite_home, upstream_timeout_seconds=0.5, **upstream.settings))
        upstream.script += [Answer([STALL], status=None), Answer([b'{"id":', STALL], headers={})]
        reply = person.post("chat", "I keep bees")
        assert (reply.status_code, set(reply.json()["error"])) == (504, {"message", "type", "param", "code"})
        reply = person.post("messages", "I keep bees")
        assert (reply.status_code, reply.json()["type"], reply.json()["error"]["type"]) == (
            504,
            "error",
            "timeout_error",
        )
        for protocol in PATHS:
            upstream.script.append(Answer([*reply_events(protocol, "Half a reply")[:2], STALL]))
            with pytest.raises(API_ERRORS, match="sent nothing"):
                person.say(protocol, "I keep bees", stream=True)
        assert person.lines(at_least=1) == [("user", "I keep bees")]


def test_an_upstream_that_is_not_set_or_not_there_is_named(sqlite_home):
    person = Person(Served(sqlite_home, openai_upstream_url=f"http://me:hunter2@127.0.0.1:{free_port()}"))
    with pytest.raises(anthropic.APIStatusError, match="Set ANTHROPIC_UPSTREAM_URL") as caught:
        person.say("messages", "I keep bees")
    assert (caught.value.status_code, caught.value.response.headers["x-should-retry"]) == (503, "false")
    with pytest.raises(openai.APIStatusError, match="Cannot reach the upstream") as caught:
        person.say("chat", "I keep bees")
    assert caught.value.status_code == 502
    assert "hunter2" not in str(caught.value) + person.served.log
    assert person.lines() == []
