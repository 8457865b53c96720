"""Proposals, and the runs that can be undone."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import lifecycle, review, runs
from remembrancer.memory.forgetting import credentials
from remembrancer.nightly import night
from remembrancer.web.admin.days import LINES_PER_PAGE, Offset
from remembrancer.web.admin.visit import ThisVisit

PROPOSALS_SHOWN = 20

router = APIRouter()


@router.get("/review")
def review_page(visit: ThisVisit) -> Response:
    proposals = review.proposals(visit.ctx, namespace=visit.namespace, limit=PROPOSALS_SHOWN)
    exposed = credentials.for_review(visit.ctx, visit.namespace)[:PROPOSALS_SHOWN]
    return visit.page("review", proposals=proposals, credentials=exposed, runs=runs.latest(visit.ctx))


@router.post("/proposals/{proposal_id}/approve")
def approve(visit: ThisVisit, proposal_id: str) -> Response:
    review.approve(visit.ctx, proposal_id)
    return visit.go("/review", "approved")


@router.post("/proposals/{proposal_id}/reject")
def reject(visit: ThisVisit, proposal_id: str) -> Response:
    review.reject(visit.ctx, proposal_id)
    return visit.go("/review", "rejected")


@router.get("/hidden")
def hidden_page(visit: ThisVisit, offset: Offset = 0) -> Response:
    found = lifecycle.hidden_messages(visit.ctx, visit.namespace, LINES_PER_PAGE + 1, offset)
    next_offset = offset + LINES_PER_PAGE if len(found) > LINES_PER_PAGE else None
    return visit.page("hidden", messages=found[:LINES_PER_PAGE], next_offset=next_offset)


@router.post("/runs")
def start_run(visit: ThisVisit) -> Response:
    return visit.go("/review", "ran" if night.run(visit.ctx).run_id else "idle")


@router.get("/runs/{run_id}")
def run_page(visit: ThisVisit, run_id: str) -> Response:
    return visit.page("run", details=runs.details(visit.ctx, run_id))


@router.post("/runs/{run_id}/undo")
def undo(visit: ThisVisit, run_id: str) -> Response:
    if runs.undo(visit.ctx, run_id).left:
        # The run's page lists the memories that stay.
        return visit.go(f"/runs/{run_id}", "partly-undone")
    return visit.go("/review", "undone")


@router.post("/runs/{run_id}/erase")
def erase_run(visit: ThisVisit, run_id: str) -> Response:
    runs.undo(visit.ctx, run_id, erase=True)
    return visit.go("/review", "erased")
