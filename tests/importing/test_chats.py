"""Importing conversations."""

import json

from remembrancer.memory import lifecycle, runs, saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Draft
from remembrancer.records.items import Message
from tests.support.exports import (
    TOKEN,
    bring,
    chatgpt_chat,
    chatgpt_node,
    json_lines,
    said,
    stored,
    upload,
    write,
    zipped,
)
from tests.support.home import NO_MODEL

GREEN = ("Paint the shed green.", "2024-05-03")
GREY = ("Make it grey instead.", "2024-05-09")


def test_three_chats_are_counted_and_a_second_import_adds_nothing(ctx, tmp_path):
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Try Lisbon."}, {"type": "tool_use"}]
    chats = [
        {"uuid": "a", "chat_messages": [{"sender": "human", "text": "Hello", "created_at": "2024-01-02T10:00:00Z"}]},
        {"uuid": "b", "name": "", "chat_messages": []},
        {
            "uuid": "c",
            "created_at": "2024-02-03T10:00:00.123456+00:00",
            "chat_messages": [{"sender": "assistant", "text": "Hmm Try Lisbon.", "content": blocks}],
        },
    ]
    path = write(tmp_path / "conversations.json", chats)

    first, second = bring(ctx, path), bring(ctx, path)

    assert (first.formats, first.stored, first.skipped) == (
        ["Claude export"],
        {"messages": 2},
        {"empty conversations": 1},
    )
    assert (second.stored, second.skipped["already there"]) == ({}, 2)
    assert said(ctx) == [("user", "Hello", "2024-01-02"), ("assistant", "Try Lisbon.", "2024-02-03")]


def test_a_chat_that_grew_adds_only_its_new_line_under_its_own_date(ctx):
    upload(ctx, [chatgpt_chat("shed", GREEN)])
    report = upload(ctx, [chatgpt_chat("shed", GREEN, GREY)])

    assert (report.stored, report.skipped) == ({"messages": 1}, {"already there": 1})
    assert said(ctx) == [("user", *GREEN), ("assistant", *GREY)]


