"""The notebook's pages."""

import datetime as dt
from typing import Any

from fastapi import APIRouter

from remembrancer.memory import notebook
from remembrancer.records import items
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import BasedOn, Body, Namespace, Reply

router = APIRouter(tags=["Moments, words and notebook"])


class PageChange(Body):
    name: str
    content: str
    namespace: str | None = None
    based_on: BasedOn = None


class PageEdit(Body):
    name: str | None = None
    content: str | None = None
    based_on: BasedOn = None


class Page(Reply):
    id: str
    namespace: str
    name: str
    content: str
    updated_at: dt.datetime
    version: str


@router.get("/notebook", response_model=list[Page])
def list_pages(ctx: CallerContext, namespace: Namespace = None, status: items.Status = "active") -> Any:
    return notebook.pages(ctx, namespace, [status])


@router.put("/notebook", response_model=Page)
def write_page(ctx: CallerContext, body: PageChange) -> Any:
    return notebook.write(ctx, **dict(body))[0]


@router.patch("/notebook/{id}", response_model=Page)
def edit_page(ctx: CallerContext, id: str, body: PageEdit) -> Any:
    """Rename it, rewrite it, or both. `/items/{id}/revisions` has its history."""
    return notebook.edit(ctx, id, **dict(body))


@router.delete("/notebook", status_code=204)
def delete_page(ctx: CallerContext, name: str, namespace: Namespace = None) -> None:
    """Into the trash, for 30 days."""
    notebook.delete(ctx, name, namespace)
