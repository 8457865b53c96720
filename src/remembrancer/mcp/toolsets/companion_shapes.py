"""Records as the companion toolset shows them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from remembrancer.context import Context
from remembrancer.mcp import budget
from remembrancer.mcp.budget import Shown
from remembrancer.mcp.toolset import stamp, when_set
from remembrancer.mcp.toolsets.vocabulary import COMPANION
from remembrancer.memory import fading
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.profile.agenda import Appointment
from remembrancer.memory.profile.briefing import Briefing
from remembrancer.memory.profile.choosing import Chosen
from remembrancer.memory.saving import GENERATED_KEY
from remembrancer.recall.search import Hit
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Memory, Message, Moment, Word

DISCLAIMER = "An impression, not a record. Check details with recall."
BRIEFING_CHARACTERS = 5_000
IMPRESSION_CHARACTERS = 1_000
_ENVELOPE = 90
_CORE_ROOM, _UPCOMING_ROOM = 2_400, 1_400
_LEAST_CORE, _LEAST_UPCOMING, _LEAST_SPARE, _LEAST_SUMMARY = 450, 750, 700, 50
_BRIEF_TEXT, _BRIEF_TITLE = 240, 50
_LONG_HIT = 2_000
_SCORE_DIGITS = 3
_SOURCE_MESSAGES, _SOURCE_CHARACTERS, _SOURCE_BUDGET = 90, 4_000, 16_000


def _copied(record: object, *names: str) -> Shown:
    return {name: list(value) if isinstance(value := getattr(record, name), tuple) else value for name in names}


def memories(ctx: Context, items: Sequence[Memory]) -> Iterator[Shown]:
    expiry_times = fading.expiry_times(ctx, items)
    return (_memory(item, expiry_times.get(item.id)) for item in items)


def _told(shown: Shown) -> Shown:
    """Every token is paid for on every later turn, so a field with nothing to say is left out."""
    return {key: value for key, value in shown.items() if value is not None}


def _chosen_key(item: Memory) -> str | None:
    """A key that nobody chose only repeats an id."""
    return None if (item.fact_key or "").startswith(GENERATED_KEY) else item.fact_key


def _memory(item: Memory, expires_at: datetime | None) -> Shown:
    return _told(
        {
            **_copied(item, "id", "namespace"),
            "type": COMPANION.shown(item.type),
            **budget.content(item.content),
            **_copied(item, "importance", "confidence", "status", "pinned", "tags", "source", "source_message_ids"),
            "last_recalled_at": stamp(item.last_recalled_at),
            "recall_count": item.recall_count,
            "created_at": stamp(item.created_at),
            "updated_at": stamp(item.updated_at),
            "expires_at": stamp(expires_at),
            "fact_key": _chosen_key(item),
            **_copied(item, "supersedes_id", "superseded_by_id"),
            "valid_as_of": stamp(item.occurred_at),
            **_copied(item, "authored_by", "response_tendency"),
            **when_set(project=item.project, entities=list(item.entities)),
        }
    )


def hit(found: Hit[Memory | Moment], zone: ZoneInfo) -> Shown:
    item = found.item
    entry: Shown = {
        "id": item.id,
        **budget.content(item.content, found.passage, _LONG_HIT),
        "kind": item.kind,
        "score": round(found.score, _SCORE_DIGITS),
        "recorded_date": item.created_at.astimezone(zone).date().isoformat(),
    }
    if isinstance(item, Moment):
        return entry | {"type": "moment", "source": "human", "source_message_ids": list(item.context_message_ids)}
    return entry | _told(
        {
            "event_date": item.occurred_at.astimezone(zone).date().isoformat() if item.occurred_at else None,
            "outdated_by": found.outdated_by,
            "type": COMPANION.shown(item.type),
            "fact_key": _chosen_key(item),
            **_copied(item, "source", "authored_by", "response_tendency", "source_message_ids"),
            **when_set(
                project=item.project, entities=list(item.entities), status=item.status != "active" and item.status
            ),
        }
    )


def excerpt(found: Hit[Message]) -> Shown:
    return _told(
        {
            "message_id": found.item.id,
            **_copied(found.item, "conversation_id", "role", "name"),
            **budget.content(found.item.content, found.passage, len(found.passage)),
            "created_at": stamp(found.item.created_at),
            "score": round(found.score, _SCORE_DIGITS),
            "outdated_by": found.outdated_by,
        }
    )


def moment(item: Moment) -> Shown:
    copied = _copied(item, "id", "namespace", "content", "context_message_ids")
    return copied | {"source": "human", "pinned": 1, "created_at": stamp(item.created_at)}


def word(item: Word) -> Shown:
    copied = _copied(item, "id", "namespace", "term", "aliases", "definition", "examples", "status")
    return copied | {"updated_at": stamp(item.updated_at)}


def diary_entry(entry: DiaryEntry) -> Shown:
    period: Shown
    if entry.span == "day":
        period = {"date": entry.label, "source_message_ids": list(entry.source_message_ids[:300])}
    else:
        period = {**_period(entry), "source_days": entry.source_days}
    written = _copied(entry, "namespace", "title", "summary")
    return period | written | {"updated_at": stamp(entry.updated_at), "disclaimer": DISCLAIMER}


def week_block(entry: DiaryEntry, seed_ids: list[str]) -> Shown:
    summary = budget.shorten(entry.summary, IMPRESSION_CHARACTERS)
    return {**_period(entry), "title": entry.title, "summary": summary, "seed_ids": seed_ids}


def _period(entry: DiaryEntry) -> Shown:
    first, last = diary_reading.days_of(entry.span, entry.label)
    return {entry.span: entry.label, "start_date": first.isoformat(), "end_date": last.isoformat()}


def source(found: diary_reading.Source, zone: ZoneInfo) -> Shown:
    day = found.memory.created_at.astimezone(zone).date().isoformat()
    if found.messages:
        lines = (
            _copied(each, "id", "role")
            | {"created_at": stamp(each.created_at), "content": budget.shorten(each.content, _SOURCE_CHARACTERS)}
            for each in found.messages[:_SOURCE_MESSAGES]
        )
        return {"kind": "messages", "messages": budget.leading(lines, _SOURCE_BUDGET), "missing": found.missing}
    if entry := found.entry:
        kind: Shown = {"kind": "diary"} if entry.span == "day" else {"kind": "week", "week": entry.label}
        matched_by = "dream_night" if found.memory.derived else "diary_sources"
        return kind | {
            "date": day,
            "matched_by": matched_by,
            **_copied(entry, "title", "summary"),
            "disclaimer": DISCLAIMER,
        }
    return {"kind": "none", "reason": "sources_gone" if found.missing else "no_sources", "date": day}


def briefing(found: Briefing, guide: str) -> Shown:
    """Within `BRIEFING_CHARACTERS`, unless the pins, boundaries and safety facts need more."""
    essential = [_fact(each) for each in found.core if each.essential]
    others = [_fact(each) for each in found.core if not each.essential]
    taken = _ENVELOPE + budget.size([guide, found.page_names, essential]) + _LEAST_CORE + _LEAST_SPARE
    for_plans = min(max(BRIEFING_CHARACTERS - taken, _LEAST_UPCOMING), _UPCOMING_ROOM)
    upcoming = _fitting([_appointment(each) for each in found.upcoming], for_plans)
    fixed = {"how_to_use": guide, "upcoming": upcoming} | when_set(notebook=found.page_names)
    room = BRIEFING_CHARACTERS - _ENVELOPE - budget.size(fixed)

    # The diary, the words and the moments share what the core leaves. Each passes on what it does not use.
    # A busy fortnight is paid for from their share first.
    least = _LEAST_SPARE - max(budget.size(upcoming) - _LEAST_UPCOMING, 0)
    spare = max(room - min(budget.size(essential + others), max(_CORE_ROOM, budget.size(essential))), least)
    words = [{"term": each.term, "definition": each.definition, "aliases": list(each.aliases)} for each in found.words]
    kept = [{"id": each.id, "content": each.content, "created_at": stamp(each.created_at)} for each in found.moments]
    impressions = _impressions(found, spare - min(budget.size(words + kept), spare * 3 // 5))
    spare -= budget.size(impressions)
    glossary = _fitting(words, spare - min(budget.size(kept), spare // 2), "definition")
    precious = _fitting(kept, spare - budget.size(glossary))[::-1]
    rest = {"impressions": impressions, "precious": precious, "glossary": glossary}

    budget.squeeze(essential, ["content"], budget.REPLY - budget.size(fixed | rest) - _LEAST_CORE)
    room -= budget.size(rest) + budget.size(essential)
    core = budget.leading(essential, budget.REPLY - budget.size(fixed | rest))
    # However many pins there are, the briefing still says who the person is.
    core += _fitting(others, max(room, _LEAST_CORE))
    left_out = when_set(
        upcoming=len(found.upcoming) - len(upcoming),
        precious=len(kept) - len(precious),
        glossary=len(words) - len(glossary),
    )
    return {"how_to_use": guide, "core": core} | fixed | rest | when_set(left_out=left_out)


def _fact(chosen: Chosen) -> Shown:
    fact = chosen.fact
    shown = {"id": fact.id, "type": COMPANION.shown(fact.type), **budget.content(fact.content, long=_LONG_HIT)}
    return shown | {"date": fact.date.isoformat()} | when_set(outdated_by=chosen.outdated_by)


def _appointment(each: Appointment) -> Shown:
    shown = {"id": each.fact.id, "content": each.fact.content, "date": each.date.isoformat()}
    return shown | when_set(until=each.until and each.until.isoformat())


def _fitting(entries: list[Shown], room: int, text: str = "content") -> list[Shown]:
    """The first of them, and at least one. No long text takes the room of several."""
    for entry in entries:
        if len(entry[text]) > _BRIEF_TEXT:
            entry |= {text: budget.shorten(entry[text], _BRIEF_TEXT), "truncated": True}
    return budget.leading(entries, room)


def _impressions(found: Briefing, room: int) -> Shown:
    """The day's entry gets most of the room, since the week's and the month's repeat it."""
    shown: Shown = {"max_chars": IMPRESSION_CHARACTERS}
    for key, entry in zip(("daily", "weekly", "monthly"), found.impressions.values(), strict=True):
        shown[key] = entry and {"label": entry.label, "title": budget.shorten(entry.title, _BRIEF_TITLE), "summary": ""}
    for key, entry in zip(("daily", "weekly", "monthly"), found.impressions.values(), strict=True):
        if entry:
            length = min(max((room - budget.size(shown)) * 2 // 3, _LEAST_SUMMARY), IMPRESSION_CHARACTERS)
            shown[key]["summary"] = budget.shorten(entry.summary, length)
    return shown
