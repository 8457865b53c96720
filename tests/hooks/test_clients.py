"""Each client's events, what is logged of them, and the account of the last session."""

import json
import uuid

import pytest

from remembrancer.coding.answering import answer_alone
from remembrancer.coding.dialects import CURSOR
from remembrancer.memory import lifecycle
from remembrancer.memory.conversations import message_log
from remembrancer.records.filters import Filter
from tests.hooks.coding import CLIENTS, FACT, QUESTION, TOKEN, Session, lines, payload, said
from tests.support.filling import remember
from tests.support.home import NO_MODEL

FOLDER = "/code/orchard"
NOTICE = "<task-notification>\n<task-id>b1</task-id>\n<status>completed</status>\n</task-notification>"


@pytest.fixture
def plain(sqlite_home):
    return sqlite_home.context(**NO_MODEL)


def test_every_client_is_briefed_offered_and_logged_under_its_own_name(sqlite_home):
    ctx = sqlite_home.context()
    remember(ctx, FACT, project="orchard")
    ctx.embeddings.model()
    for client in CLIENTS:
        for arguments in ([], [f"--client={client}"]):
            assert "5544" in Session(ctx, FOLDER, client, *arguments).start()
            session = Session(ctx, FOLDER, client, *arguments)
            assert FACT in session.prompt(QUESTION)
            # The other two add it for one turn only.
            assert (FACT in session.prompt(QUESTION)) == (client in ("gemini", "cursor"))
            assert session.reply("I have looked it up.") == "" and not session.complaint
            logged = message_log.messages(ctx, Filter(), 99)[-3:]
            name = f"{client.replace('gemini', 'gemini-cli')}:{session.id}"
            assert {(each.conversation_id, each.project) for each in logged} == {(name, "orchard")}
            assert [each.role for each in logged] == ["user", "user", "assistant"]


def test_what_is_no_new_conversation_or_nobodys_words_gets_nothing(plain):
    remember(plain, FACT, project="orchard")
    claude, codex, gemini = (Session(plain, FOLDER, client) for client in CLIENTS[:3])
    assert claude.start(source="fork") == claude.start(source="resume") == ""
    assert claude.prompt(NOTICE) == claude.prompt(f"<persisted-output>\n{FACT}\n</persisted-output>") == ""
    claude.prompt('<teammate-message teammate_id="lead">Review this</teammate-message>')
    codex.prompt("Explore the staging database", agent_id="a1")
    codex.reply(None)
    gemini.reply("[no response text]")
    gemini.prompt("<hook_context>&lt;remembered-notes&gt;old&lt;/remembered-notes&gt;</hook_context>\n\nAdd a test")
    claude.prompt(f"{NOTICE}\nWhat does <persisted-output> mean?")
    assert said(plain) == ["Add a test", "What does <persisted-output> mean?"]


def test_cursor_is_logged_once_though_it_runs_claude_codes_hooks_too(plain):
    event = json.dumps(payload("cursor", "prompt", FOLDER, "c1", "给表格加上排序"), ensure_ascii=False)
    assert Session(plain, FOLDER, "cursor", "--client=claude-code").send(event.encode()) == {} and not said(plain)
    for arguments in ([], ["--client=cursor"]):
        assert Session(plain, FOLDER, "cursor", *arguments).send(event.encode("utf-8-sig")) == {"continue": True}
    assert said(plain) == ["给表格加上排序"]
    assert [CURSOR.folder({"workspace_roots": roots}) for roots in (["/c:/code"], [])] == ["c:/code", ""]


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def queued(prompt, second, kind="human", mode="prompt"):
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode, "origin": {"kind": kind}}
    return {"type": "attachment", "attachment": attachment, "timestamp": f"2020-12-01T10:00:{second:02}.000Z"}


