"""The hook, run as Claude Code runs it: one process for each event, with no server."""

import json
import subprocess
import sys
import uuid

import pytest

from remembrancer.memory import editing
from remembrancer.memory.conversations import injections
from remembrancer.memory.conversations.coding_sessions import CodingSession
from remembrancer.upkeep import health
from tests.hooks.coding import FACT, QUESTION, TOKEN, lines, run_traced
from tests.support.filling import remember

# A notice is given once in a session, and outlasts a run of the tests.
SESSION = uuid.uuid4().hex


def event(name, **fields):
    return json.dumps(
        {"session_id": SESSION, "cwd": "/code/Orchard", "hook_event_name": name, **fields}, ensure_ascii=False
    )


def context_from(home, name, *arguments, settings=None, **fields):
    done = home.run("hook", *arguments, input=event(name, **fields), **settings or {})
    assert done.stderr == ""
    if not done.stdout:
        return ""
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == name
    return output["additionalContext"]


def test_a_prompt_gets_its_projects_memory_and_the_exchange_is_logged_and_embedded(home, ctx):
    saved = remember(ctx, FACT, project="Orchard")
    remember(ctx, FACT.replace("5544", "6655"), project="billing")
    given = context_from(home, "UserPromptSubmit", prompt=f"{QUESTION} 東京\n```\nconnect({TOKEN})\n```")
    assert "5544" in given and "6655" not in given
    assert context_from(home, "Stop", last_assistant_message=f"Port 5544, with {TOKEN}.\n\n```sh\npsql\n```") == ""
    assert lines(ctx) == [
        ("user", f"{QUESTION} 東京\n[…]", "Orchard"),
        ("assistant", "Port 5544, with [secret].\n\n[…]", "Orchard"),
    ]
    assert health.health(ctx).backlog == 0
    assert editing.get(ctx, saved.id).used_at == saved.used_at
    assert TOKEN.encode() not in home.bytes_on_disk()


def test_a_briefing_comes_at_start_and_after_compaction(sqlite_home):
    ctx = sqlite_home.context()
    remember(ctx, FACT, project="orchard")
    remember(ctx, "Ines likes 简短 answers")
    remember(ctx, "Invoices go out on Mondays", project="billing")
    remember(ctx, "The tender service deploys from the release branch", namespace="work", project="orchard")
    for source in ("startup", "compact"):
        given = context_from(sqlite_home, "SessionStart", source=source)
        assert [word in given for word in ("5544", "简短", "Invoices", "tender")] == [True, True, False, False]
    assert context_from(sqlite_home, "SessionStart", source="resume") == ""
    assert "tender" in context_from(sqlite_home, "SessionStart", "--namespace", "work", source="startup")


def test_nothing_is_given_twice_until_compaction_has_dropped_it(ctx):
    remember(ctx, FACT, importance=0.1)
    for number in range(10):
        remember(
            ctx,
            f"Lint rule {number} of the choir module: " + "never skip tests " * 35,
            project="Orchard",
            importance=0.9,
        )
    ctx.embeddings.model()
    session = CodingSession(ctx, "one", "Orchard")
    briefing = session.brief()
    assert "choir" in briefing and "5544" not in briefing and len(briefing) <= injections.BLOCK_CHARACTERS
    assert ["5544" in session.prompted(QUESTION) for _ in range(2)] == [True, False]
    assert "5544" in CodingSession(ctx, "two", "Orchard").prompted(QUESTION)
    session.brief()
    assert "5544" in session.prompted(QUESTION)


def test_what_the_briefing_gave_is_not_given_again(ctx):
    remember(ctx, FACT)
    ctx.embeddings.model()
    session = CodingSession(ctx, "one")
    assert "5544" in session.brief()
    assert session.prompted(QUESTION) == ""


def test_a_second_yes_is_logged_but_a_second_stop_is_not(ctx):
    session = CodingSession(ctx, "one")
    for _ in range(2):
        session.prompted("yes")
        session.replied("Done.")
        session.replied("Done.")
    assert [text for _, text, _ in lines(ctx)] == ["yes", "Done.", "yes", "Done."]


def test_without_the_model_it_downloads_nothing_and_still_logs(sqlite_home, tmp_path):
    settings = {"cache": tmp_path / "empty-cache"}
    context_from(sqlite_home, "UserPromptSubmit", prompt=QUESTION, settings=settings)
    context_from(sqlite_home, "Stop", last_assistant_message="I do not know.", settings=settings)
    assert not settings["cache"].exists()
    assert len(lines(sqlite_home.context())) == 2


@pytest.mark.parametrize(
    ("arguments", "stdin", "settings", "told"),
    [
        (["--no-such-option"], event("SessionStart"), {}, "--no-such-option"),
        ([], "", {}, None),
        ([], "[1]", {}, None),
        ([], event("UserPromptSubmit", prompt=[TOKEN]), {}, "prompt is not text"),
        ([], event("SessionStart"), {"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        (["--home", __file__], event("SessionStart"), {}, "Cannot create the store"),
    ],
    ids=["unknown option", "no input", "wrong input", "wrong prompt", "wrong setting", "no store"],
)
def test_any_failure_exits_with_0_and_says_why(sqlite_home, arguments, stdin, settings, told):
    done = sqlite_home.run("hook", *arguments, input=stdin, status=0, **settings)
    assert done.stderr and TOKEN not in done.stderr + done.stdout
    assert told in json.loads(done.stdout)["systemMessage"] if told else done.stdout == ""


def test_it_explains_its_options(sqlite_home):
    assert "--namespace" in sqlite_home.run("hook", "--help").stdout


def test_it_gives_up_on_a_locked_store_before_claude_code_would(sqlite_home):
    script = "from remembrancer.hooks import command; command.DEADLINE_SECONDS = 2; command.run([])"
    options = {"env": sqlite_home.environment(), "capture_output": True, "text": True, "timeout": 30}
    with sqlite_home.context().write():
        done = subprocess.run([sys.executable, "-c", script], input=event("SessionStart"), **options)
    assert done.returncode == 0 and "took too long" in json.loads(done.stdout)["systemMessage"]


def test_it_loads_no_library_that_it_can_do_without(sqlite_home):
    _, loaded = run_traced(sqlite_home, event("UserPromptSubmit", prompt=QUESTION))
    assert {"apsw", "onnxruntime"} <= loaded
    assert not loaded & {"mcp", "typer", "rich", "fastapi", "huggingface_hub", "httpx2"}
