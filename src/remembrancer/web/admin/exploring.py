"""The map and the insights."""

from fastapi import APIRouter
from starlette.responses import RedirectResponse, Response

from remembrancer.errors import NotFound
from remembrancer.memory.conversations import injections
from remembrancer.memory.graph import entity_graph, entity_map, names
from remembrancer.recall import search
from remembrancer.upkeep import counts
from remembrancer.web.admin import drawing
from remembrancer.web.admin.visit import ThisVisit

MEMORIES_SHOWN = 5

router = APIRouter()


@router.get("/map")
def map_page(visit: ThisVisit, entity: str = "") -> Response:
    try:
        drawn = entity_map.draw(visit.ctx, visit.wanted, entity.strip())
    except NotFound:
        # That page takes a part of a name, and says so if nothing fits.
        return RedirectResponse(visit.link("/names", entity=entity), 303)
    memories = names.latest(visit.ctx, entity, visit.namespace, MEMORIES_SHOWN) if drawn.focus else []
    return visit.page("map", map=drawn, spots=drawing.place(drawn), memories=memories)


@router.post("/map")
def find_entities(visit: ThisVisit) -> Response:
    entity_graph.consolidate(visit.ctx)
    return visit.go("/map", "mapped")


@router.get("/insights")
def insights_page(visit: ThisVisit, q: str = "") -> Response:
    insights = counts.insights(visit.ctx, visit.wanted)
    found = search.recall(visit.ctx, q, visit.wanted, 8, moments=True, excerpts=3, track=False) if q.strip() else None
    return visit.page(
        "insights",
        insights=insights,
        growth=drawing.line(list(insights.growth.values())) if insights.growth else "",
        q=q,
        found=found,
        injections=injections.latest(visit.ctx, namespace=visit.namespace),
    )
