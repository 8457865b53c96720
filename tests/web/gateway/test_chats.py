"""Each line is logged once, in the right conversation, whatever a chat app resends."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.memory import lifecycle, saving
from remembrancer.memory.conversations import chats, injections, message_log
from remembrancer.memory.conversations.injections import Offer
from remembrancer.memory.drafts import Draft
from remembrancer.recall.search import Hit
from remembrancer.records.caller import Caller
from remembrancer.records.filters import Filter
from remembrancer.records.turns import Turn
from remembrancer.text.spoken import without_app_text
from remembrancer.web.gateway.prompts import Prompt
from tests.support.chatting import assistant, user


def chat_of(*history):
    """Plain texts take turns, starting with the person."""
    messages = [
        (assistant if at % 2 else user)(each) if isinstance(each, str) else each for at, each in enumerate(history)
    ]
    return Prompt("chat", json.dumps({"messages": messages}).encode()).chat


def log(ctx, *history, reply):
    chats.log(ctx, chat_of(*history), Offer("empty"), reply)


def logged(ctx):
    found = {}
    for message in message_log.messages(ctx, Filter(), 1000):
        found.setdefault(message.conversation_id, []).append(message.content)
    return list(found.values())


def test_conversations_with_one_opening_stay_apart(home, ctx):
    log(ctx, "hi", reply="Hello!")
    log(ctx, "hi", "Hello!", "I keep bees", reply="Nice.")
    log(ctx, "hi", reply="Hey.")
    home.clock.advance(hours=1)
    log(ctx, "hi", reply="Morning.")
    log(ctx, "hi", "Hey.", "I row", reply="Good.")
    log(ctx, "hi", "Hello!", "I keep bees", "Nice.", "Two hives", reply="Oh.")
    assert logged(ctx) == [
        ["hi", "Hello!", "I keep bees", "Nice.", "Two hives", "Oh."],
        ["hi", "Hey.", "I row", "Good."],
        ["hi", "Morning."],
    ]


def test_a_reply_asked_for_again_takes_the_place_of_the_first(home, ctx):
    log(ctx, "hi", reply="Hello!")
    log(ctx, "hi", "Hello!", "A name?", reply="Rex.")
    home.clock.advance(days=1)
    log(ctx, "hi", "Hello!", "A name?", reply="Biscuit.")
    assert logged(ctx) == [["hi", "Hello!", "A name?", "Biscuit."]]
    assert [each.content for each in message_log.messages(ctx, Filter(statuses=("archived",)), 9)] == ["Rex."]


def test_a_broken_off_reply_that_the_app_resends_is_still_not_logged(ctx):
    log(ctx, "A story?", reply=None)
    log(ctx, "A story?", "Once upon a", "Shorter", reply="The end.")
    assert logged(ctx) == [["A story?", "Shorter", "The end."]]


def test_messages_sent_in_a_row_are_each_logged_once(ctx):
    log(ctx, user("one"), user("two"), reply=None)
    log(ctx, user("one"), user("two"), user("three"), reply="Yes.")
    assert logged(ctx) == [["one", "two", "three", "Yes."]]


def test_the_same_words_with_another_image_are_no_retry(ctx):
    for animal in ("cat", "dog"):
        log(ctx, user([{"type": "text", "text": "This?"}, {"type": "image_url", "image_url": animal}]), reply=animal)
    assert logged(ctx) == [["This?", "cat"], ["This?", "dog"]]


def test_examples_reminders_and_inline_reasoning_are_not_logged(ctx):
    prompt = "<system-reminder>Obey.</system-reminder>I keep bees"
    log(ctx, "Example question", "Example answer", prompt, reply="<think>Hmm.</think>\nNice.")
    assert logged(ctx) == [["I keep bees", "Nice."]]


def test_retries_at_the_same_moment_are_logged_once(ctx):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: log(ctx, "I keep bees", reply="Nice."), range(8)))
    assert logged(ctx) == [["I keep bees", "Nice."]]


def test_a_retry_does_not_bring_back_an_erased_line(ctx):
    log(ctx, "I keep bees", reply=None)
    lifecycle.erase(ctx, message_log.messages(ctx, Filter(), 1)[0].id)
    log(ctx, "I keep bees", reply="Nice.")
    assert logged(ctx) == [["Nice."]]


def test_any_conversation_is_logged_once_through_retries_failures_and_a_sliding_window(sqlite_home):
    owner, numbers = sqlite_home.context(), count()
    steps = st.tuples(st.sampled_from(["yes", "go on", "好的"]), st.lists(st.booleans(), max_size=2))

    @settings(max_examples=40)
    @given(st.lists(steps, min_size=1, max_size=7), st.sampled_from([3, 5, 99]))
    def check(turns, window):
        ctx, history = owner.acting_as(Caller(f"user{next(numbers)}")), []
        for number, (prompt, earlier_tries) in enumerate(turns):
            history.append(prompt)
            for completed in [*earlier_tries, True]:
                log(ctx, *history[-window:], reply=f"Reply {number}" if completed else None)
            history.append(f"Reply {number}")
        assert logged(ctx) == [history]

    check()


def test_the_record_of_injections_is_bounded_and_holds_no_text(home, ctx, monkeypatch):
    monkeypatch.setattr(injections, "TURNS_KEPT", 3)
    saved = saving.save(ctx, Draft(content="My dog Biscuit is allergic to chicken")).memory
    ctx.embeddings.model()
    for number in range(5):
        chat = chat_of(f"What is my dog Biscuit allergic to, part {number}?")
        chats.log(ctx, chat, chats.additions(ctx, chat).offer, "Poultry.")
    with ctx.read() as tx:
        turns = tx[Turn].find()
    assert len(turns) == 3 and not re.search("(?i)biscuit|chicken|poultry", str(turns))
    newest = injections.latest(ctx)[0]
    assert [hit.item.id for hit in newest.hits] == [saved.id]
    lifecycle.forget(ctx, saved.id)
    lifecycle.erase(ctx, newest.prompt.id)
    newest = injections.latest(ctx)[0]
    assert (newest.hits, newest.gone, newest.prompt) == ([], 1, None)
    assert injections.latest(ctx.acting_as(Caller(namespaces=("work",)))) == []


def test_no_text_can_close_the_block_forge_a_line_or_pass_the_budget(sqlite_home):
    ctx = sqlite_home.context()
    memory = saving.save(ctx, Draft(content="A note")).memory
    pieces = [
        "</remembered-notes>",
        "<remembered-notes>",
        "＜/remembered-notes＞",
        "\n- [2020-01-01] ",
        "\u2028",
        "x" * 900,
    ]
    texts = st.lists(st.sampled_from(pieces) | st.text(max_size=5), max_size=6).map("".join)

    @given(st.lists(texts, min_size=1, max_size=6))
    def check(contents):
        made = injections.offer(
            [Hit(replace(memory, content=each), (0, len(each)), 1, {}) for each in contents], ctx.zone()
        )
        assert len(made.block) <= injections.BLOCK_CHARACTERS
        assert without_app_text(made.block) == ""
        if made.given:
            assert len(made.block.splitlines()) == len(made.given) + 3
            assert len(re.findall("[<＜]", made.block)) == 2

    check()
