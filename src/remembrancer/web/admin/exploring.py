"""The map and the insights."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.memory.conversations import injections
from remembrancer.memory.graph import entity_graph, entity_map
from remembrancer.recall import search
from remembrancer.upkeep import counts
from remembrancer.web.admin import drawing
from remembrancer.web.admin.visit import ThisVisit

MEMORIES_PER_PAGE = 20

router = APIRouter()


@router.get("/map")
def map_page(visit: ThisVisit, entity: str = "", after: str = "") -> Response:
    drawn = entity_map.draw(visit.ctx, visit.wanted, entity.strip())
    found = entity_map.memories_naming(visit.ctx, visit.wanted, entity, MEMORIES_PER_PAGE + 1, after) if entity else []
    shown = found[:MEMORIES_PER_PAGE]
    return visit.page(
        "map",
        map=drawn,
        spots=drawing.place(drawn),
        memories=sorted(shown, key=lambda memory: memory.about_at, reverse=True),
        next_after=shown[-1].id if len(found) > len(shown) else None,
    )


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
        injections=injections.latest(visit.ctx),
    )
