"""What the API takes and gives. Replies are read off the core's records, and leave out their working fields."""

import datetime as dt
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from remembrancer.records.diary import Span
from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind, MemoryType, Role, Status, Type

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Namespace = Annotated[str | None, Query(description="By default the key's own default, which is usually `default`.")]
BasedOn = Annotated[str | None, Field(description="The `version` that was read, so as not to overwrite a newer text.")]


async def _reach(
    namespace: Annotated[str | None, Query(description="By default all that the key may read.")] = None,
) -> Filter:
    return Filter(namespaces=None if namespace is None else (namespace,), with_agents=True)


Reach = Annotated[Filter, Depends(_reach)]


class Body(BaseModel):
    # A misspelt field must not be dropped in silence, least of all one that limits a key.
    model_config = ConfigDict(extra="forbid")


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Cause(Reply):
    type: str
    message: str


class Problem(Reply):
    error: Cause


class Item(Reply):
    id: str
    namespace: str
    status: Status
    created_at: dt.datetime


class Searchable(Item):
    version: str
    kind: Kind
    content: str
    about_at: dt.datetime


class Memory(Searchable):
    type: Type
    memory_type: MemoryType
    occurred_at: dt.datetime | None
    updated_at: dt.datetime
    importance: float
    confidence: float
    tags: list[str]
    entities: list[str]
    metadata: dict[str, Any]
    project: str
    scope: str
    language: str
    source: str | None
    derived: bool
    pinned: bool
    supersedes_id: str | None
    superseded_by_id: str | None
    recall_count: int
    last_recalled_at: dt.datetime | None


class Message(Searchable):
    conversation_id: str
    role: Role
    name: str | None
    project: str


class DiaryEntry(Reply):
    namespace: str
    span: Span
    label: str
    title: str
    summary: str
    updated_at: dt.datetime


class Hit(Reply, Generic[T]):
    item: T
    passage: str
    outdated_by: str | None
    score: float
    signals: dict[str, float]


class Merged(Reply):
    memory: Memory
    retired: list[Memory]
    run_id: str
