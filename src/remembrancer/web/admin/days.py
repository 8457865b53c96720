"""A day's conversations, and the diary's calendar."""

import calendar
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from remembrancer.errors import InvalidInput
from remembrancer.memory import listing, moments
from remembrancer.memory.conversations import days, message_log
from remembrancer.memory.diary import diary_reading
from remembrancer.records.diary import Span
from remembrancer.web.admin import refusals
from remembrancer.web.admin.fields import Offset
from remembrancer.web.admin.visit import ThisVisit, Visit

LINES_PER_PAGE = 100

router = APIRouter()


@router.get("/conversations")
def conversations_page(visit: ThisVisit, day: str = "", offset: Offset = 0) -> Response:
    chosen, refusal = _chosen(visit, "day", day)
    shown = chosen or visit.today
    wanted = listing.on_day(visit.ctx, visit.wanted, shown)
    lines = message_log.messages(visit.ctx, wanted, LINES_PER_PAGE + 1, offset)
    first_seen = {each: at for at, each in enumerate(dict.fromkeys(line.conversation_id for line in lines))}
    in_order = sorted(lines[:LINES_PER_PAGE], key=lambda line: first_seen[line.conversation_id])
    # A line that an assistant kept is dated by its keeping, which may be later.
    kept = moments.newest(visit.ctx, wanted, LINES_PER_PAGE) + moments.newest(visit.ctx, visit.wanted, LINES_PER_PAGE)
    before = shown - timedelta(days=1)
    return visit.page(
        "conversations",
        day=shown,
        before=before,
        nearest=days.nearest(visit.ctx, visit.wanted, shown),
        conversations=[list(group) for _, group in groupby(in_order, lambda line: line.conversation_id)],
        pager=visit.pager("/conversations", offset, LINES_PER_PAGE, len(lines) > LINES_PER_PAGE, day=shown),
        kept={line.id for line in moments.lines_behind(visit.ctx, kept).values()},
        memories=listing.by_cursor(visit.ctx, wanted, "recency", 6),
        entry=diary_reading.entry(visit.ctx, "day", shown, visit.namespace)
        or diary_reading.entry(visit.ctx, "day", before, visit.namespace),
        refusal=refusal,
    )


@router.get("/messages/{message_id}")
def go_to_line(visit: ThisVisit, message_id: str) -> Response:
    place = days.place_of(visit.ctx, message_id)
    offset = place.offset - place.offset % LINES_PER_PAGE
    address = replace(visit, namespace=place.message.namespace).link("/conversations", day=place.day, offset=offset)
    return RedirectResponse(f"{address}#{place.message.id}", 303)


@router.post("/messages/{message_id}/keep")
def keep_line(visit: ThisVisit, message_id: str) -> Response:
    return visit.back("kept", moments.keep_message(visit.ctx, message_id).context_message_ids[0])


@router.get("/diary")
def diary_page(visit: ThisVisit, month: str = "") -> Response:
    first, refusal = _chosen(visit, "month", month)
    if first is None:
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
        refusal=refusal,
    )


def _chosen(visit: Visit, span: Span, typed: str) -> tuple[date | None, refusals.Refusal | None]:
    try:
        return diary_reading.parse_day(visit.ctx, span, typed) if typed else None, None
    except InvalidInput as error:
        return None, refusals.of(visit.wording, error)
