"""`remembrancer hook`: Claude Code runs it at each start, prompt and reply, and the person waits for it.

So it is dispatched before the other commands' libraries load. It always exits with 0, since 2 would erase the prompt.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from remembrancer.errors import InvalidInput, ModelError, RemembrancerError
from remembrancer.text.cues import is_small_talk

if TYPE_CHECKING:
    from remembrancer.context import Context

SUMMARY = "Add memories to Claude Code's prompts and log the conversation. Claude Code runs this itself."
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
DEADLINE_SECONDS = 15
_EMBEDDING_SECONDS = 2.0


def run(arguments: list[str]) -> NoReturn:
    # The process is over before a collection could pay for itself.
    gc.disable()
    watchdog = threading.Timer(DEADLINE_SECONDS, _leave, ["it took too long"])
    watchdog.daemon = True
    watchdog.start()
    try:
        options = _parser().parse_args(arguments)
        event = json.loads(sys.stdin.buffer.read())
        if context := _handle(event, options):
            output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
            print(json.dumps({"hookSpecificOutput": output}))
    except SystemExit:
        pass  # The parser has printed its help or its complaint.
    except BaseException as error:
        # An unexpected error's message may quote the prompt.
        _leave(str(error) if isinstance(error, RemembrancerError) else type(error).__name__)
    _leave()


def _leave(problem: str = "") -> NoReturn:
    """At once: everything is committed, and neither a stuck model nor tidying up is worth the person's time."""
    with suppress(Exception):
        if problem:
            print(f"Remembrancer's hook gave up: {problem}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    os._exit(0)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="remembrancer hook", description=SUMMARY)
    parser.add_argument("--namespace", help="The namespace to read and log in.")
    parser.add_argument("--project", help="The project's name. By default, that of its repository or folder.")
    parser.add_argument("--home", help="The home folder, in place of REMEMBRANCER_HOME.")
    parser.add_argument("--cache", help="The folder of the model, in place of REMEMBRANCER_CACHE.")
    return parser


def _handle(event: dict[str, Any], options: argparse.Namespace) -> str:
    name = event["hook_event_name"]
    # A resumed conversation still holds what it was given.
    if name not in EVENTS or (name == "SessionStart" and event.get("source") == "resume"):
        return ""
    if not event.get("session_id"):
        raise InvalidInput("the event has no session_id.")
    looks_up = name == "UserPromptSubmit" and not is_small_talk(event["prompt"])
    ctx = _open(options, needs_model=looks_up or name == "Stop")

    from remembrancer.memory.conversations.coding_sessions import CodingSession

    project = options.project
    if project is None:
        project = project_name(Path(os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"]))
    session = CodingSession(ctx, f"claude-code:{event['session_id']}", project)
    if name == "SessionStart":
        return session.brief()
    if name == "UserPromptSubmit":
        return session.prompted(event["prompt"])
    session.replied(event.get("last_assistant_message") or "")
    _embed_backlog(ctx)
    return ""


def _open(options: argparse.Namespace, *, needs_model: bool) -> Context:
    from remembrancer.records.caller import Caller
    from remembrancer.settings import load_settings
    from remembrancer.upkeep.opening import open_context

    settings = load_settings(options.home, **({"cache": options.cache} if options.cache else {}))
    ctx = open_context(settings, Caller(preferred_namespace=options.namespace), download=False)
    if needs_model:
        # It loads while the rest of the engine is imported.
        ctx.embeddings.start()
    return ctx


def _embed_backlog(ctx: Context) -> None:
    """While the person reads the reply, so that the next prompt need not wait for it."""
    from remembrancer.upkeep import health

    with suppress(ModelError):
        ctx.embeddings.model()
        deadline = time.monotonic() + _EMBEDDING_SECONDS
        health.embed_backlog(ctx, lambda: time.monotonic() > deadline)


def project_name(folder: Path) -> str:
    """The repository's name, the same in all its folders and worktrees, or else the folder's. Home is no project."""
    home = Path.home()
    for root in (folder, *folder.parents):
        if root == home:
            break
        git = root / ".git"
        if git.is_file():
            main, is_worktree, _ = git.read_text(encoding="utf-8").rpartition("/.git/worktrees/")
            return main.rpartition("/")[2] if is_worktree else root.name
        if git.is_dir():
            return root.name
    return "" if folder == home else folder.name
