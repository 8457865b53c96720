"""Moments, private words and the notebook. Archive, restore and erase the first two as items."""

import datetime as dt
from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import glossary, moments, notebook
from remembrancer.records import items
from remembrancer.records.items import Status
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import Body, Item, Limit, Namespace, Offset, Reach, Reply, Searchable

router = APIRouter(tags=["Moments, words and notebook"])


class MomentChange(Body):
    content: str


class NewMoment(MomentChange):
    namespace: str | None = None


class WordChange(Body):
    term: str
    definition: str
    aliases: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list)
    namespace: str | None = None


class PageChange(Body):
    name: str
    content: str
    namespace: str | None = None
    based_on: str | None = Field(None, description="The `version` that was read, so as not to overwrite a newer one.")


class Word(Item):
    term: str
    definition: str
    aliases: list[str]
    examples: list[str]


class Page(Reply):
    namespace: str
    name: str
    content: str
    updated_at: dt.datetime
    version: str


@router.get("/moments", response_model=list[Searchable])
def list_moments(
    ctx: CallerContext, reach: Reach, status: Status = "active", limit: Limit = 50, offset: Offset = 0
) -> Any:
    return moments.newest(ctx, replace(reach, statuses=(status,)), limit, offset)


@router.post("/moments", response_model=Searchable, status_code=201)
def add_moment(ctx: CallerContext, body: NewMoment) -> Any:
    return moments.keep(ctx, body.content, namespace=body.namespace)


@router.patch("/moments/{id}", response_model=Searchable)
def edit_moment(ctx: CallerContext, id: str, body: MomentChange) -> Any:
    return moments.edit(ctx, id, body.content)


@router.get("/words", response_model=list[Word])
def list_words(ctx: CallerContext, namespace: Namespace = None, status: Status = "active") -> Any:
    return glossary.words(ctx, namespace, [status])


@router.post("/words", response_model=Word)
def learn_word(ctx: CallerContext, body: WordChange) -> Any:
    """Replaces a word with the same term."""
    return glossary.learn(ctx, **dict(body))


@router.put("/words/{id}", response_model=Word)
def edit_word(ctx: CallerContext, id: str, body: WordChange) -> Any:
    return glossary.learn(ctx, **dict(body), editing=id)


@router.get("/notebook", response_model=list[Page])
def list_pages(ctx: CallerContext, namespace: Namespace = None) -> Any:
    return [_with_version(page) for page in notebook.pages(ctx, namespace)]


@router.put("/notebook", response_model=Page)
def write_page(ctx: CallerContext, body: PageChange) -> Any:
    return _with_version(notebook.write(ctx, **dict(body))[0])


@router.delete("/notebook", status_code=204)
def delete_page(ctx: CallerContext, name: str, namespace: Namespace = None) -> None:
    notebook.delete(ctx, name, namespace)


def _with_version(page: items.Page) -> dict[str, Any]:
    return vars(page) | {"version": notebook.version(page)}
