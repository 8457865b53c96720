"""The admin page: rendered on the server, and whole without its small scripts."""

from fastapi import APIRouter, Depends

from remembrancer.web.admin import (
    about,
    assets,
    days,
    exploring,
    forgetting,
    memories,
    moments,
    names,
    notebook,
    review,
    searching,
    settings,
    sign_in,
    tidying,
    transfer,
    words,
)
from remembrancer.web.admin.visit import check_form
from remembrancer.web.gate import area_of

# A field may be as large as a body, or a long memory could not be edited.
_signed_in = APIRouter(dependencies=[Depends(check_form)], form_limits={"max_part_size": area_of("/admin").body_limit})
for _views in (
    *(about, searching, names, days, memories, tidying, forgetting, review),
    *(moments, words, notebook, exploring, settings, transfer, sign_in),
):
    _signed_in.include_router(_views.router, prefix="/admin")

router = APIRouter(include_in_schema=False)
for _part in (assets.router, sign_in.open_router, _signed_in):
    router.include_router(_part)
