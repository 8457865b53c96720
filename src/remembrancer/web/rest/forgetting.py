"""Forgetting a subject, and credentials that should not be stored."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory.forgetting import credentials
from remembrancer.memory.graph import names
from remembrancer.memory.lifecycle import subjects
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.memories import Mention, Part
from remembrancer.web.rest.shapes import Body, Item, Reply

router = APIRouter(tags=["Forgetting"])


class Subject(Reply):
    about: list[Mention]
    perhaps: list[Mention]
    notice: str | None


class Listed(Body):
    ids: list[str] = Field(max_length=10_000)


class SubjectForgotten(Reply):
    run_id: str | None
    archived: list[Item]
    hidden_messages: int


class SubjectErased(Reply):
    erased: int


@router.get("/subject", response_model=Subject)
def find_subject(ctx: CallerContext, about: str, namespace: str | None = None, forgotten_too: bool = False) -> Any:
    """What is about a person, a pet, an illness or the like. It changes nothing."""
    return names.subject(ctx, about, namespace, forgotten_too=forgotten_too)


@router.post("/subject/archive", response_model=SubjectForgotten)
def forget_subject(ctx: CallerContext, body: Listed) -> Any:
    """Forget these items as one run, which can be undone."""
    return subjects.forget_listed(ctx, body.ids)


@router.post("/subject/erasure", response_model=list[Part])
def plan_erase_subject(ctx: CallerContext, body: Listed) -> Any:
    """All that erasing these items would take."""
    ctx.caller.require_write()
    return subjects.plan_erase(ctx, body.ids)


@router.post("/subject/erase", response_model=SubjectErased)
def erase_subject(ctx: CallerContext, body: Listed) -> Any:
    """For good."""
    return {"erased": subjects.erase_listed(ctx, body.ids)}


@router.get("/stored-credentials", response_model=list[Item])
def list_stored_credentials(ctx: CallerContext, namespace: str | None = None) -> Any:
    """Items that hold a password or key which an earlier release let in."""
    return credentials.for_review(ctx, namespace)


@router.delete("/stored-credentials/{id}", status_code=204)
def dismiss_stored_credential(ctx: CallerContext, id: str) -> None:
    """Take it off the list, and keep it."""
    credentials.dismiss(ctx, id)
