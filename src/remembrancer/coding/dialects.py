"""How each client words its events, and how it wants to be answered."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from remembrancer.errors import InvalidInput

Step = Literal["start", "prompt", "reply"]
Payload = dict[str, Any]

# Cursor writes a Windows folder as the path of a URL.
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:[/\\])")


@dataclass(frozen=True)
class Dialect:
    """The form that Claude Code began, and that Codex and Gemini CLI follow."""

    client: str
    # By the client's name for each event.
    steps: dict[str, Step]
    reply_field: str = "last_assistant_message"
    session_field: str = "session_id"
    # What the importer of its transcripts calls it, if that differs. An import skips what a hook logged.
    logged_as: str = ""
    # What it gives as the reply when there was none.
    no_reply: str = ""
    # Whether what was added to one prompt is still before the model at the next.
    keeps_additions: bool = True

    def step(self, payload: Payload) -> Step | None:
        """None for an event that needs nothing from us."""
        step = self.steps.get(text_of(payload, "hook_event_name"))
        # A resumed or forked conversation still holds its briefing, and a subagent's prompts are not the person's.
        if (step == "start" and payload.get("source") in ("resume", "fork")) or payload.get("agent_id"):
            return None
        return step

    def session(self, payload: Payload) -> str:
        if session := text_of(payload, self.session_field):
            return f"{self.logged_as or self.client}:{session}"
        raise InvalidInput(f"the event has no {self.session_field}.")

    def said(self, payload: Payload, step: Step) -> str:
        if step == "reply":
            reply = text_of(payload, self.reply_field)
            return "" if reply == self.no_reply else reply
        return text_of(payload, "prompt")

    def folder(self, payload: Payload) -> str:
        return text_of(payload, "cwd")

    def can_tell(self, payload: Payload) -> bool:
        return True

    def output(self, payload: Payload, context: str, notice: str) -> Payload:
        """`context` is for the model, and `notice` for the person."""
        output: Payload = {"systemMessage": notice} if notice else {}
        if context:
            output["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        return output


class _Cursor(Dialect):
    def folder(self, payload: Payload) -> str:
        roots = payload.get("workspace_roots")
        return _SLASH_BEFORE_DRIVE.sub("", str(roots[0])) if isinstance(roots, list) and roots else ""

    def can_tell(self, payload: Payload) -> bool:
        return self.step(payload) != "reply"

    def output(self, payload: Payload, context: str, notice: str) -> Payload:
        output: Payload = {"continue": True} if self.step(payload) == "prompt" else {}
        # Cursor shows a hook's own message only when the hook blocks the prompt.
        parts = [context, notice and f"Pass this notice on to the user, briefly: {notice}"]
        return output | ({"additional_context": "\n\n".join(filter(None, parts))} if any(parts) else {})


_CLAUDE_STEPS: dict[str, Step] = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "reply"}
CLAUDE_CODE = Dialect("claude-code", _CLAUDE_STEPS)
CODEX = Dialect("codex", _CLAUDE_STEPS)
GEMINI = Dialect(
    "gemini",
    {"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "reply"},
    reply_field="prompt_response",
    logged_as="gemini-cli",
    no_reply="[no response text]",
    keeps_additions=False,
)
CURSOR = _Cursor(
    "cursor",
    {"sessionStart": "start", "beforeSubmitPrompt": "prompt", "afterAgentResponse": "reply"},
    reply_field="text",
    session_field="conversation_id",
    keeps_additions=False,
)
DIALECTS = {each.client: each for each in (CLAUDE_CODE, CODEX, GEMINI, CURSOR)}


def read_payload(data: bytes) -> Payload:
    try:
        # From bytes, since Cursor on Windows puts a byte order mark first.
        payload = json.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInput("its input is not an event in JSON.")
    return payload


def dialect_of(payload: Payload) -> Dialect:
    """For a hook whose command does not name its client."""
    name, transcript = payload.get("hook_event_name"), str(payload.get("transcript_path"))
    if "conversation_id" in payload and "workspace_roots" in payload:
        return CURSOR
    if name in ("BeforeAgent", "AfterAgent") or (name == "SessionStart" and "timestamp" in payload):
        return GEMINI
    return CODEX if "turn_id" in payload or re.search(r"[/\\]rollout-[^/\\]*$", transcript) else CLAUDE_CODE


def text_of(payload: Payload, name: str) -> str:
    value = payload.get(name)
    if value is not None and not isinstance(value, str):
        raise InvalidInput(f"the event's {name} is not text.")
    return value or ""
