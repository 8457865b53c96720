"""Private words."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import glossary
from remembrancer.records.items import Status
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.shapes import BasedOn, Body, Item, Namespace

router = APIRouter(tags=["Moments, words and notebook"])


class WordChange(Body):
    term: str
    definition: str
    aliases: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list)
    namespace: str | None = None
    based_on: BasedOn = None


class Word(Item):
    version: str
    term: str
    definition: str
    aliases: list[str]
    examples: list[str]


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
