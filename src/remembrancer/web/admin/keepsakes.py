"""Moments, private words and the notebook."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.errors import NotFound
from remembrancer.memory import glossary, moments, notebook
from remembrancer.records.items import Status
from remembrancer.web.admin.days import Offset
from remembrancer.web.admin.visit import Text, ThisVisit

MOMENTS_PER_PAGE = 30

router = APIRouter()


@router.get("/moments")
def moments_page(visit: ThisVisit, archived: bool = False, offset: Offset = 0) -> Response:
    found = moments.newest(visit.ctx, replace(visit.wanted, statuses=_statuses(archived)), MOMENTS_PER_PAGE + 1, offset)
    next_offset = offset + MOMENTS_PER_PAGE if len(found) > MOMENTS_PER_PAGE else None
    return visit.page("moments", moments=found[:MOMENTS_PER_PAGE], archived=archived, next_offset=next_offset)


@router.post("/moments")
def add_moment(visit: ThisVisit, content: Text = "") -> Response:
    moments.keep(visit.ctx, content, namespace=visit.namespace)
    return visit.go("/moments", "kept")


@router.post("/moments/{moment_id}")
def edit_moment(visit: ThisVisit, moment_id: str, content: Text = "") -> Response:
    return visit.back("saved", moments.edit(visit.ctx, moment_id, content).id)


@router.get("/words")
def words_page(visit: ThisVisit, archived: bool = False) -> Response:
    return visit.page("words", words=glossary.words(visit.ctx, visit.namespace, _statuses(archived)), archived=archived)


@router.post("/words")
def save_word(
    visit: ThisVisit, id: Text = "", term: Text = "", definition: Text = "", aliases: Text = "", examples: Text = ""
) -> Response:
    glossary.learn(visit.ctx, term, definition, aliases.split("\n"), examples.split("\n"), visit.namespace, editing=id)
    return visit.go("/words", "saved")


@router.get("/notebook")
def notebook_page(visit: ThisVisit, name: str = "", new: bool = False) -> Response:
    pages = notebook.pages(visit.ctx, visit.namespace)
    page = None if new else next((each for each in pages if name in ("", each.name)), None)
    if name and page is None:
        raise NotFound("The notebook has no page of that name.")
    return visit.page("notebook", pages=pages, page=page, version=notebook.version(page) if page else "")


@router.post("/notebook")
def save_page(visit: ThisVisit, name: Text = "", content: Text = "", version: Text = "") -> Response:
    page, _ = notebook.write(visit.ctx, name, content, visit.namespace, based_on=version)
    return visit.go("/notebook", "saved", name=page.name)


@router.post("/notebook/delete")
def delete_page(visit: ThisVisit, name: str) -> Response:
    notebook.delete(visit.ctx, name, visit.namespace)
    return visit.go("/notebook", "deleted")


def _statuses(archived: bool) -> tuple[Status, ...]:
    return ("archived", "trashed") if archived else ("active",)
