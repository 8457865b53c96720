"""Kept moments."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter

from remembrancer.memory import moments
from remembrancer.records.items import Status
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Body, Limit, Offset, Reach, Searchable

router = APIRouter(tags=["Moments, words and notebook"])


class MomentChange(Body):
    content: str


class NewMoment(MomentChange):
    namespace: str | None = None


@router.get("/moments", response_model=list[Searchable])
def list_moments(
    ctx: CallerContext, reach: Reach, status: Status = "active", limit: Limit = 50, offset: Offset = 0
) -> Any:
    return moments.newest(ctx, replace(reach, statuses=(status,)), limit, offset)


@router.post("/moments", response_model=Searchable, status_code=201)
def add_moment(ctx: CallerContext, body: NewMoment) -> Any:
    return moments.keep(ctx, body.content, namespace=body.namespace)


@router.patch("/moments/{id}", response_model=Searchable)
def edit_moment(ctx: CallerContext, id: str, body: MomentChange) -> Any:
    return moments.edit(ctx, id, body.content)


@router.post("/moments/{id}/unkeep", response_model=Searchable)
def unkeep_moment(ctx: CallerContext, id: str) -> Any:
    """Archive it without hiding the line that it came from."""
    return moments.unkeep(ctx, id)
