"""What is known of the person, and of the people and things in their life."""

import datetime as dt
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from remembrancer.memory.conversations import coding_sessions
from remembrancer.memory.graph import names, people
from remembrancer.memory.graph.people import Person
from remembrancer.memory.profile import briefing
from remembrancer.web import told
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Body, Limit, Memory, Namespace, Offset, Reply

router = APIRouter(tags=["Profile and names"])


class CodingBriefing(Reply):
    text: str = Field(description="Empty if the agent is told nothing.")


class Past(Reply):
    memory_id: str
    content: str
    until: dt.datetime


class Known(Reply):
    name: str
    people: list[Person] = Field(description="Several if the name can mean several, and none for a thing.")
    memories: list[Memory] = Field(description="The current ones, the latest first.")
    has_more: bool
    outdated_by: dict[str, str]
    history: list[Past]
    beside: list[str]


class LinkChange(Body):
    alias: str = Field(examples=["Priya", "my sister"])
    name: str
    linked: bool = False
    namespace: str | None = None


@router.get("/profile")
def get_profile(
    ctx: CallerContext, namespace: Namespace = None, days: Annotated[int, Query(ge=0, le=365)] = 14
) -> briefing.Profile:
    """Facts by topic, what is coming in the next `days`, and the people."""
    return briefing.profile(ctx, namespace, days)


@router.get("/profile/companion")
def get_companion_briefing(ctx: CallerContext, namespace: Namespace = None) -> dict[str, Any]:
    """The `data` that `wake_up` gives."""
    return told.to_a_companion(ctx, namespace)


@router.get("/profile/coding", response_model=CodingBriefing)
def get_coding_briefing(ctx: CallerContext, namespace: Namespace = None, project: str = "") -> Any:
    """What the hook would add to a session that began now. Nothing is recorded."""
    return {"text": coding_sessions.briefing_for(ctx, namespace, project).block}


@router.get("/names")
def suggest_names(ctx: CallerContext, entity: str, namespace: Namespace = None, limit: Limit = 8) -> list[str]:
    """The names that hold these letters."""
    return names.suggest(ctx, entity, namespace, limit)


@router.get("/names/about", response_model=Known)
def get_name(
    ctx: CallerContext, entity: str, namespace: Namespace = None, limit: Limit = 50, offset: Offset = 0
) -> Any:
    """One person or thing, by a name, a role, or a part that only one name has."""
    return names.about(ctx, entity, namespace, limit, offset)


@router.put("/names/link", status_code=204)
def set_link(ctx: CallerContext, body: LinkChange) -> None:
    """Say that a short name or a role does not mean this person or, with `linked`, take that back."""
    people.set_link(ctx, **dict(body))
