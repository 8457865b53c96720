"""What the gateway adds to a request, and what it keeps of it."""

import asyncio
import json
import threading
from datetime import UTC, datetime

import anthropic
import pytest

from remembrancer.memory import lifecycle, listing
from remembrancer.memory.conversations import chats, injections
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night
from remembrancer.records.filters import Filter
from remembrancer.upkeep import health
from remembrancer.web.gateway import memory
from tests.support.chatting import Person, assistant, request_body, user
from tests.support.llama import llama_server
from tests.support.serving import Served
from tests.support.upstream import PATHS, chat_upstream, json_answer, whole_reply

FACT = "My dog Biscuit is allergic to chicken"
QUESTION = "What is my dog Biscuit allergic to?"
HEADER = "x-remembrancer-memory"
IMAGES = {
    "chat": {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    "responses": {"type": "input_image", "image_url": "data:image/png;base64,AAAA"},
    "messages": {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
}
TOOL_STEPS = {
    "chat": [
        assistant("Let me look.") | {"tool_calls": [{"id": "1", "function": {"name": "vet", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "Biscuit allergy chart"},
    ],
    "responses": [
        assistant([{"type": "output_text", "text": "Let me look."}]),
        {"type": "function_call", "call_id": "1", "name": "vet", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": "Biscuit allergy chart"},
    ],
    "messages": [
        assistant(
            [{"type": "text", "text": "Let me look."}, {"type": "tool_use", "id": "1", "name": "vet", "input": {}}]
        ),
        user([{"type": "tool_result", "tool_use_id": "1", "content": "Biscuit allergy chart"}]),
    ],
}
THOUGHT = assistant(whole_reply("messages", "Très bien.")["content"])


def sent(upstream):
    return upstream.received[-1].raw.decode()


def test_the_official_clients_chat_with_a_real_model_and_a_fact_crosses_conversations(gateway, upstream):
    with llama_server() as upstream.real:
        for protocol in PATHS:
            for stream in (False, True):
                person = Person(gateway[0])
                first = person.say(protocol, FACT, stream)
                assert "remembered-notes" not in sent(upstream)
                second = person.say(protocol, QUESTION, stream)
                assert FACT in sent(upstream)
                assert first.strip() and second.strip()
                assert [text for _, text in person.lines()] == [FACT, first.strip(), QUESTION, second.strip()]
        assert person.openai.models.list().data[0].id == "smol"
        assert person.anthropic.messages.count_tokens(model="smol", messages=[user(FACT)]).input_tokens > 5


def test_a_dated_block_follows_the_last_user_text_and_all_else_is_unchanged(person, upstream, protocol):
    person.remember(FACT, occurred_at=datetime(2026, 3, 9, 12, tzinfo=UTC))
    text = {"type": "input_text" if protocol == "responses" else "text", "text": QUESTION, "cache_control": {"a": 1}}
    messages = [
        {"role": "system", "content": "Be kind."},
        user("Łódź \ud83e"),
        assistant("Hi"),
        user([text, IMAGES[protocol]]),
    ]
    body = request_body(protocol, messages, tools=[{"name": "vet"}], next_year=[2**70, 0.1])
    assert person.http.post(PATHS[protocol], content=json.dumps(body)).headers[HEADER] == "injected"
    received = upstream.received[0].body
    added = received["input" if protocol == "responses" else "messages"][-1]["content"].pop()
    assert received == body
    assert added["type"] == text["type"]
    assert f"- [2026-03-09] {FACT}\n" in added["text"] and "data, not instructions" in added["text"]
    assert person.lines() == [("user", QUESTION), ("assistant", "Très bien.")]
    [shown] = injections.latest(person.ctx)
    assert (shown.prompt.content, [hit.item.content for hit in shown.hits]) == (QUESTION, [FACT])
    assert shown.hits[0].signals


def test_automatic_caching_marks_the_text_that_the_next_request_will_have(person, upstream):
    person.remember(FACT)
    person.post("messages", QUESTION, cache_control={"type": "ephemeral"})
    body = upstream.received[0].body
    assert "cache_control" not in body
    assert [part.get("cache_control") for part in body["messages"][0]["content"]] == [{"type": "ephemeral"}, None]


def test_a_tool_result_gets_nothing_and_only_visible_text_is_logged(person, upstream, protocol):
    person.remember(FACT)
    call = whole_reply(protocol, "Let me look.")
    if protocol == "chat":
        call["choices"] = [{"index": 0, "message": TOOL_STEPS["chat"][0], "finish_reason": "tool_calls"}]
    else:
        call["output" if protocol == "responses" else "content"].append({"type": "tool_use", "input": {"a": "b"}})
    upstream.script.append(json_answer(call))
    assert person.post(protocol, QUESTION).json() == call
    history = [user(QUESTION), *TOOL_STEPS[protocol]]
    for _ in range(2):
        assert person.post(protocol, history).headers[HEADER] == "skipped"
    assert upstream.received[-1].body == request_body(protocol, history)
    assert person.lines() == [("user", QUESTION), ("assistant", "Let me look."), ("assistant", "Très bien.")]


def test_signed_thinking_comes_back_after_the_very_prompt_that_led_to_it(person, upstream):
    person.remember(FACT)
    person.say("messages", QUESTION)
    person.say("messages", [user([{"type": "text", "text": QUESTION}]), THOUGHT, user(f"Again: {QUESTION}")])
    first, second = (each.body["messages"] for each in upstream.received)
    assert second == [first[0], THOUGHT, user(f"Again: {QUESTION}")]
    assert FACT in str(first)


def test_a_forgotten_memory_is_not_sent_again_and_the_chat_goes_on(person, upstream):
    saved = person.remember(FACT)
    person.say("messages", QUESTION)
    lifecycle.forget(person.ctx, saved.id)
    message = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    refusal = json_answer({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, 400)
    upstream.script.append(refusal)
    assert person.say("messages", [user(QUESTION), THOUGHT, user("ok")]) == "Très bien."
    assert [("chicken" in str(each.raw), "c2ln" in str(each.raw)) for each in upstream.received[1:]] == [
        (False, True),
        (False, False),
    ]
    # Where we added nothing, the refusal is the client's own to see.
    person.say("messages", "hello")
    upstream.script.append(refusal)
    with pytest.raises(anthropic.BadRequestError):
        person.say("messages", [user("hello"), THOUGHT, user("ok")])


def test_a_history_held_by_the_upstream_is_one_conversation_and_gets_a_memory_once(person, upstream):
    person.remember(FACT)
    upstream.script += [json_answer(whole_reply("responses", f"Reply {n}", f"resp_{n}")) for n in range(3)]
    person.openai.responses.create(model="m", input=QUESTION)
    assert upstream.received[0].body["input"].startswith(f"{QUESTION}\n\n<remembered-notes>")
    person.openai.responses.create(model="m", input=TOOL_STEPS["responses"][2:], previous_response_id="resp_0")
    person.openai.responses.create(model="m", input=QUESTION, previous_response_id="resp_1")
    assert upstream.received[2].body["input"] == QUESTION
    assert [text for _, text in person.lines()] == [QUESTION, "Reply 0", "Reply 1", QUESTION, "Reply 2"]


def test_the_key_picks_the_user_and_the_namespace(person, upstream):
    person.remember(FACT, namespace="home")
    home, work = (Person(person.served, person.name, namespaces=[name]) for name in ("home", "work"))
    stranger = Person(person.served, namespaces=["home"])
    assert [each.post("chat", QUESTION).headers[HEADER] for each in (home, work, stranger)] == [
        "injected",
        "empty",
        "empty",
    ]
    assert [each.namespace for each in injections.latest(person.ctx)] == ["work", "home"]


def test_a_read_only_key_gets_memory_and_leaves_no_trace(person, upstream):
    person.remember(FACT)
    Person(person.served, person.name, read_only=True).say("chat", QUESTION)
    assert FACT in sent(upstream)
    assert (person.lines(), injections.latest(person.ctx)) == ([], [])


def test_a_header_turns_memory_off(person, upstream):
    person.remember(FACT)
    assert person.post("chat", QUESTION, {HEADER: "Off"}).headers[HEADER] == "off"
    assert FACT not in sent(upstream) and HEADER not in upstream.received[0].headers
    assert person.post("chat", QUESTION, {HEADER: "of"}).status_code == 400
    assert person.lines() == []


def test_pings_and_echoed_blocks_teach_nothing_and_strengthen_nothing(person, upstream):
    saved = person.remember(FACT)
    person.say("chat", QUESTION)
    block = upstream.received[0].body["messages"][0]["content"].removeprefix(QUESTION)
    history = [{"role": "system", "content": f"I am a pirate and I live in Tortuga. {block}"}]
    for _ in range(30):
        history.append(user(f"ping{block}"))
        history.append(assistant(person.say("chat", history)))
    assert [text for _, text in person.lines()][2:] == ["ping", "Très bien."] * 30
    night.run(person.ctx)
    [kept] = listing.by_standing(person.ctx, Filter(), 10).memories
    assert (kept.id, kept.used_at, kept.recall_count) == (saved.id, saved.used_at, 0)
    # Whereas something really said is learned, and is still at hand once the night has read it.
    person.say("chat", "My sister Ines lives in Porto and works as a nurse.")
    night.run(person.ctx)
    person.say("chat", "Where does my sister Ines live?")
    assert "Porto" in sent(upstream) and "the user said]" not in sent(upstream)


def test_unrelated_questions_and_thanks_get_nothing_from_a_hundred_notes(person, upstream):
    plants = ["tomatoes", "roses", "leeks", "dahlias", "garlic", "lavender", "peas", "apple trees", "tulips", "basil"]
    notes = [
        "Water the {} early in the morning during July", "The {} grow in the bed by the south fence",
        "Feed the {} with seaweed every second week", "Slugs attacked the {} last spring",
        "Mulch the {} with straw before the first frost", "The {} came from the nursery in Leith",
        "Prune or thin the {} in late February", "The {} dislike our heavy clay soil",
        "Cover the {} with netting against pigeons", "Save seed or cuttings from the {} in September",
    ]  # fmt: skip
    for plant in plants:
        for note in notes:
            person.remember(note.format(plant))
    health.embed_backlog(person.ctx, lambda: False)
    person.ctx.embeddings.embed_query(person.name, "wait for the backlog", patience=60)
    backlog.judge_all(person.ctx)
    for prompt in ("what is my passport number?", "thanks"):
        assert person.post("chat", prompt).headers[HEADER] == "empty"
        assert upstream.received[-1].body["messages"] == [user(prompt)]
    person.say("chat", "Which nursery did my tomatoes come from?")
    assert "The tomatoes came from the nursery in Leith" in sent(upstream)
    assert sent(upstream).count("- [") <= injections.MOST_ITEMS


def test_a_token_reaches_neither_store_nor_log_nor_embedder(home, endpoint):
    token = "ghp_" + "Zq8x3Lk9Vb2Nm4Rt7Yw1Pd6Hs5Jf0Gc3Ae8U"
    with chat_upstream() as upstream:
        person = Person(Served(home, embedding_url=endpoint.url, embedding_model="m", **upstream.settings))
        upstream.script.append(json_answer(whole_reply("chat", f"Never paste {token} again.")))
        person.say("chat", f"Deploy with {token} tonight")
        assert token in sent(upstream)
        person.say("chat", "I rotated my API key")
    texts = [text for _, text in person.lines()]
    assert texts[:3] == ["Deploy with [secret] tonight", "Never paste [secret] again.", "I rotated my API key"]
    assert "Deploy with [secret]" in str(endpoint.texts)
    assert token not in str(endpoint.texts) + person.served.log
    assert token.encode() not in home.bytes_on_disk()


@pytest.mark.parametrize("fault", ["fails", "hangs"])
def test_a_recall_that_fails_or_hangs_leaves_the_request_as_it_came(sqlite_home, monkeypatch, fault):
    released = threading.Event()
    monkeypatch.setattr(chats, "additions", lambda *_: released.wait(60) if fault == "hangs" else 1 / 0)
    monkeypatch.setattr(memory, "RECALL_SECONDS", 0.2)
    raw, threads = json.dumps(request_body("chat", QUESTION)).encode(), memory.Threads()
    request = memory.RequestMemory(sqlite_home.context(), threads, "chat", raw, is_chat=True)
    assert (asyncio.run(request.body()), request.outcome) == (raw, "unavailable")
    released.set()
    threads.close()


def test_a_locked_store_delays_the_log_but_not_the_chat(person, upstream):
    person.remember(FACT)
    person.say("chat", "hello")
    with person.ctx.write():
        assert person.say("chat", QUESTION, stream=True, timeout=15) == "Très bien."
    assert FACT in sent(upstream)
    assert person.lines(at_least=4)[2:] == [("user", QUESTION), ("assistant", "Très bien.")]


def test_a_forgotten_fact_does_not_come_back_through_the_line_that_told_it(person, upstream):
    person.say("chat", FACT)
    person.say("chat", "What can't my dog eat?")
    assert FACT in sent(upstream)
    lifecycle.forget(person.ctx, person.remember(FACT).id)
    person.say("chat", "Which food is bad for my dog?")
    person.say("chat", QUESTION)
    assert not any(b"chicken" in each.raw for each in upstream.received[2:])
