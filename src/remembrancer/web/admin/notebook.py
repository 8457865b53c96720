"""The notebook's pages."""

from fastapi import APIRouter
from starlette.responses import Response

from remembrancer.errors import NotFound
from remembrancer.memory import notebook
from remembrancer.web.admin.visit import Text, ThisVisit, shown_statuses

router = APIRouter()


@router.get("/notebook")
def notebook_page(visit: ThisVisit, name: str = "", new: bool = False) -> Response:
    pages = notebook.pages(visit.ctx, visit.namespace)
    page = None if new else next((each for each in pages if name in ("", each.name)), None)
    if name and page is None:
        raise NotFound("The notebook has no page of that name.")
    deleted = notebook.pages(visit.ctx, visit.namespace, shown_statuses(archived=True))
    return visit.page(
        "notebook", pages=pages, page=page, deleted=deleted, version=notebook.version(page) if page else ""
    )


@router.post("/notebook")
def save_page(visit: ThisVisit, name: Text = "", content: Text = "", version: Text = "") -> Response:
    page, _ = notebook.write(visit.ctx, name, content, visit.namespace, based_on=version)
    return visit.go("/notebook", "saved", name=page.name)


@router.post("/notebook/delete")
def delete_page(visit: ThisVisit, name: str) -> Response:
    notebook.delete(visit.ctx, name, visit.namespace)
    return visit.go("/notebook", "deleted")
