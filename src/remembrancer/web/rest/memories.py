"""Memories, and forgetting any kind of item."""

import datetime as dt
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from remembrancer.context import Context
from remembrancer.memory import editing, lifecycle, listing, projects, review, saving
from remembrancer.memory.diary import diary_reading
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.lifecycle.erasing import PartKind
from remembrancer.recall import search
from remembrancer.records.filters import Filter
from remembrancer.records.items import MemoryType, Status, Type
from remembrancer.text.dates.times import parse_time
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest import shapes
from remembrancer.web.rest.shapes import BasedOn, Body, Hit, Item, Limit, Memory, Reach, Reply

router = APIRouter(tags=["Memories"])


class MemoryFields(Body):
    content: str | None = None
    namespace: str | None = None
    type: Type | None = None
    memory_type: MemoryType | None = None
    occurred_at: str | None = Field(None, description="An ISO date or time. Without an offset, in the user's zone.")
    importance: float | None = Field(None, ge=0, le=1)
    confidence: float | None = Field(None, ge=0, le=1)
    tags: list[str] | None = None
    entities: list[str] | None = None
    metadata: dict[str, Any] | None = None
    project: str | None = None
    scope: str | None = None
    language: str | None = None
    source: str | None = None

    def values(self, ctx: Context) -> dict[str, Any]:
        return dict(self) | {"occurred_at": parse_time(self.occurred_at, ctx.zone()) if self.occurred_at else None}


class MemoryChange(MemoryFields):
    occurred_at: str | None = Field(None, description="An ISO date or time. Blank takes it away.")
    based_on: BasedOn = None


class NewMemory(MemoryFields):
    content: str
    replaces: str | None = Field(None, description="The id of a memory that this one updates.")


class Merge(Body):
    ids: list[str] = Field(description="The first stays current, unless there is `content`.")
    content: str | None = None


class MemoryList(Reply):
    memories: list[Memory]
    next_cursor: str | None
    previous_cursor: str | None = Field(description="Null on the first page, and blank on the second.")


class Saved(Reply):
    memory: Memory
    created: bool
    similar: list[Memory]


class Found(Reply):
    hits: list[Hit[Memory | shapes.Searchable]]
    excerpts: list[Hit[shapes.Message]]
    complete: bool = Field(description="False while some or all of it can be searched by keywords only.")


class Revision(Reply):
    replaced_at: dt.datetime
    content: str
    type: Type
    importance: float
    tags: list[str]
    project: str


class History(Reply):
    versions: list[Memory]
    revisions: list[Revision]


class Source(Reply):
    messages: list[shapes.Message]
    missing: int
    entry: shapes.DiaryEntry | None


class Mention(Reply):
    item: Item
    text: str = Field(description="The sentence that touches the matter.")


class Forgotten(Reply):
    item: Item
    hidden_messages: int
    still_mentioned: list[Mention]
    notice: str | None


class Part(Reply):
    kind: PartKind
    id: str = Field(description="For a revision or a sentence, that of the item that it belongs to.")
    text: str


class ErasePlan(Reply):
    parts: list[Part]
    spared: list[Item] = Field(description="What it replaced without anyone naming that. These stay, as history.")


class Erased(Forgotten, ErasePlan):
    hidden_memories: int


class EarlierText(Reply):
    replaced_at: dt.datetime
    content: str
    details: dict[str, Any]


def _filtered(
    ctx: CallerContext,
    reach: Reach,
    status: Status = "active",
    type: Type | None = None,
    project: str | None = None,
    tag: str | None = None,
    pinned: bool | None = None,
) -> Filter:
    return replace(
        reach,
        statuses=(status,),
        types=(type,) if type else (),
        projects=("",) if project == "" else projects.spellings(ctx, project),
        tags=(tag[:1000],) if tag else (),
        pinned=pinned,
    )


Filtered = Annotated[Filter, Depends(_filtered)]


