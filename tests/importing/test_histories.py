"""Exports in several zips, coding agents' sessions, and the chats and memories of smaller apps."""

import re
import subprocess

import pytest

from remembrancer.errors import InvalidInput
from remembrancer.records.items import Message
from tests.support.exports import bring, chatgpt_chat, json_lines, said, stored, texts, upload, write, zipped

DAY = "2026-02-01"
AT = f"{DAY}T10:00:00Z"
TALK = [("user", "Use tabs.", DAY), ("assistant", "Will do.", DAY)]


def test_a_zip_of_zips_gives_its_chats_and_names_the_rest(local):
    inner = zipped({"conversations.json": [chatgpt_chat("a", ("Use tabs.", DAY), ("Will do.", DAY))], "user.json": {}})
    portal = {"report.html": "<p>Report", "User Online Activity/Conversations_1.zip": inner, "Contact/a.csv": "text\nx"}

    report = upload(local, zipped(portal))

    assert (said(local), texts(local), report.skipped["other files of a chat export"]) == (TALK, [], 3)


def test_zips_are_opened_only_so_deep(local):
    data = zipped({"a.md": "A note"})
    for _ in range(3):
        data = zipped({"inner.zip": data})

    with pytest.raises(InvalidInput, match="inside 3 other zips"):
        upload(local, data)


def test_a_folder_of_claudes_zips_gives_its_memories_with_their_projects(local, tmp_path):
    about = "name: jo\ndescription: Her client\nsources: [backfill]\naliases: [Joanna]"
    account = {
        "conversations_memory": "**Personal context**\n\nKeeps bees. They swarm.\n\n*Lately*\n- Is learning Welsh.",
        "project_memories": {"p1": "The rewrite uses Elixir."},
        "memory_files": [
            {"path": "/people/sam.md", "content": "- Is her brother."},
            {"path": "/people/jo.md", "content": f"---\n{about}\n---\n- [stated] Pays late"},
        ],
    }
    write(tmp_path / "in/memories-000.zip", zipped({"memories/u.json": account}))
    write(tmp_path / "in/projects-000.zip", zipped({"projects/p1.json": {"uuid": "p1", "name": "Shop", "docs": []}}))

    bring(local, tmp_path / "in")

    assert [(each.content, each.project) for each in stored(local)] == [
        ("Keeps bees. They swarm.", ""),
        ("Is learning Welsh.", ""),
        ("The rewrite uses Elixir.", "Shop"),
        ("sam\n\n- Is her brother.", ""),
        ("jo\n\n- [stated] Pays late\n\naliases: Joanna\ndescription: Her client", ""),
    ]
    assert bring(local, tmp_path / "in").stored == {}


def test_claudes_design_chats_are_logged(local):
    message = {"uuid": "m", "role": "user", "content": {"role": "user", "content": "Use tabs."}, "created_at": AT}

    upload(local, zipped({"design_chats/c.json": {"uuid": "c", "title": "Logo", "messages": [message]}}))

    assert said(local) == TALK[:1]


def test_claudes_manifest_is_explained_under_any_name(local):
    manifest = {"version": "1.0", "data_files": [{"export_url": "https://example.com/1", "category": "memories"}]}

    with pytest.raises(InvalidInput, match="download the zips"):
        upload(local, manifest, "export (1).json")


