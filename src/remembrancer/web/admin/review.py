"""Proposals, and the runs that can be undone."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory import lifecycle, review, runs
from remembrancer.memory.forgetting import credentials
from remembrancer.nightly import night
from remembrancer.web.admin.days import LINES_PER_PAGE
from remembrancer.web.admin.fields import Offset
from remembrancer.web.admin.visit import ThisVisit

PROPOSALS_SHOWN = 20
RUNS_PER_PAGE = 20

router = APIRouter()


@router.get("/review")
def review_page(visit: ThisVisit, offset: Offset = 0, runs_offset: Offset = 0) -> Response:
    proposals = review.proposals(visit.ctx, namespace=visit.namespace, limit=PROPOSALS_SHOWN + 1, offset=offset)
    exposed = credentials.for_review(visit.ctx, visit.namespace)[:PROPOSALS_SHOWN]
    latest = runs.latest(visit.ctx, RUNS_PER_PAGE + 1, runs_offset)
    return visit.page(
        "review",
        proposals=proposals[:PROPOSALS_SHOWN],
        pager=visit.pager("/review", offset, PROPOSALS_SHOWN, len(proposals) > PROPOSALS_SHOWN),
        credentials=exposed,
        runs=latest[:RUNS_PER_PAGE],
        undoable=runs.undoable(visit.ctx, latest),
        runs_pager=visit.pager("/review", runs_offset, RUNS_PER_PAGE, len(latest) > RUNS_PER_PAGE, "runs_offset"),
    )


@router.post("/proposals/{proposal_id}/approve")
def approve(visit: ThisVisit, proposal_id: str) -> Response:
    return visit.back("approved", undo=review.approve(visit.ctx, proposal_id).run_id)


@router.post("/proposals/{proposal_id}/reject")
def reject(visit: ThisVisit, proposal_id: str) -> Response:
    review.reject(visit.ctx, proposal_id)
    return visit.back("rejected")


@router.get("/hidden")
def hidden_page(visit: ThisVisit, offset: Offset = 0) -> Response:
    found = lifecycle.hidden_messages(visit.ctx, visit.namespace, LINES_PER_PAGE + 1, offset)
    pager = visit.pager("/hidden", offset, LINES_PER_PAGE, len(found) > LINES_PER_PAGE)
    return visit.page("hidden", messages=found[:LINES_PER_PAGE], pager=pager)


@router.post("/runs")
def start_run(visit: ThisVisit) -> Response:
    return visit.go("/review", "ran" if night.run(visit.ctx).run_id else "idle")


@router.get("/runs/{run_id}")
def run_page(visit: ThisVisit, run_id: str) -> Response:
    details = runs.details(visit.ctx, run_id)
    return visit.page("run", details=details, undoable=runs.undoable(visit.ctx, [details.run]))


@router.post("/runs/{run_id}/undo")
def undo(visit: ThisVisit, run_id: str) -> Response:
    visit.ctx.caller.require_write()
    had_effect = runs.undoable(visit.ctx, [runs.get(visit.ctx, run_id)])
    if runs.undo(visit.ctx, run_id).left:
        # The run's page lists the memories that stay.
        return visit.go(f"/runs/{run_id}", "partly-undone")
    return visit.back("undone" if had_effect else "nothing-undone")


@router.post("/runs/{run_id}/erase")
def erase_run(visit: ThisVisit, run_id: str) -> Response:
    runs.undo(visit.ctx, run_id, erase=True)
    return visit.go("/review", "erased")
