"""About you: the profile, and what assistants are told at the start."""

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from remembrancer.mcp.toolset import to_json
from remembrancer.memory import editing
from remembrancer.memory.conversations import coding_sessions
from remembrancer.memory.profile import briefing
from remembrancer.upkeep import account, counts
from remembrancer.web import told
from remembrancer.web.admin.visit import ThisVisit

DAYS_AHEAD = 30
PEOPLE_SHOWN = 8

router = APIRouter()


@router.get("")
def about_page(visit: ThisVisit, day: str = "") -> Response:
    if day:
        # Citations in other apps still have this address.
        return RedirectResponse(visit.link("/conversations", day=day), 303)
    profile = briefing.profile(visit.ctx, visit.namespace, DAYS_AHEAD, quickly=True)
    people = profile.people[:PEOPLE_SHOWN]
    facts = [fact for facts in profile.topics.values() for fact in facts]
    facts += [each.fact for each in profile.upcoming] + [each.fact for each in people]
    return visit.page(
        "about",
        profile=profile,
        people=people,
        index=account.index_state(visit.ctx),
        days_ahead=DAYS_AHEAD,
        memories=editing.in_sight(visit.ctx, (fact.id for fact in facts)),
        total=counts.summary(visit.ctx, visit.wanted).by_status["active"],
    )


@router.get("/told/companion")
def companion_page(visit: ThisVisit) -> Response:
    given = told.to_a_companion(visit.ctx, visit.namespace)
    memories = editing.in_sight(visit.ctx, (each["id"] for each in given["core"] + given["upcoming"]))
    return visit.page("told_companion", given=given, exact=to_json({"data": given}), memories=memories)


@router.get("/told/coding")
def coding_page(visit: ThisVisit, project: str = "") -> Response:
    offer = coding_sessions.briefing_for(visit.ctx, visit.namespace, project)
    found = editing.in_sight(visit.ctx, (each["id"] for each in offer.given))
    return visit.page(
        "told_coding",
        exact=offer.block,
        memories=[found[each["id"]] for each in offer.given if each["id"] in found],
        project=project,
        projects=counts.summary(visit.ctx, visit.wanted).by_project,
    )