def codex(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def codex_sent(role, text):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_item(kind, text):
    return codex("event_msg", type="item_completed", item={"type": kind, "content": [{"type": "Text", "text": text}]})


def gemini(its_id, kind, content, **more):
    return {"id": its_id, "timestamp": AT, "type": kind, "content": content} | more


def tavern(text, sent, **more):
    return {"name": "Wren", "is_user": False, "send_date": sent, "mes": text} | more


CODEX = [codex("session_meta", id="s", cwd="/code/kiln"), codex_sent("user", "# AGENTS.md instructions for /code")]
GEMINI = {"sessionId": "s", "projectHash": "h"}
WEBUI = {
    "1": {"role": "user", "content": "Use tabs.", "parentId": None},
    "2": {"role": "assistant", "content": '<details type="reasoning">Hm</details>\nWill do.', "parentId": "1"},
    "3": {"role": "assistant", "content": "Retried away", "parentId": "1"},
}
CHATS = {
    "Codex events": [
        *CODEX,
        codex_sent("user", "Use tabs."),
        codex("event_msg", type="user_message", message="# Open tabs: a.py\n## My request for Codex:\nUse tabs."),
        codex("event_msg", type="agent_message", message="Will do."),
        codex("event_msg", type="user_message", message="Taken back"),
        codex("event_msg", type="thread_rolled_back", num_turns=1),
    ],
    "Codex items": [*CODEX, codex_item("UserMessage", "Use tabs."), codex_item("AgentMessage", "Will do.")],
    "Codex without events": [*CODEX, codex_sent("user", "Use tabs."), codex_sent("assistant", "Will do.")],
    "Gemini object": [GEMINI | {"messages": [gemini("1", "user", "Use tabs."), gemini("2", "gemini", "Will do.")]}],
    "Gemini log": [
        GEMINI,
        gemini("0", "user", [{"text": "<session_context>Today is"}]),
        gemini("1", "user", [{"text": "Use tabs."}, {"text": "<hook_context>Notes</hook_context>"}]),
        gemini("2", "gemini", ""),
        gemini("2", "gemini", [{"text": "Hm", "thought": True}, {"text": "Will do."}]),
        gemini("3", "info", "An update is ready"),
        gemini("4", "user", "Taken back"),
        {"$rewindTo": "4"},
        {"$set": {"messages": [gemini("5", "user", "<state_snapshot>"), gemini("6", "gemini", "Will do.")]}},
    ],
    "Gemini log, compressed": [
        GEMINI,
        gemini("1", "user", "Use tabs."),
        gemini("2", "gemini", "Will do."),
        gemini("3", "user", "<scratchpad>Hm</scratchpad><state_snapshot>Tabs</state_snapshot>"),
        gemini("4", "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        gemini("5", "user", [{"text": "Use tabs."}, {"text": "--- Content from referenced files ---"}]),
        gemini("6", "gemini", [{"text": "Will do."}]),
        {"$patch": {"removeIds": ["1", "2"]}},
    ],
    "Open WebUI": [{"id": "c", "created_at": 1769940000, "chat": {"history": {"currentId": "2", "messages": WEBUI}}}],
    "SillyTavern": [
        {"user_name": "unused", "chat_metadata": {}},
        tavern("Use tabs.", "February 1, 2026 2:20pm", is_user=True, is_system=True),
        tavern("Help", AT, is_system=True, extra={"type": "help"}),
        tavern("Will do.", "2026-2-1 @14h 56m 50s 682ms", swipes=["Swiped away", "Will do."]),
    ],
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Use tabs."}], "created_at": AT},
        {"role": "assistant", "content": "<think>Hm</think>Will do."},
    ],
    "messages in an object": [
        {"date": DAY, "messages": [{"role": "user", "parts": ["Use tabs."]}, {"role": "model", "parts": ["Will do."]}]}
    ],
    "ChatGPT, undated": [chatgpt_chat("a", ("Use tabs.", None), ("Will do.", None)) | {"update_time": 1769940000}],
}


@pytest.mark.parametrize("records", CHATS.values(), ids=CHATS)
def test_a_history_gives_what_was_said_and_nothing_twice(local, records):
    data = json_lines(records).encode()

    assert upload(local, data, "chat.jsonl").errors == []
    assert (said(local), texts(local)) == (TALK, [])
    assert upload(local, data, "chat.jsonl").stored == {}


@pytest.mark.parametrize(
    "records",
    [
        [codex("session_meta", source={"subagent": "review"}), codex_item("UserMessage", "Review this")],
        [GEMINI | {"kind": "subagent"}, gemini("1", "user", "Review this")],
        [{"session_id": "s", "ts": 1769940000, "text": "Fix the header"}],
    ],
    ids=range(3),
)
def test_a_file_in_which_the_person_says_nothing_new_is_an_error(local, records):
    with pytest.raises(InvalidInput, match="holds no message or memory"):
        upload(local, json_lines(records).encode(), "session.jsonl")


def claude_code(number, folder="/code/kiln", **line):
    return {"type": "user", "sessionId": "s", "uuid": str(number), "cwd": str(folder), "timestamp": AT} | line


def test_the_clients_notices_are_not_the_persons_words_but_what_they_type_during_a_turn_is(local):
    def queued(number, prompt, kind):
        attachment = {"type": "queued_command", "commandMode": "prompt", "origin": {"kind": kind}, "prompt": prompt}
        return claude_code(number, type="attachment", attachment=attachment)

    lines = [
        claude_code(1, message={"content": "<persisted-output>Too large</persisted-output>"}),
        claude_code(2, message={"content": "<task-notification>Done</task-notification>"}),
        claude_code(3, message={"content": "I found it"}, origin={"kind": "peer"}),
        queued(4, "A task has ended", "task-notification"),
        queued(5, [{"type": "text", "text": "Use tabs."}], "human"),
    ]
    upload(local, json_lines(lines).encode())

    assert said(local) == TALK[:1]


def test_sessions_notes_and_commits_of_one_repository_share_its_project(local, tmp_path):
    web = tmp_path / "my.app" / "web"
    web.mkdir(parents=True)
    git = ["git", "-C", web.parent, "-c", "user.name=Ann", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Begin"], check=True)
    write(tmp_path / "in/-code-web/s.jsonl", json_lines([claude_code(1, web, message={"content": "One"})]))
    write(tmp_path / "in/-code-web/memory/MEMORY.md", "Deploy with make.")
    # Its transcripts are gone.
    write(tmp_path / "in" / re.sub("[^A-Za-z0-9]", "-", str(web)) / "memory/style.md", "Use tabs.")
    write(tmp_path / "in/codex.jsonl", json_lines([codex("session_meta", cwd=str(web)), codex_sent("user", "Two")]))
    write(tmp_path / "in/gemini/chats/session.json", GEMINI | {"messages": [gemini("1", "user", "Three")]})
    write(tmp_path / "in/gemini/.project_root", str(web))

    bring(local, tmp_path / "in")
    bring(local, web.parent)

    assert [each.project for each in stored(local) + stored(local, Message)] == ["my.app"] * 6
    assert stored(local)[-1].metadata["author"] == "Ann"


@pytest.mark.parametrize("rest", [{}, {"memory_categories": [], "categories": [{"id": "c", "name": "food"}]}])
def test_openmemory_keeps_its_states(local, rest):
    states = {"Likes figs": "active", "Owes Sam 50": "deleted", "Smokes": "paused"}
    memories = [{"id": text, "content": text, "state": state, "category_ids": ["c"]} for text, state in states.items()]

    upload(local, zipped({"memories.json": {"user": {"user_id": "t"}, "memories": memories} | rest}))

    assert [each.status for each in stored(local)] == ["active", "trashed", "archived"]
    assert stored(local)[0].tags == (("food",) if rest else ())