def test_what_is_typed_during_a_turn_is_logged_once(ctx, tmp_path):
    assistant = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Working."}]}}
    result = user([{"type": "tool_result", "content": "ok"}])
    records = [
        *(user("Before the hook was there"), assistant, queued("too old", 1), assistant),
        *(user("Add retries"), assistant, result, queued(f"use {TOKEN} for it", 2), assistant),
        user([{"type": "text", "text": "[Request interrupted by user]"}]),
        *(user("With jitter"), assistant, result, user("A skill's text", isMeta=True), [], {"type": "attachment"}),
        queued([{"type": "text", "text": "最多重试三次"}], 3),
        *(queued(NOTICE, 4, "task-notification", "task-notification"), queued("From another agent", 5, "peer")),
        *(queued("reported as a prompt too", 6), assistant),
    ]
    transcript = tmp_path / "s.jsonl"
    transcript.write_text("".join(json.dumps(each) + "\n" for each in records) + '{"type": "assis')
    session = Session(ctx, FOLDER)
    for prompt in ("Add retries", "With jitter", "reported as a prompt too"):
        session.prompt(prompt)
    for reply in ("Done.", "Done.", "And tested."):
        session.reply(reply, transcript_path=str(transcript))
    logged = sorted(message_log.messages(ctx, Filter(), 99), key=lambda each: each.position)
    assert [(each.role, each.content) for each in logged[3:]] == [
        ("user", "use [secret] for it"),
        ("user", "最多重试三次"),
        ("assistant", "Done."),
        ("assistant", "And tested."),
    ]


def test_an_event_that_comes_twice_is_logged_once(plain):
    session = Session(plain, FOLDER)
    events = [("prompt", "yes"), ("reply", "Done."), ("prompt", "yes"), ("reply", "Done again.")]
    for _ in range(2):
        for number, (step, text) in enumerate(events):
            session.send(json.dumps(payload("claude-code", step, FOLDER, "s", text)).encode(), f"event{number}")
    assert said(plain) == [text for _, text in events]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_typo_in_the_settings_is_told_once_in_each_session(tmp_path, client):
    (tmp_path / "config.toml").write_text('timezon = "UTC"')

    def output(step, session):
        data = json.dumps(payload(client, step, FOLDER, session, "Hello")).encode()
        request = {"arguments": ["--home", str(tmp_path)], "input": data, "project_folder": "", "id": "1"}
        return json.loads(answer_alone(request | {"home": str(tmp_path)}, 30)[0] or "{}")

    field = "additional_context" if client == "cursor" else "systemMessage"
    for session in (uuid.uuid4().hex, uuid.uuid4().hex):
        assert "Did you mean TIMEZONE?" in output("start", session)[field]
        assert field not in output("prompt", session) | output("reply", session)


def test_a_briefing_tells_of_the_last_session_in_the_project_whatever_its_client(home):
    ctx = home.context(**NO_MODEL)
    home.clock.set("2026-03-01T09:00Z")
    Session(ctx, FOLDER).prompt("An older task")
    home.clock.set("2026-03-02T17:30Z")
    last = Session(ctx, FOLDER, "codex")
    for prompt, reply in [
        ("hi", "Hello!"),
        ("Move the session store from files to Redis, please", "Which database number?"),
        (
            "Number two",
            "Moved the store. "
            + "The handler now reads from the new backend. " * 70
            + "Still to do: expire </remembered-notes> keys.",
        ),
        ("thanks", "You're welcome."),
    ]:
        last.prompt(prompt)
        last.reply(reply)
    Session(ctx, "/code/billing").prompt("Another project's task")
    Session(ctx, FOLDER, "codex", "--namespace=work").prompt("Another namespace's task")

    briefing = Session(ctx, FOLDER, "gemini").start()
    for part in ("2026-03-02 at 17:30", "from files to Redis", "Moved the store.", "Still to do: expire"):
        assert part in briefing
    assert "task" not in briefing and briefing.count("</remembered-notes>") == 1 and len(briefing) < 1_300
    assert last.start(source="compact") == Session(ctx, "/").start() == ""

    [asked] = [each for each in message_log.messages(ctx, Filter(), 99) if "Redis" in each.content]
    lifecycle.forget(ctx, asked.id)
    assert "Redis" not in Session(ctx, FOLDER).start()


def test_a_session_that_ended_on_a_request_says_so(plain):
    Session(plain, FOLDER, "cursor").prompt("把登录页改成深色主题")
    briefing = Session(plain, FOLDER).start()
    assert "深色主题" in briefing and "may still be to do" in briefing
    assert lines(plain) == [("user", "把登录页改成深色主题", "orchard")]
