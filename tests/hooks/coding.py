"""Coding clients, each with the events that it really sends, and repositories for them to work in."""

import json
import subprocess
import uuid

from remembrancer.coding.answering import answer_in_server
from remembrancer.memory.conversations import message_log
from remembrancer.records.filters import Filter
from tests.support.clients import COMMAND

FACT = "The staging database of this service listens on port 5544"
QUESTION = "Which port does the staging database listen on?"
TOKEN = "ghp_" + "Zq8x3Lk9Vb2Nm4Rt7Yw1Pd6Hs5Jf0Gc3Ae8U"
CLIENTS = ("claude-code", "codex", "gemini", "cursor")


def payload(client, step, folder, session, text=""):
    common = {"session_id": session, "cwd": str(folder)}
    if client == "cursor":
        common = {"conversation_id": session, "generation_id": uuid.uuid4().hex, "workspace_roots": [str(folder)]}
        return (
            common
            | {
                "start": {"hook_event_name": "sessionStart", "session_id": session, "is_background_agent": False},
                "prompt": {"hook_event_name": "beforeSubmitPrompt", "prompt": text, "attachments": []},
                "reply": {"hook_event_name": "afterAgentResponse", "text": text},
            }[step]
        )
    if client == "gemini":
        return (
            common
            | {"transcript_path": "/chats/session-1.json", "timestamp": "2026-12-01T10:00:00.000Z"}
            | {
                "start": {"hook_event_name": "SessionStart", "source": "startup"},
                "prompt": {"hook_event_name": "BeforeAgent", "prompt": text},
                "reply": {"hook_event_name": "AfterAgent", "prompt": "", "prompt_response": text},
            }[step]
        )
    common |= {"permission_mode": "default", "transcript_path": f"/projects/{session}.jsonl"}
    if client == "codex":
        common |= {"model": "large", "transcript_path": f"/sessions/rollout-2026-12-01-{session}.jsonl"}
        common |= {} if step == "start" else {"turn_id": "1", "transcript_path": None}
    return (
        common
        | {
            "start": {"hook_event_name": "SessionStart", "source": "startup"},
            "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": text},
            "reply": {"hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": text},
        }[step]
    )


class Session:
    """Its hooks are answered in this process, as a server would answer them. With no `ctx` they need `--url`."""

    def __init__(self, ctx, folder, client="claude-code", *arguments, home=None):
        self.ctx, self.folder, self.client, self.arguments = ctx, folder, client, list(arguments)
        self.home, self.id, self.notices = home or ctx.settings.home, uuid.uuid4().hex, []

    def start(self, **fields):
        return self._context("start", "", fields)

    def prompt(self, text, **fields):
        return self._context("prompt", text, fields)

    def reply(self, text, **fields):
        return self._context("reply", text, fields)

    def send(self, data, event_id=None):
        request = {"arguments": self.arguments, "input": data, "project_folder": "", "id": event_id or uuid.uuid4().hex}
        printed, self.complaint = answer_in_server(self.ctx, request | {"home": str(self.home)})
        return json.loads(printed or "{}")

    def _context(self, step, text, fields):
        event = payload(self.client, step, self.folder, self.id, text) | fields
        self.output = output = self.send(json.dumps(event).encode())
        if self.client == "cursor":
            assert output.keys() <= {"continue", "additional_context"} and output.get("continue", True)
            return output.get("additional_context", "")
        # Codex refuses any key that it does not know.
        assert output.keys() <= {"systemMessage", "hookSpecificOutput"}
        self.notices += [output["systemMessage"]] if "systemMessage" in output else []
        specific = output.get("hookSpecificOutput")
        assert not specific or (step != "reply" and specific["hookEventName"] == event["hook_event_name"])
        return specific["additionalContext"] if specific else ""


def lines(ctx):
    return [(each.role, each.content, each.project) for each in message_log.messages(ctx, Filter(), 999)]


def said(ctx):
    return [text for _, text, _ in lines(ctx)]


def run_traced(home, stdin, *arguments, **settings):
    """What the command printed, and the modules that it imported."""
    environment = home.environment(**settings) | {"PYTHONPROFILEIMPORTTIME": "1"}
    command = [*COMMAND, "hook", *arguments]
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, encoding="utf-8", check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def git(folder, *arguments):
    identity = ["-c", "user.name=Ines", "-c", "user.email=ines@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *map(str, arguments)], check=True, capture_output=True)


def repository(folder, origin=None):
    (folder / "web").mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4().hex)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder
