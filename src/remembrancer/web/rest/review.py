"""Proposals and runs."""

import datetime as dt
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import review, runs
from remembrancer.nightly import night
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Body, Limit, Memory, Merged, Offset, Reply

router = APIRouter(tags=["Review and runs"])


class Proposal(Reply):
    id: str
    reason: str
    keep: Memory
    retire: Memory


class Run(Reply):
    id: str
    kind: str
    started_at: dt.datetime
    finished_at: dt.datetime | None
    undone_at: dt.datetime | None
    report: dict[str, Any]


class RunDetails(Reply):
    run: Run
    counts: dict[str, dict[str, int]]
    memories: list[Memory]
    days: list[runs.Talk] = Field(description="Of the conversations that it added, the latest first.")


class NewRun(Body):
    dry_run: bool = False


class Night(Reply):
    run_id: str | None
    report: dict[str, Any]


class Undone(Reply):
    removed: int
    restored: int
    left: list[str]


@router.get("/proposals", response_model=list[Proposal])
def list_proposals(ctx: CallerContext, namespace: str | None = None, limit: Limit = 50, offset: Offset = 0) -> Any:
    """Those that wait for a decision."""
    return [
        vars(each) | {"id": each.proposal.id} for each in review.proposals(ctx, "pending", namespace, limit, offset)
    ]


@router.post("/proposals/{id}/approve", response_model=Merged)
def approve_proposal(ctx: CallerContext, id: str) -> Any:
    return review.approve(ctx, id)


@router.post("/proposals/{id}/reject", status_code=204)
def reject_proposal(ctx: CallerContext, id: str) -> None:
    review.reject(ctx, id)


@router.get("/runs", response_model=list[Run])
def list_runs(ctx: CallerContext, limit: Limit = 50, offset: Offset = 0) -> Any:
    """Newest first. A report names the `namespaces`, and an import's `formats` and `file`, where they are known."""
    return runs.latest(ctx, limit, offset)


@router.post("/runs", response_model=Night)
def run_nightly_pass(ctx: CallerContext, body: NewRun | None = None) -> Any:
    """Answers when it is done. `run_id` is null if there was nothing to do."""
    done = night.run(ctx, dry_run=bool(body and body.dry_run))
    return {"run_id": done.run_id, "report": done.report()}


@router.get("/runs/{id}", response_model=RunDetails)
def get_run(ctx: CallerContext, id: str) -> Any:
    return runs.details(ctx, id)


@router.post("/runs/{id}/undo", response_model=Undone)
def undo_run(ctx: CallerContext, id: str, erase: bool = False) -> Any:
    """`left` names what was changed since, and so stays. With `erase`, what it added leaves the backups too."""
    return runs.undo(ctx, id, erase=erase)
