"""One search over everything."""

from typing import Any, Generic

from fastapi import APIRouter
from pydantic import Field

from remembrancer.memory import finding
from remembrancer.web.callers import CallerContext
from remembrancer.web.rest.notebook import Page
from remembrancer.web.rest.shapes import DiaryEntry, Hit, Limit, Memory, Message, Namespace, Reply, Searchable, T
from remembrancer.web.rest.words import Word

router = APIRouter(tags=["Memories"])


class Match(Reply, Generic[T]):
    item: T
    passage: str


class Everything(Reply):
    names: list[str]
    memories: list[Hit[Memory]]
    moments: list[Hit[Searchable]]
    messages: list[Hit[Message]]
    words: list[Match[Word]]
    pages: list[Match[Page]]
    diary: list[Match[DiaryEntry]]
    complete: bool = Field(description="False while some or all of it can be searched by keywords only.")


@router.get("/search/everything", response_model=Everything)
def search_everything(ctx: CallerContext, q: str, namespace: Namespace = None, limit: Limit = 10) -> Any:
    """Up to `limit` of each kind. Words, pages and the diary are found by their words, and the rest by meaning too."""
    return finding.everything(ctx, q, namespace, limit)
