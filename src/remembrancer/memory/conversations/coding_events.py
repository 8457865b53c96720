"""One step of a coding session, in the same form whichever client or machine it comes from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remembrancer.memory.repositories import Place


@dataclass(frozen=True)
class Aside:
    """Something that the person typed while the assistant was at work."""

    text: str
    said_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Event:
    # An event that comes again with the same id is not logged again.
    id: str
    step: Literal["start", "prompt", "reply"]
    conversation_id: str
    text: str = ""
    asides: tuple[Aside, ...] = ()
    place: Place | None = None
    # In place of the project that the place is in.
    project: str | None = None
    namespace: str | None = None
    # Off in a folder whose sessions are not captured.
    is_logged: bool = True
    # Whether the client's model still sees what was added to earlier prompts.
    keeps_additions: bool = True
