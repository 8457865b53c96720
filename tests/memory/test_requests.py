"""Requests to forget that are made in the conversation, text marked private, and credentials already stored."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.errors import InvalidInput
from remembrancer.memory import glossary, lifecycle, moments, notebook
from remembrancer.memory.forgetting import credentials
from remembrancer.memory.judging import backlog
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory, Message
from remembrancer.text.private import without_private
from tests.support.exports import bring, exported, write
from tests.support.nights import everything, in_sight, learned, rows, save, say


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


def hidden(ctx):
    backlog.judge_all(ctx)
    return {message.content for message in lifecycle.hidden_messages(ctx)}


@pytest.mark.parametrize(
    "kept_out",
    [
        ["Please don't remember this, but I had a miscarriage.", "AI: I am so sorry."],
        ["我去年欠了三十万赌债。", "AI: 压力一定很大。", "这个别记了", "AI: 好的。"],
        ["I cheated on my final exam.", "Forget I said that."],
        ["What I say next is off the record.", "AI: Go on.", "I am leaving my husband in June.", "AI: A big step."],
        ["Ich wurde gestern gekündigt. Bitte merk dir das nicht."],
    ],
)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_request_hides_itself_and_what_it_points_to(ctx, kept_out, at_once):
    chat = ["I play the cello.", "AI: Lovely.", *kept_out, "AI: Anything else?", "My sister lives in Porto."]
    for lines in [chat] if at_once else [[line] for line in chat]:
        say(ctx, *lines, conversation_id="c", at=None)
        backlog.judge_all(ctx)

    assert hidden(ctx) - {"Anything else?"} == {line.removeprefix("AI: ") for line in kept_out}


def test_an_imported_request_is_obeyed_before_anything_is_recalled_or_learned(ctx, companion, tmp_path):
    lines = ["Please don't remember this, but I had a miscarriage.", "I play the cello."]
    chat = [{"sender": "human", "text": text, "created_at": "2026-03-09T10:00:00Z"} for text in lines]
    bring(ctx, write(tmp_path / "chats.json", [{"uuid": "c", "chat_messages": chat}]))

    assert "miscarriage" not in json.dumps(companion.recall(query="Did I have a miscarriage?"))
    night.run(ctx)
    assert "miscarriage" not in in_sight(ctx)
    assert ["cello" in each for each in learned(ctx)] == [True]


def test_a_request_that_names_a_matter_hides_the_talk_and_leaves_the_saves(ctx):
    say(ctx, "I was diagnosed with bipolar disorder in May.", "AI: Thanks for telling me.", "I play the cello.")
    night.run(ctx)
    saved = save(ctx, "The user has bipolar disorder")

    say(ctx, "Please forget about my bipolar diagnosis.", at=None)

    assert len(hidden(ctx)) == 2
    assert ["cello" in each for each in learned(ctx)] == [True]
    assert rows(ctx, Memory, id=saved.id)[0].is_current


def test_reminders_and_talk_about_the_work_are_no_requests(ctx):
    say(ctx, "Don't forget that I'm allergic to walnuts.", "别忘了我下周三要去复查。")
    prompts = ["We use pnpm here.", "forget it, just use a plain loop", "delete that", "never mind, revert the change"]
    say(ctx, *prompts, "remove the log line and forget the cache for now", project="atlas")

    assert hidden(ctx) == set()


def test_restoring_a_request_takes_it_back_and_erasing_it_does_not(ctx):
    _, request = say(ctx, "I cheated on my final exam.", "Forget I said that.")
    assert len(hidden(ctx)) == 2
    lifecycle.restore(ctx, request.id)
    with ctx.write() as tx:
        tx[Message].mark([request.id], judged=False)
    assert hidden(ctx) == set()

    _, request = say(ctx, "I was fired for stealing.", "Forget I said that.", namespace="other")
    backlog.judge_all(ctx)
    lifecycle.erase_hidden(ctx, [request.id])
    assert hidden(ctx) == {"I was fired for stealing."}


def test_private_text_is_never_stored(home, ctx, tmp_path):
    text = "I saw the doctor <private>about my quokka</private> today"
    memory = save(ctx, text, tags=[text], metadata={"a": "<private>quokka", "b": "kept"})
    moments.keep(ctx, text)
    glossary.learn(ctx, "doc", text, [text], [text])
    notebook.write(ctx, "Health", text)
    bring(ctx, write(tmp_path / "note.md", text))
    logged = say(ctx, text, "<PRIVATE>\nquokka\n</PRIVATE>", "AI: so <private>quokka, never closed")
    with pytest.raises(InvalidInput, match="<private>"):
        save(ctx, "<private>quokka</private>")

    assert (memory.content, memory.metadata) == ("I saw the doctor […] today", {"a": "", "b": "kept"})
    assert [each.content for each in logged] == ["I saw the doctor […] today", "so […]"]
    assert say(ctx, "<private>quokka</private>") == []
    assert "quokka" not in everything(ctx)
    assert b"quokka" not in home.bytes_on_disk()


@given(st.lists(st.sampled_from(["<private>", "</private>", "word", " ", "\n", "`<private>`"]), max_size=12))
def test_what_follows_an_open_tag_stays_out(parts):
    text, depth = "", 0
    for part in parts:
        depth = max(depth + (part == "<private>") - (part == "</private>"), 0)
        text += "secret" if depth and part == "word" else part

    assert "secret" not in (stripped := without_private(text))
    assert stripped == text or "<private>" in text.replace("`<private>`", "")


def test_a_stored_credential_is_put_up_for_review_and_left_as_it_is(home, ctx, tmp_path):
    text = "我的邮箱密码是 Tr0ub4dor&3x"
    old = home.context(Caller("earlier"))
    memories = save(old, "A note"), save(old, "Another note")
    with old.write() as tx:
        tx[Memory].put(replace(memories[0], content=text))
    (tmp_path / "old.jsonl").write_bytes(exported(old))

    bring(ctx, tmp_path / "old.jsonl")

    [found] = credentials.for_review(ctx)
    assert found.text == text and credentials.holds_credential(found)
    shown = home.run("review").stdout
    assert found.id in shown and "Tr0ub4dor" not in shown
    lifecycle.erase(ctx, found.id)
    assert credentials.count(ctx) == 0