def test_only_what_was_said_on_the_live_branch_is_kept(local):
    speech = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, {"text": "What is this?"}, None]}
    mapping = {
        "root": {"parent": None, "message": None},
        "profile": chatgpt_node("root", "user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        "dropped": chatgpt_node("profile", "user", "An edited prompt", "2024-03-09"),
        "asked": chatgpt_node("profile", "user", speech, "2024-03-01"),
        "thought": chatgpt_node("asked", "assistant", {"content_type": "thoughts", "thoughts": []}),
        "call": chatgpt_node("thought", "assistant", {"content_type": "code", "text": "search()"}, recipient="web"),
        "result": chatgpt_node("call", "tool", "Results"),
        "answer": chatgpt_node(
            "result", "assistant", 'A \ue200entity\ue202["bird","wren",0]\ue201.\ue200cite\ue202t0\ue201'
        ),
    }
    report = upload(local, [{"current_node": "answer", "mapping": mapping}])

    assert sorted(report.skipped.values()) == [1, 4]
    assert said(local) == [("user", "What is this?", "2024-03-01"), ("assistant", "A wren.", "2024-03-01")]


def test_without_a_current_node_the_latest_leaf_is_live_and_a_circle_of_parents_ends(local):
    mapping = {"new": chatgpt_node(None, "user", *GREY), "old": chatgpt_node(None, "user", *GREEN)}
    circle = {"a": chatgpt_node("a", "user", "Round and round", "2024-06-01")}
    upload(local, [{"current_node": None, "mapping": mapping}, {"current_node": "a", "mapping": circle}])

    assert said(local) == [("user", *GREY), ("user", "Round and round", "2024-06-01")]


def test_a_retried_claude_answer_leaves_only_the_last(local):
    turns = [("q", "root", "human", "Where to?"), ("a1", "q", "assistant", "Oslo"), ("a2", "q", "assistant", "Porto")]
    keys = ("uuid", "parent_message_uuid", "sender", "text")
    upload(local, [{"uuid": "c", "chat_messages": [dict(zip(keys, turn, strict=True)) for turn in turns]}])

    assert [text for _, text, _ in said(local)] == ["Where to?", "Porto"]


def test_a_zip_with_split_files_is_read_in_place_without_its_other_files(local, tmp_path):
    members = {
        "export/conversations-000.json": [chatgpt_chat("one", GREEN)],
        "export/conversations-001.json": [chatgpt_chat("two", GREY)],
        "export/user.json": {"email": "a@example.org"},
        "export/message_feedback.json": [{"content": "{}"}],
        "export/file-1/upload.txt": "An attachment",
        "__MACOSX/export/._conversations-000.json": b"\0\5",
        "../escaped.md": "Outside",
    }
    report = bring(local, write(tmp_path / "in" / "download", zipped(members)))

    assert report.stored == {"messages": 2}
    assert report.skipped == {"other files of a chat export": 3, "hidden files and folders": 2}
    assert not list(tmp_path.rglob("escaped.md")) + list(tmp_path.rglob("conversations*"))


def transcript_line(number, kind, content, session="s1", **more):
    message = {"content": content, "id": more.pop("reply", None)}
    time = f"2024-07-01T10:{number:02}:00.000Z"
    common = {"uuid": f"u{number}", "sessionId": session, "cwd": "C:\\code\\shop", "timestamp": time}
    return {"type": kind, "message": message} | common | more


TRANSCRIPT = [
    {"type": "summary", "summary": "Tests", "leafUuid": "x"},
    transcript_line(1, "user", "Caveat", isMeta=True),
    transcript_line(2, "user", "<command-name>/model</command-name>"),
    transcript_line(3, "user", "<system-reminder>Be brief</system-reminder>Why is CI red?"),
    transcript_line(4, "assistant", [{"type": "text", "text": "A flaky test."}], reply="m1"),
    transcript_line(5, "assistant", [{"type": "tool_use", "input": {}}], reply="m1"),
    transcript_line(6, "assistant", [{"type": "text", "text": "I fixed it."}], reply="m1"),
    transcript_line(7, "user", [{"type": "tool_result", "content": "ok"}]),
    transcript_line(8, "user", "Search the code", isSidechain=True),
    transcript_line(9, "user", "Thanks"),
]


def test_transcripts_give_prompts_and_replies_by_project(local, tmp_path):
    write(tmp_path / "projects/shop/s1.jsonl", json_lines(TRANSCRIPT))
    write(tmp_path / "projects/shop/s1/tool-results/long.txt", "Tool output")
    write(tmp_path / "projects/shop/s2.jsonl", json_lines([line | {"sessionId": "s2"} for line in TRANSCRIPT]))

    report = bring(local, tmp_path / "projects")

    assert report.stored == {"messages": 3}
    assert [(each.project, each.content) for each in stored(local, Message)] == [
        ("shop", "Why is CI red?"),
        ("shop", "A flaky test.\n\nI fixed it."),
        ("shop", "Thanks"),
    ]


def test_what_the_hook_logged_is_not_imported_again(sqlite_home, local):
    sqlite_home.clock.set("2024-07-01T10:09:01Z")
    message_log.log(local, [message_log.Line("user", "Thanks […]")], "claude-code:s1")

    report = upload(local, json_lines(TRANSCRIPT).encode())

    assert (report.stored, report.skipped["already there"]) == ({"messages": 2}, 1)


def test_a_very_long_chat_is_known_again_to_its_first_line(local):
    chat = [chatgpt_chat("long", *((f"Line {n}", f"2024-01-{n // 100 + 1:02}") for n in range(600)))]

    assert upload(local, chat).stored == {"messages": 600}
    assert upload(local, chat).stored == {}


def test_importing_again_brings_back_nothing_forgotten_or_erased(ctx):
    chat = [chatgpt_chat("shed", GREEN, GREY)]
    upload(ctx, chat)
    green, grey = stored(ctx, Message)
    lifecycle.forget(ctx, green.id)
    lifecycle.erase(ctx, grey.id)

    assert upload(ctx, chat).stored == {}
    assert [each.status for each in stored(ctx, Message)] == ["archived"]


def test_an_imported_line_that_repeats_a_forgotten_memory_is_hidden(local):
    secret = "My sister Imogen lives in Tromsø."
    lifecycle.forget(local, saving.save(local, Draft(content=secret)).memory.id)

    upload(local, [chatgpt_chat("a", (secret, "2024-01-01")), chatgpt_chat("b", GREEN)])

    assert [each.hidden for each in stored(local, Message)] == [True, False]


def test_a_dry_run_predicts_the_import_and_undo_reverses_it(ctx):
    upload(ctx, [chatgpt_chat("shed", GREEN)])
    chats = [chatgpt_chat("shed", GREEN, GREY), chatgpt_chat("key", (f"Use {TOKEN} now", "2024-06-01"))]

    planned = upload(ctx, chats, dry_run=True)
    assert (len(said(ctx)), len(runs.latest(ctx)), planned.run_id) == (1, 1, None)

    done = upload(ctx, chats)
    assert (done.stored, done.skipped) == (planned.stored, planned.skipped)
    assert said(ctx)[-1][1] == "Use [secret] now"

    runs.undo(ctx, done.run_id)
    assert said(ctx) == [("user", *GREEN)]


def test_the_command_reports_and_keywords_find_the_chat_before_it_is_embedded(sqlite_home, tmp_path):
    path = write(tmp_path / "conversations.json", [chatgpt_chat("shed", GREEN), 7])

    done = sqlite_home.run("import", path, status=1, **NO_MODEL)

    assert "Read: ChatGPT export\nStored messages: 1\nRefused 1" in done.stdout
    assert "remembrancer nightly" in done.stdout
    assert "record 2: it is not an object" in done.stderr
    [found] = json.loads(sqlite_home.run("recall", "shed", "--json", **NO_MODEL).stdout)["excerpts"]
    assert GREEN[0] in json.dumps(found) and GREEN[1] in json.dumps(found)
