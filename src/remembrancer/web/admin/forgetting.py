"""Forgetting a subject, what is left after forgetting, and credentials that should not be stored."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.errors import InvalidInput
from remembrancer.memory import lifecycle
from remembrancer.memory.forgetting import credentials
from remembrancer.memory.graph import names
from remembrancer.memory.lifecycle import subjects
from remembrancer.web.admin import refusals
from remembrancer.web.admin.fields import TickedIds
from remembrancer.web.admin.visit import ThisVisit

router = APIRouter()


@router.get("/still-mentioned")
def still_mentioned_page(visit: ThisVisit, ids: str = "") -> Response:
    return visit.page("still_mentioned", items=lifecycle.in_sight(visit.ctx, ids.split(",")[:100]))


@router.get("/forget")
def subject_page(visit: ThisVisit, about: str = "", forgotten: bool = False) -> Response:
    subject = refusal = None
    try:
        subject = names.subject(visit.ctx, about, visit.namespace, forgotten_too=forgotten) if about.strip() else None
    except InvalidInput as error:
        refusal = refusals.of(visit.wording, error)
    return visit.page("subject", about=about, forgotten=forgotten, subject=subject, refusal=refusal)


@router.post("/forget")
def forget_subject(visit: ThisVisit, ids: TickedIds) -> Response:
    return visit.go(f"/runs/{subjects.forget_listed(visit.ctx, ids).run_id}", "forgot")


@router.post("/forget/erasure")
def erase_subject_page(visit: ThisVisit, ids: TickedIds) -> Response:
    visit.ctx.caller.require_write()
    going = subjects.plan_erase(visit.ctx, ids)
    return visit.page("erase", going=going, spared=[], ids=ids, address="/forget/erase", its_page="/forget")


@router.post("/forget/erase")
def erase_subject(visit: ThisVisit, ids: TickedIds) -> Response:
    subjects.erase_listed(visit.ctx, ids)
    return visit.go("/hidden" if lifecycle.count_hidden(visit.ctx, visit.namespace) else "/memories", "erased")


@router.post("/credentials/{item_id}/dismiss")
def dismiss_credential(visit: ThisVisit, item_id: str) -> Response:
    credentials.dismiss(visit.ctx, item_id)
    return visit.back("saved")
