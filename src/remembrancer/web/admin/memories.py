"""Finding, reading and changing memories."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query
from starlette.responses import Response

from remembrancer.errors import InvalidInput
from remembrancer.memory import editing, fading, lifecycle, listing, projects, review, saving
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.drafts import Details, Draft
from remembrancer.recall import search
from remembrancer.records.items import TYPES, Item, Memory, Message, Moment, Page, Status, Type, Word
from remembrancer.text.dates.times import parse_time
from remembrancer.upkeep import counts
from remembrancer.web.admin.visit import Text, ThisVisit, Visit, split_list, unix_lines

MEMORIES_PER_PAGE = 30
_PAGES: dict[type[Item], str] = {
    Memory: "/memories",
    Moment: "/moments",
    Word: "/words",
    Page: "/notebook",
    Message: "/hidden",
}

router = APIRouter()


async def _typed(
    content: Text = "", type: Text = "", tags: Text = "", project: Text = "", importance: Text = "", day: Text = ""
) -> dict[str, str]:
    return {"content": content, "type": type, "tags": tags, "project": project, "importance": importance, "day": day}


Typed = Annotated[dict[str, str], Depends(_typed)]


@router.get("/memories")
def memories_page(
    visit: ThisVisit,
    q: str = "",
    show: Status | Literal["pinned"] = "active",
    type: Type | Literal[""] = "",
    project: str = "",
    cursor: str = "",
) -> Response:
    tab = replace(visit.wanted, statuses=("active" if show == "pinned" else show,))
    wanted = replace(
        tab,
        pinned=True if show == "pinned" else None,
        types=(type,) if type else (),
        projects=projects.spellings(visit.ctx, project),
    )
    passages, next_cursor, notice = {}, None, None
    if q.strip():
        found = search.recall(visit.ctx, q, wanted, MEMORIES_PER_PAGE, track=False)
        memories, notice = [hit.item for hit in found.memories], found.notice
        passages = {hit.item.id: hit.passage for hit in found.hits}
    elif show == "pinned":
        memories = listing.pins(visit.ctx, wanted)
    else:
        page = listing.by_cursor(visit.ctx, wanted, "recency", MEMORIES_PER_PAGE, cursor)
        memories, next_cursor = page.memories, page.cursors[-1] if page.has_more else None
    return visit.page(
        "memories",
        memories=memories,
        passages=passages,
        next_cursor=next_cursor,
        notice=notice,
        counts=counts.summary(visit.ctx, tab),
        chosen={"q": q, "show": show, "type": type, "project": project},
        types=TYPES,
    )


@router.post("/memories")
def add(visit: ThisVisit, typed: Typed) -> Response:
    fields = _fields(visit, {name: value for name, value in typed.items() if value or name == "content"})
    saved = saving.save(visit.ctx, Draft(**fields, namespace=visit.namespace, defaults={"source": "admin page"}))
    return visit.go("/memories", "saved" if saved.created else "repeat")


@router.get("/merge")
def merge_page(visit: ThisVisit, id: Annotated[list[str], Query(default_factory=list, max_length=100)]) -> Response:
    if len(set(id)) < 2:
        raise InvalidInput("Tick at least two memories to merge.")
    return visit.page("merge", memories=[editing.get(visit.ctx, each) for each in dict.fromkeys(id)])


@router.post("/merge")
def merge(visit: ThisVisit, id: Annotated[list[str], Form()], keep: Text = "", content: Text = "") -> Response:
    merged = review.merge(visit.ctx, [keep, *id] if keep else id, content)
    return _show(visit, merged.memory, "merged")


@router.get("/memories/{memory_id}")
def memory_page(visit: ThisVisit, memory_id: str) -> Response:
    history = editing.history(visit.ctx, memory_id)
    memory = history.memory
    in_sight = memory.in_sight
    return replace(visit, namespace=memory.namespace).page(
        "memory",
        memory=memory,
        history=history,
        source=diary_reading.source_of(visit.ctx, memory.id) if in_sight else None,
        parts_merged=review.merged_into(visit.ctx, memory.id) if in_sight else [],
        expires_at=fading.expiry_times(visit.ctx, [memory]).get(memory.id),
        shown=_as_typed(visit, memory),
        types=TYPES,
    )


@router.post("/memories/{memory_id}")
def edit(visit: ThisVisit, memory_id: str, typed: Typed) -> Response:
    """Only what the person changed is sent on, since a form cannot hold every value exactly."""
    visit.ctx.caller.require_write()
    memory = editing.get(visit.ctx, memory_id)
    shown = _as_typed(visit, memory)
    if changes := _fields(visit, {name: value for name, value in typed.items() if value != shown[name]}):
        memory = editing.edit(visit.ctx, memory.id, Details(**changes))
    return _show(visit, memory, "saved")


@router.post("/memories/{memory_id}/pin")
def pin(visit: ThisVisit, memory_id: str) -> Response:
    return _show(visit, editing.pin(visit.ctx, memory_id), "pinned")


@router.post("/memories/{memory_id}/unpin")
def unpin(visit: ThisVisit, memory_id: str) -> Response:
    editing.unpin(visit.ctx, memory_id)
    return visit.back("unpinned")


@router.post("/memories/{memory_id}/split")
def split(visit: ThisVisit, memory_id: str) -> Response:
    review.split(visit.ctx, memory_id)
    return visit.go("/memories", "split")


@router.post("/items/{item_id}/archive")
def archive(visit: ThisVisit, item_id: str) -> Response:
    forgotten = lifecycle.forget(visit.ctx, item_id)
    done = "to-follow" if forgotten.notice else "hid" if forgotten.hidden_messages else "archived"
    return visit.back(done, left=_mentioned(forgotten))


@router.post("/items/{item_id}/restore")
def restore(visit: ThisVisit, item_id: str) -> Response:
    lifecycle.restore(visit.ctx, item_id)
    return visit.back("restored")


@router.get("/items/{item_id}/versions")
def versions_page(visit: ThisVisit, item_id: str) -> Response:
    item, texts = editing.earlier_texts(visit.ctx, item_id)
    return replace(visit, namespace=item.namespace).page(
        "versions", item=item, texts=texts, its_page=_PAGES[type(item)]
    )


@router.get("/items/{item_id}/erase")
def erase_page(visit: ThisVisit, item_id: str) -> Response:
    plan = lifecycle.plan_erase(visit.ctx, item_id)
    return replace(visit, namespace=plan.item.namespace).page(
        "erase",
        going=plan.parts,
        spared=plan.spared,
        ids=[],
        address=f"/items/{plan.item.id}/erase",
        its_page=_PAGES[type(plan.item)],
    )


@router.post("/items/{item_id}/erase")
def erase(visit: ThisVisit, item_id: str) -> Response:
    erased = lifecycle.erase(visit.ctx, item_id)
    done = "not-compared" if erased.notice else "erased"
    if erased.still_mentioned:
        return visit.go("/still-mentioned", done, ids=_mentioned(erased), namespace=erased.item.namespace)
    return visit.go("/hidden" if erased.hidden_messages else _PAGES[type(erased.item)], done)


def _mentioned(forgotten: lifecycle.Forgotten) -> str:
    return ",".join(each.item.id for each in forgotten.still_mentioned)


def _show(visit: Visit, memory: Memory, done: str) -> Response:
    return visit.go(f"/memories/{memory.id}", done, namespace=memory.namespace)


def _as_typed(visit: Visit, memory: Memory) -> dict[str, str]:
    return {
        "content": unix_lines(memory.content).replace("\r", "\n"),
        "type": memory.type,
        "tags": ", ".join(memory.tags),
        "project": memory.project,
        "importance": f"{memory.importance:g}",
        "day": visit.local(memory.about_at).date().isoformat(),
    }


def _fields(visit: Visit, typed: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {name: typed[name] for name in ("content", "type", "project") if name in typed}
    if "tags" in typed:
        fields["tags"] = split_list(typed["tags"])
    if typed.get("day"):
        fields["occurred_at"] = parse_time(typed["day"], visit.zone)
    if typed.get("importance"):
        try:
            fields["importance"] = float(typed["importance"])
        except ValueError:
            raise InvalidInput("importance must be a number from 0 to 1.") from None
    return fields
