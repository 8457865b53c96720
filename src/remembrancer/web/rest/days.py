"""Logged conversations and the diary."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from remembrancer.memory import lifecycle, listing, moments
from remembrancer.memory.conversations import days, message_log
from remembrancer.memory.diary import diary_reading
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import DiaryEntry, Limit, Message, Namespace, Offset, Reach, Searchable

router = APIRouter(tags=["Conversations and diary"])


@router.get("/messages", response_model=list[Message])
def list_messages(
    ctx: CallerContext,
    reach: Reach,
    day: Annotated[str | None, Query(description="By default today.", examples=["2026-03-09"])] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """One of the user's days, oldest first."""
    shown = diary_reading.parse_day(ctx, "day", day) if day else ctx.local_now().date()
    return message_log.messages(ctx, listing.on_day(ctx, reach, shown), limit, offset)


@router.get("/messages/nearest")
def find_nearest_days(ctx: CallerContext, reach: Reach, day: str | None = None) -> days.Nearest:
    """The closest days with a conversation on either side of this one, which is today by default."""
    return days.nearest(ctx, reach, diary_reading.parse_day(ctx, "day", day) if day else ctx.local_now().date())


@router.get("/messages/hidden", response_model=list[Message])
def list_hidden_messages(
    ctx: CallerContext, namespace: str | None = None, limit: Limit = 100, offset: Offset = 0
) -> Any:
    """Those out of sight because they repeat something forgotten. Restore or erase them as items."""
    return lifecycle.hidden_messages(ctx, namespace, limit, offset)


@router.post("/messages/{id}/keep", response_model=Searchable, status_code=201)
def keep_message(ctx: CallerContext, id: str) -> Any:
    """As a moment, under the time when it was said."""
    return moments.keep_message(ctx, id)


@router.get("/diary", response_model=list[DiaryEntry])
def read_diary(
    ctx: CallerContext,
    month: Annotated[str | None, Query(description="By default this one.", examples=["2026-03"])] = None,
    namespace: Namespace = None,
) -> Any:
    """A month's entry, with those of its weeks and days."""
    day = diary_reading.parse_day(ctx, "month", month) if month else ctx.local_now().date()
    return list(diary_reading.month_of(ctx, day, namespace).values())
