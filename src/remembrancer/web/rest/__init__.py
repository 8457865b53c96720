"""The REST API: everything that the admin page can do, for a caller with a key."""

from fastapi import APIRouter, Security
from fastapi.security import HTTPBearer

from remembrancer.web.rest import (
    account,
    days,
    exploring,
    forgetting,
    memories,
    moments,
    notebook,
    profile,
    review,
    searching,
    tidying,
    words,
)
from remembrancer.web.rest.shapes import Problem

router = APIRouter(
    prefix="/api",
    # Only for the OpenAPI document: the gate has checked the key already.
    dependencies=[Security(HTTPBearer(scheme_name="key", description="Or send it as `x-api-key`.", auto_error=False))],
    responses={"default": {"model": Problem, "description": "A refusal, with its cause."}},
    generate_unique_id_function=lambda route: route.name,
)
for _part in (
    *(profile, memories, searching, tidying, forgetting, days),
    *(review, moments, words, notebook, exploring, account),
):
    router.include_router(_part.router)
