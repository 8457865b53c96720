"""What the gateway and the hook keep about recent prompts: ids, digests and scores, and never any text."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from remembrancer.records.base import Record

Surface = Literal["gateway", "hook", "briefing"]
Outcome = Literal["injected", "empty", "skipped", "unavailable"]


@dataclass(frozen=True, kw_only=True)
class Turn(Record):
    """One prompt or briefing: what was added to it, and where it and its replies were logged."""

    table = "turns"

    namespace: str
    conversation_id: str
    created_at: datetime
    surface: Surface
    project: str = ""
    outcome: Outcome = "skipped"
    # For each item that was added: its id and kind, where its passage lies, its score and its signals.
    given: tuple[dict[str, Any], ...] = ()
    prompt_id: str | None = None
    # By step, since a turn that calls tools has several replies.
    reply_ids: dict[str, str] = field(default_factory=dict)
    # Digests by which the gateway knows the turn again: of the chat up to the prompt, of the prompt with its last
    # reply, and of the upstream's id for that reply.
    history_key: str = ""
    exchange_key: str = ""
    response_key: str = ""

    @property
    def given_ids(self) -> list[str]:
        return [each["id"] for each in self.given]

    @property
    def message_ids(self) -> list[str]:
        return [each for each in (self.prompt_id, *self.reply_ids.values()) if each]
