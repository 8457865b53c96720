"""Kept moments."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from remembrancer.memory import moments
from remembrancer.web.admin.fields import BasedOn, Offset, Text
from remembrancer.web.admin.visit import ThisVisit, shown_statuses

MOMENTS_PER_PAGE = 30

router = APIRouter()


@router.get("/moments")
def moments_page(visit: ThisVisit, archived: bool = False, offset: Offset = 0) -> Response:
    found = moments.newest(
        visit.ctx, replace(visit.wanted, statuses=shown_statuses(archived)), MOMENTS_PER_PAGE + 1, offset
    )
    return visit.page(
        "moments",
        moments=found[:MOMENTS_PER_PAGE],
        lines=moments.lines_behind(visit.ctx, found),
        archived=archived,
        pager=visit.pager("/moments", offset, MOMENTS_PER_PAGE, len(found) > MOMENTS_PER_PAGE, archived=archived),
    )


@router.get("/moments/{moment_id}")
def go_to_moment(visit: ThisVisit, moment_id: str) -> Response:
    moment, newer = moments.place_of(visit.ctx, moment_id)
    address = visit.link("/moments", namespace=moment.namespace, offset=newer - newer % MOMENTS_PER_PAGE)
    return RedirectResponse(f"{address}#{moment.id}", 303)


@router.post("/moments")
def add_moment(visit: ThisVisit, content: Text = "") -> Response:
    moments.keep(visit.ctx, content, namespace=visit.namespace)
    return visit.go("/moments", "kept")


@router.post("/moments/{moment_id}")
def edit_moment(visit: ThisVisit, moment_id: str, content: Text = "", version: BasedOn = None) -> Response:
    return visit.back("saved", moments.edit(visit.ctx, moment_id, content, version).id)


@router.post("/moments/{moment_id}/unkeep")
def unkeep_moment(visit: ThisVisit, moment_id: str) -> Response:
    moments.unkeep(visit.ctx, moment_id)
    return visit.back("archived", undo=moment_id)
