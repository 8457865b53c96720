"""The notebook's pages."""

import datetime as dt
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import notebook
from remembrancer.records import items
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Body, Namespace, Reply

router = APIRouter(tags=["Moments, words and notebook"])


class PageChange(Body):
    name: str
    content: str
    namespace: str | None = None
    based_on: str | None = Field(None, description="The `version` that was read, so as not to overwrite a newer one.")


class Page(Reply):
    id: str
    namespace: str
    name: str
    content: str
    updated_at: dt.datetime
    version: str


@router.get("/notebook", response_model=list[Page])
def list_pages(ctx: CallerContext, namespace: Namespace = None, status: items.Status = "active") -> Any:
    return [_with_version(page) for page in notebook.pages(ctx, namespace, [status])]


@router.put("/notebook", response_model=Page)
def write_page(ctx: CallerContext, body: PageChange) -> Any:
    return _with_version(notebook.write(ctx, **dict(body))[0])


@router.delete("/notebook", status_code=204)
def delete_page(ctx: CallerContext, name: str, namespace: Namespace = None) -> None:
    """Into the trash, for 30 days."""
    notebook.delete(ctx, name, namespace)


def _with_version(page: items.Page) -> dict[str, Any]:
    return vars(page) | {"version": notebook.version(page)}
