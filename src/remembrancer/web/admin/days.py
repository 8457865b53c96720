"""Today, and the diary's calendar."""

import calendar
from datetime import date, timedelta
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from remembrancer.memory import listing, moments
from remembrancer.memory.conversations import message_log
from remembrancer.memory.diary import diary_reading
from remembrancer.upkeep import counts
from remembrancer.web.admin.visit import ThisVisit

LINES_PER_PAGE = 100
Offset = Annotated[int, Query(ge=0, le=10**9)]

router = APIRouter()


@router.get("")
def today(visit: ThisVisit, day: str = "", offset: Offset = 0) -> Response:
    shown = diary_reading.parse_day(visit.ctx, "day", day) if day else visit.today
    wanted = listing.on_day(visit.ctx, visit.wanted, shown)
    lines = message_log.messages(visit.ctx, wanted, LINES_PER_PAGE + 1, offset)
    first_seen = {each: at for at, each in enumerate(dict.fromkeys(line.conversation_id for line in lines))}
    in_order = sorted(lines[:LINES_PER_PAGE], key=lambda line: first_seen[line.conversation_id])
    kept = moments.newest(visit.ctx, visit.wanted, LINES_PER_PAGE)
    return visit.page(
        "today",
        day=shown,
        before=shown - timedelta(days=1),
        after=shown + timedelta(days=1),
        conversations=[list(group) for _, group in groupby(in_order, lambda line: line.conversation_id)],
        next_offset=offset + LINES_PER_PAGE if len(lines) > LINES_PER_PAGE else None,
        kept={message_id for moment in kept for message_id in moment.context_message_ids},
        memories=listing.by_cursor(visit.ctx, wanted, "recency", 6),
        entry=diary_reading.entry(visit.ctx, "day", shown, visit.namespace)
        or diary_reading.entry(visit.ctx, "day", shown - timedelta(days=1), visit.namespace),
        total=counts.summary(visit.ctx, visit.wanted).by_status["active"],
    )


@router.post("/messages/{message_id}/keep")
def keep_line(visit: ThisVisit, message_id: str) -> Response:
    return visit.back("kept", moments.keep_message(visit.ctx, message_id).context_message_ids[0])


@router.get("/diary")
def diary_page(visit: ThisVisit, month: str = "") -> Response:
    if month:
        first = diary_reading.parse_day(visit.ctx, "month", month)
    else:
        latest = diary_reading.latest_days(visit.ctx, visit.namespace, 1)
        first = (date.fromisoformat(latest[0].label) if latest else visit.today).replace(day=1)
    first = max(first, date(1000, 1, 1))
    weeks = calendar.Calendar().monthdatescalendar(first.year, first.month)
    return visit.page(
        "diary",
        month=first,
        label=diary_reading.label_of("month", first),
        before=diary_reading.label_of("month", first - timedelta(days=1)),
        after=diary_reading.label_of("month", first + timedelta(days=31)),
        weeks={diary_reading.label_of("week", week[0]): week for week in weeks},
        entries=diary_reading.month_of(visit.ctx, first, visit.namespace),
    )
