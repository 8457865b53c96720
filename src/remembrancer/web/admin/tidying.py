"""Changing the ticked memories, or all that match the filter."""

from typing import Annotated

from fastapi import APIRouter, Depends
from starlette.responses import Response

from remembrancer import limits
from remembrancer.errors import InvalidInput
from remembrancer.memory import tidying
from remembrancer.web.admin.fields import Ids, Text, Ticked, TickedIds, split_list, ticked
from remembrancer.web.admin.memories import ChosenFilter
from remembrancer.web.admin.visit import ThisVisit, Visit, redirect

router = APIRouter(prefix="/tidy")


def _selected(visit: ThisVisit, chosen: ChosenFilter, ids: Ids, everything: Ticked = False) -> list[str]:
    visit.ctx.caller.require_write()
    return ticked(tidying.matching(visit.ctx, chosen.wanted(visit), chosen.q) if everything else ids)


Selected = Annotated[list[str], Depends(_selected)]


@router.post("/archive")
def archive_many(visit: ThisVisit, ids: Selected) -> Response:
    return _back(visit, "many-archived", tidying.archive(visit.ctx, ids))


@router.post("/restore")
def restore_many(visit: ThisVisit, ids: Selected) -> Response:
    return _back(visit, "many-restored", tidying.restore(visit.ctx, ids))


@router.post("/tag")
def tag_many(visit: ThisVisit, ids: Selected, tags: Text = "", remove: Ticked = False) -> Response:
    named = split_list(tags)
    done = tidying.tag(visit.ctx, ids, remove=named) if remove else tidying.tag(visit.ctx, ids, add=named)
    return _back(visit, "many-changed", done)


@router.post("/move")
def move_many(
    visit: ThisVisit, ids: Selected, to_project: Text = "", no_project: Ticked = False, to_namespace: Text = ""
) -> Response:
    project = "" if no_project else to_project.strip() or None
    return _back(visit, "many-moved", tidying.move(visit.ctx, ids, project, to_namespace.strip() or None))


@router.post("/merge")
def choose_wording(visit: ThisVisit, ids: Selected) -> Response:
    if len(ids) < 2:
        raise InvalidInput("Tick at least two memories to merge.")
    limits.check_size("ids", ids, limits.LABELS_PER_ITEM, "entries")
    return redirect(visit.request, visit.link("/merge", ids=",".join(ids), back=visit.came_from))


@router.post("/erasure")
def erase_many_page(visit: ThisVisit, ids: Selected) -> Response:
    going = tidying.plan_erase(visit.ctx, ids)
    return visit.page("erase", going=going, spared=[], ids=ids, address="/tidy/erase", its_page="/memories")


@router.post("/erase")
def erase_many(visit: ThisVisit, ids: TickedIds) -> Response:
    """Never by the filter, which may match more by now than was listed."""
    return _back(visit, "many-erased", tidying.erase(visit.ctx, ids))


def _back(visit: Visit, done: str, tidied: tidying.Tidied) -> Response:
    return visit.back(done if tidied.changed else "unchanged", n=tidied.changed, undo=tidied.run_id)