@router.get("/memories", response_model=MemoryList)
def list_memories(ctx: CallerContext, wanted: Filtered, limit: Limit = 50, cursor: str | None = None) -> Any:
    """Newest first. Send `next_cursor` or `previous_cursor` back as `cursor` for the next or the previous page."""
    page = listing.by_cursor(ctx, wanted, "recency", limit, cursor)
    return {
        "memories": page.memories,
        "next_cursor": page.cursors[-1] if page.has_more else None,
        "previous_cursor": listing.cursor_before(ctx, wanted, "recency", limit, cursor) if cursor else None,
    }


@router.get("/search", response_model=Found)
def search_memories(ctx: CallerContext, q: str, wanted: Filtered, limit: Limit = 10) -> Any:
    """Memories, moments and logged messages, each with the signals that ranked it. It does not count as use."""
    found = search.recall(ctx, q, wanted, limit, moments=True, excerpts=limit, track=False)
    # The notice itself may name the server's files.
    return vars(found) | {"complete": found.notice is None}


@router.post("/memories", response_model=Saved, status_code=201)
def add_memory(ctx: CallerContext, body: NewMemory, response: Response) -> Any:
    """A repeat answers 200, with the memory that was there."""
    saved = saving.save(ctx, Draft(**body.values(ctx)))
    response.status_code = 201 if saved.created else 200
    return saved


@router.post("/memories/merge", response_model=shapes.Merged)
def merge_memories(ctx: CallerContext, body: Merge) -> Any:
    return review.merge(ctx, body.ids, body.content)


@router.get("/memories/{id}", response_model=Memory)
def get_memory(ctx: CallerContext, id: str) -> Any:
    """In whatever state."""
    return editing.history(ctx, id).memory


@router.patch("/memories/{id}", response_model=Memory)
def edit_memory(ctx: CallerContext, id: str, body: MemoryChange) -> Any:
    """The earlier state is kept as a revision."""
    values = body.values(ctx)
    based_on = values.pop("based_on")
    return editing.edit(ctx, id, Details(**values), undated=body.occurred_at == "", based_on=based_on)


@router.get("/memories/{id}/history", response_model=History)
def get_history(ctx: CallerContext, id: str) -> Any:
    return editing.history(ctx, id)


@router.get("/memories/{id}/source", response_model=Source)
def get_source(ctx: CallerContext, id: str) -> Any:
    return diary_reading.source_of(ctx, id)


@router.put("/memories/{id}/pin", response_model=Memory)
def pin_memory(ctx: CallerContext, id: str) -> Any:
    return editing.pin(ctx, id)


@router.delete("/memories/{id}/pin", status_code=204)
def unpin_memory(ctx: CallerContext, id: str) -> None:
    editing.unpin(ctx, id)


@router.post("/memories/{id}/split", response_model=list[Memory])
def split_memory(ctx: CallerContext, id: str) -> Any:
    """Make current again what was merged into it."""
    return review.split(ctx, id)


@router.post("/items/{id}/archive", response_model=Forgotten)
def archive_item(ctx: CallerContext, id: str) -> Any:
    """Forget a memory, moment, word, message or page, reversibly."""
    return lifecycle.forget(ctx, id)


@router.post("/items/{id}/restore", response_model=Item)
def restore_item(ctx: CallerContext, id: str) -> Any:
    return lifecycle.restore(ctx, id)


@router.get("/items/{id}/revisions", response_model=list[EarlierText])
def get_earlier_texts(ctx: CallerContext, id: str) -> Any:
    """How a moment, word or page read before, oldest first."""
    return editing.earlier_texts(ctx, id)[1]


@router.get("/items/{id}/erasure", response_model=ErasePlan)
def plan_erase(ctx: CallerContext, id: str) -> Any:
    """All that erasing it would take."""
    return lifecycle.plan_erase(ctx, id)


@router.delete("/items/{id}", response_model=Erased)
def erase_item(ctx: CallerContext, id: str) -> Any:
    """For good. The reply lists all that went."""
    return lifecycle.erase(ctx, id)
