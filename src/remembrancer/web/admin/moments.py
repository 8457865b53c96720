"""Kept moments."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import moments
from remembrancer.web.admin.days import Offset
from remembrancer.web.admin.visit import Text, ThisVisit, shown_statuses

MOMENTS_PER_PAGE = 30

router = APIRouter()


@router.get("/moments")
def moments_page(visit: ThisVisit, archived: bool = False, offset: Offset = 0) -> Response:
    found = moments.newest(
        visit.ctx, replace(visit.wanted, statuses=shown_statuses(archived)), MOMENTS_PER_PAGE + 1, offset
    )
    next_offset = offset + MOMENTS_PER_PAGE if len(found) > MOMENTS_PER_PAGE else None
    return visit.page("moments", moments=found[:MOMENTS_PER_PAGE], archived=archived, next_offset=next_offset)


@router.post("/moments")
def add_moment(visit: ThisVisit, content: Text = "") -> Response:
    moments.keep(visit.ctx, content, namespace=visit.namespace)
    return visit.go("/moments", "kept")


@router.post("/moments/{moment_id}")
def edit_moment(visit: ThisVisit, moment_id: str, content: Text = "") -> Response:
    return visit.back("saved", moments.edit(visit.ctx, moment_id, content).id)


@router.post("/moments/{moment_id}/unkeep")
def unkeep_moment(visit: ThisVisit, moment_id: str) -> Response:
    moments.unkeep(visit.ctx, moment_id)
    return visit.back("archived")
