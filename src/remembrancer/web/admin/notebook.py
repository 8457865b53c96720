"""The notebook's pages."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.errors import NotFound
from remembrancer.memory import notebook
from remembrancer.web.admin.fields import BasedOn, Text
from remembrancer.web.admin.visit import ThisVisit, shown_statuses

router = APIRouter()


@router.get("/notebook")
def notebook_page(visit: ThisVisit, name: str = "", new: bool = False) -> Response:
    pages = notebook.pages(visit.ctx, visit.namespace)
    page = None if new else next((each for each in pages if name in ("", each.name)), None)
    if name and page is None:
        raise NotFound("The notebook has no page of that name.")
    deleted = notebook.pages(visit.ctx, visit.namespace, shown_statuses(archived=True))
    return visit.page("notebook", pages=pages, page=page, deleted=deleted)


@router.post("/notebook")
def add_page(visit: ThisVisit, name: Text = "", content: Text = "", version: Text = "") -> Response:
    page, _ = notebook.write(visit.ctx, name, content, visit.namespace, based_on=version)
    return visit.go("/notebook", "saved", name=page.name)


@router.post("/notebook/delete")
def delete_page(visit: ThisVisit, name: str) -> Response:
    return visit.go("/notebook", "deleted", undo=notebook.delete(visit.ctx, name, visit.namespace).id)


@router.post("/notebook/pages/{page_id}")
def edit_page(
    visit: ThisVisit, page_id: str, name: Text = "", shown_name: Text = "", content: Text = "", version: BasedOn = None
) -> Response:
    """A name that the person left alone does not undo a renaming from elsewhere."""
    renamed = None if name == shown_name else name
    page = notebook.edit(visit.ctx, page_id, name=renamed, content=content, based_on=version)
    return visit.go("/notebook", "saved", name=page.name, namespace=page.namespace)
