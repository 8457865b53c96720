"""Kept moments."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import moments
from remembrancer.records.items import Status
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import BasedOn, Body, Limit, Message, Offset, Reach, Searchable

router = APIRouter(tags=["Moments, words and notebook"])


class MomentChange(Body):
    content: str
    based_on: BasedOn = None


class NewMoment(Body):
    content: str
    namespace: str | None = None


class Moment(Searchable):
    line: Message | None = Field(description="The logged line that it was kept from, which says who spoke.")


@router.get("/moments", response_model=list[Moment])
def list_moments(
    ctx: CallerContext, reach: Reach, status: Status = "active", limit: Limit = 50, offset: Offset = 0
) -> Any:
    found = moments.newest(ctx, replace(reach, statuses=(status,)), limit, offset)
    lines = moments.lines_behind(ctx, found)
    return [dict(Searchable.model_validate(each)) | {"line": lines.get(each.id)} for each in found]


@router.post("/moments", response_model=Searchable, status_code=201)
def add_moment(ctx: CallerContext, body: NewMoment) -> Any:
    return moments.keep(ctx, body.content, namespace=body.namespace)


@router.patch("/moments/{id}", response_model=Searchable)
def edit_moment(ctx: CallerContext, id: str, body: MomentChange) -> Any:
    return moments.edit(ctx, id, body.content, body.based_on)


@router.post("/moments/{id}/unkeep", response_model=Searchable)
def unkeep_moment(ctx: CallerContext, id: str) -> Any:
    """Archive it without hiding the line that it came from."""
    return moments.unkeep(ctx, id)
