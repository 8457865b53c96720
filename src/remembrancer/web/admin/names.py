"""A page for each person or thing."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.errors import NotFound
from remembrancer.memory.graph import names, people
from remembrancer.web.admin.fields import Offset, Text, Ticked
from remembrancer.web.admin.visit import ThisVisit

MEMORIES_PER_PAGE = 20
PEOPLE_PER_PAGE = 60

router = APIRouter()


@router.get("/names")
def name_page(visit: ThisVisit, entity: str = "", offset: Offset = 0) -> Response:
    """With no name, everyone. With a part that several names have, those."""
    if not entity.strip():
        everyone = people.everyone(visit.ctx, visit.namespace, quickly=True)[offset:]
        pager = visit.pager("/names", offset, PEOPLE_PER_PAGE, len(everyone) > PEOPLE_PER_PAGE)
        return visit.page("names", entity="", people=everyone[:PEOPLE_PER_PAGE], fitting=[], pager=pager)
    try:
        known = names.about(visit.ctx, entity, visit.namespace, MEMORIES_PER_PAGE, offset)
    except NotFound:
        fitting = names.suggest(visit.ctx, entity, visit.namespace, MEMORIES_PER_PAGE)
        return visit.page("names", entity=entity, people=[], fitting=fitting, pager=None)
    pager = visit.pager("/names", offset, MEMORIES_PER_PAGE, known.has_more, entity=entity)
    return visit.page("name", known=known, pager=pager)


@router.get("/name-suggestions")
def suggest_names(visit: ThisVisit, entity: str = "") -> list[str]:
    return names.suggest(visit.ctx, entity, visit.namespace)


@router.post("/names/link")
def set_link(visit: ThisVisit, alias: Text = "", name: Text = "", linked: Ticked = False) -> Response:
    people.set_link(visit.ctx, alias, name, visit.namespace, linked=linked)
    return visit.go("/names", "saved", entity=name)
