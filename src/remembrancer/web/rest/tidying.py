"""Changing many memories at once."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import tidying
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.memories import Filtered, Part
from remembrancer.web.rest.shapes import Body

router = APIRouter(prefix="/bulk", tags=["Many memories at once"])


class Many(Body):
    ids: list[str] = Field(max_length=tidying.MOST)


class Tagging(Many):
    add: list[str] = Field(default_factory=list)
    remove: list[str] = Field(default_factory=list)


class Moving(Many):
    project: str | None = Field(None, description="Blank for no project.")
    namespace: str | None = None


@router.get("/ids")
def list_matching_ids(ctx: CallerContext, wanted: Filtered, q: str = "") -> list[str]:
    """Of all that match the filter or, with `q`, of the best 200 hits. The other routes take them."""
    return tidying.matching(ctx, wanted, q)


@router.post("/archive")
def archive_many(ctx: CallerContext, body: Many) -> tidying.Tidied:
    """Forget them, as one run that can be undone."""
    return tidying.archive(ctx, body.ids)


@router.post("/restore")
def restore_many(ctx: CallerContext, body: Many) -> tidying.Tidied:
    return tidying.restore(ctx, body.ids)


@router.post("/tag")
def tag_many(ctx: CallerContext, body: Tagging) -> tidying.Tidied:
    """As one run. Only current memories are changed."""
    return tidying.tag(ctx, body.ids, body.add, body.remove)


@router.post("/move")
def move_many(ctx: CallerContext, body: Moving) -> tidying.Tidied:
    """As one run. Only current memories are changed."""
    return tidying.move(ctx, body.ids, body.project, body.namespace)


@router.post("/erasure", response_model=list[Part])
def plan_erase_many(ctx: CallerContext, body: Many) -> Any:
    """All that erasing them would take."""
    return tidying.plan_erase(ctx, body.ids)


@router.post("/erase")
def erase_many(ctx: CallerContext, body: Many) -> tidying.Tidied:
    """For good, and at most 1,000."""
    return tidying.erase(ctx, body.ids)
