"""The map, the counts behind the charts, and what was offered unasked."""

import datetime as dt
from typing import Any

from fastapi import APIRouter

from remembrancer.memory.conversations import injections
from remembrancer.memory.graph import entity_graph, entity_map
from remembrancer.upkeep import counts
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Hit, Limit, Memory, Message, Reach, Reply, Searchable

router = APIRouter(tags=["Map and insights"])


class Injection(Reply):
    created_at: dt.datetime
    surface: str
    namespace: str
    outcome: str
    prompt: Message | None
    hits: list[Hit[Searchable]]
    gone: int


@router.get("/map")
def get_map(ctx: CallerContext, reach: Reach, entity: str | None = None) -> entity_map.EntityMap:
    """What is named around one entity or, with none, in the latest memories."""
    return entity_map.draw(ctx, reach, entity)


@router.get("/map/memories", response_model=list[Memory])
def list_memories_naming(ctx: CallerContext, reach: Reach, entity: str, limit: Limit = 50, after: str = "") -> Any:
    """In order of id. Send the last id as `after` for the next page."""
    return entity_map.memories_naming(ctx, reach, entity, limit, after)


@router.post("/map")
def find_entities(ctx: CallerContext) -> entity_graph.Consolidated:
    return entity_graph.consolidate(ctx)


@router.get("/insights")
def get_insights(ctx: CallerContext, reach: Reach) -> counts.Insights:
    return counts.insights(ctx, reach)


@router.get("/injections", response_model=list[Injection])
def list_injections(ctx: CallerContext, limit: Limit = 20, namespace: str | None = None) -> Any:
    """What the gateway and the hook last added to prompts."""
    return injections.latest(ctx, limit, namespace)
