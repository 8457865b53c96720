"""Finding, reading and changing memories."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query
from starlette.responses import Response

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.memory import editing, fading, lifecycle, listing, projects, review, saving, tidying
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.drafts import Details, Draft
from remembrancer.recall import search
from remembrancer.records.filters import Filter
from remembrancer.records.items import TYPES, Item, Memory, Message, Moment, Page, Status, Type, Word
from remembrancer.upkeep import counts
from remembrancer.web.admin import memory_form
from remembrancer.web.admin.fields import BasedOn, Offset, Text
from remembrancer.web.admin.memory_form import Typed
from remembrancer.web.admin.visit import Pager, ThisVisit, Visit

MEMORIES_PER_PAGE = 30
_PAGES: dict[type[Item], str] = {
    Memory: "/memories",
    Moment: "/moments",
    Word: "/words",
    Page: "/notebook",
    Message: "/hidden",
}

router = APIRouter()


@dataclass(frozen=True)
class Chosen:
    """The list's filter, as its address gives it."""

    q: str = ""
    show: Status | Literal["pinned"] = "active"
    type: Type | Literal[""] = ""
    project: str = ""

    def tab(self, visit: Visit) -> Filter:
        return replace(visit.wanted, statuses=("active" if self.show == "pinned" else self.show,))

    def wanted(self, visit: Visit) -> Filter:
        return replace(
            self.tab(visit),
            pinned=True if self.show == "pinned" else None,
            types=(self.type,) if self.type else (),
            projects=projects.spellings(visit.ctx, self.project),
        )

    def count(self, counted: counts.Counts) -> int | None:
        """How many match, where the tab's counts tell."""
        if self.q.strip() or self.show == "pinned" or self.project:
            return None
        return counted.by_type.get(self.type) if self.type else counted.by_status[self.show]


ChosenFilter = Annotated[Chosen, Depends()]


@router.get("/memories")
def memories_page(visit: ThisVisit, chosen: ChosenFilter, cursor: str = "", offset: Offset = 0) -> Response:
    wanted, query, size = chosen.wanted(visit), vars(chosen), MEMORIES_PER_PAGE
    passages, notice = {}, None
    if chosen.q.strip():
        found = search.recall(visit.ctx, chosen.q, wanted, min(offset + size + 1, tidying.MOST_HITS), track=False)
        memories, notice = [hit.item for hit in found.memories][offset:], found.notice
        passages = {hit.item.id: hit.passage for hit in found.hits}
        pager = visit.pager("/memories", offset, size, len(memories) > size, **query)
    elif chosen.show == "pinned":
        memories = listing.pins(visit.ctx, wanted)[offset:]
        pager = visit.pager("/memories", offset, size, len(memories) > size, **query)
    else:
        page = listing.by_cursor(visit.ctx, wanted, "recency", size, cursor)
        memories, before = page.memories, cursor and listing.cursor_before(visit.ctx, wanted, "recency", size, cursor)
        pager = Pager(
            visit.link("/memories", cursor=before, **query) if cursor else "",
            visit.link("/memories", cursor=page.cursors[-1], **query) if page.has_more else "",
        )
    counted = counts.summary(visit.ctx, chosen.tab(visit))
    return visit.page(
        "memories",
        memories=memories[:size],
        passages=passages,
        pager=pager,
        notice=notice,
        counts=counted,
        matching=chosen.count(counted),
        chosen=query,
        types=TYPES,
    )


@router.post("/memories")
def add(visit: ThisVisit, typed: Typed) -> Response:
    fields = memory_form.values({name: each for name, each in typed.items() if each or name == "content"}, visit.zone)
    saved = saving.save(visit.ctx, Draft(**fields, namespace=visit.namespace, defaults={"source": "admin page"}))
    return visit.go("/memories", "saved" if saved.created else "repeat")


@router.get("/merge")
def merge_page(visit: ThisVisit, ids: Annotated[list[str], Query(default_factory=list)]) -> Response:
    if len(named := list(dict.fromkeys(",".join(ids).split(",")))[: limits.LABELS_PER_ITEM]) < 2:
        raise InvalidInput("Tick at least two memories to merge.")
    return visit.page("merge", memories=[editing.get(visit.ctx, each) for each in named])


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
        types=TYPES,
    )


@router.post("/memories/{memory_id}")
def edit(visit: ThisVisit, memory_id: str, typed: Typed, shown: Text = "", version: BasedOn = None) -> Response:
    """Only what the person changed is sent on, so a tab that was left open takes back nothing."""
    visit.ctx.caller.require_write()
    memory = editing.get(visit.ctx, memory_id)
    changed = memory_form.changed(typed, shown or memory_form.as_shown(memory_form.as_typed(memory, visit.zone)))
    if not changed:
        return visit.back("unchanged")
    edited = editing.edit(
        visit.ctx,
        memory.id,
        Details(**memory_form.values(changed, visit.zone)),
        undated=changed.get("day") == "",
        based_on=version if "content" in changed else None,
    )
    done = "unchanged" if edited == memory else "saved"
    # A list shows the memory that has replaced this one. This one's own page does not.
    return visit.back(done) if edited.id == memory.id or visit.came_from else _show(visit, edited, done)


@router.post("/memories/{memory_id}/pin")
def pin(visit: ThisVisit, memory_id: str) -> Response:
    editing.pin(visit.ctx, memory_id)
    return visit.back("pinned")


@router.post("/memories/{memory_id}/unpin")
def unpin(visit: ThisVisit, memory_id: str) -> Response:
    editing.unpin(visit.ctx, memory_id)
    return visit.back("unpinned")


@router.post("/memories/{memory_id}/split")
def split(visit: ThisVisit, memory_id: str) -> Response:
    review.split(visit.ctx, memory_id)
    return visit.back("split") if visit.came_from else visit.go("/memories", "split")


@router.post("/items/{item_id}/archive")
def archive(visit: ThisVisit, item_id: str) -> Response:
    forgotten = lifecycle.forget(visit.ctx, item_id)
    done = "to-follow" if forgotten.notice else "hid" if forgotten.hidden_messages else "archived"
    return visit.back(done, left=_mentioned(forgotten), undo=forgotten.item.id)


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
    done = "erased-and-hid" if erased.hidden_messages and not erased.notice else done
    if visit.came_from:
        return visit.back(done, left=_mentioned(erased))
    return visit.go(_PAGES[type(erased.item)], done, left=_mentioned(erased), namespace=erased.item.namespace)


def _mentioned(forgotten: lifecycle.Forgotten) -> str:
    return ",".join(each.item.id for each in forgotten.still_mentioned)


def _show(visit: Visit, memory: Memory, done: str) -> Response:
    return visit.go(f"/memories/{memory.id}", done, namespace=memory.namespace, back=visit.came_from)
