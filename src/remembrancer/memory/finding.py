"""One search over all that a person has stored. It is for them, so it covers what assistants never recall."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Generic, TypeVar

import regex

from remembrancer.context import Context
from remembrancer.memory import glossary, notebook
from remembrancer.memory.graph import names
from remembrancer.recall import search
from remembrancer.recall.search import Hit
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Message, Moment, Page, Word
from remembrancer.storage.conditions import equal
from remembrancer.text.indexing.stopwords import STOP_WORDS
from remembrancer.text.indexing.terms import terms

T = TypeVar("T")

_WORD = regex.compile(r"\p{Han}+|[^\W\p{Han}]+")
_MOST_WORDS = 32
_BEFORE, _AFTER = 80, 200


@dataclass(frozen=True)
class Match(Generic[T]):
    item: T
    passage: str


@dataclass(frozen=True)
class Everything:
    names: list[str]
    # By words and meaning, as an assistant finds them. The best first.
    memories: list[Hit[Memory]]
    moments: list[Hit[Moment]]
    messages: list[Hit[Message]]
    # These hold all the words of the query.
    words: list[Match[Word]]
    pages: list[Match[Page]]
    diary: list[Match[DiaryEntry]]
    # Whether the search by meaning covered everything.
    complete: bool


def everything(ctx: Context, query: str, namespace: str | None = None, limit: int = 10) -> Everything:
    """Up to `limit` of each kind. It does not count as use."""
    namespace = ctx.caller.namespace(namespace)
    found = search.recall(
        ctx,
        query,
        Filter(namespaces=(namespace,)),
        2 * limit,
        moments=True,
        excerpts=limit,
        every_line=True,
        track=False,
    )
    parts = _parts(query)
    with ctx.read() as tx:
        rows = tx[DiaryEntry].values(
            "id, title, summary", equal(namespace=namespace, hidden=False), "ORDER BY label DESC"
        )
        days = _matches(rows, parts, lambda row: f"{row[2]}\n{row[1]}")[:limit]
        entries = tx[DiaryEntry].get_many(each.item[0] for each in days)
    words = _matches(
        glossary.words(ctx, namespace), parts, lambda word: "\n".join([word.text, *word.aliases, *word.examples])
    )
    pages = _matches(notebook.pages(ctx, namespace), parts, lambda page: f"{page.content}\n{page.name}")
    return Everything(
        names=names.suggest(ctx, query, namespace),
        memories=found.memories[:limit],
        moments=[hit for hit in found.hits if isinstance(hit.item, Moment)][:limit],  # type: ignore[arg-type]
        messages=found.excerpts,
        words=words[:limit],
        pages=[Match(each.item, _around(each.item.content, parts)) for each in pages[:limit]],
        diary=[Match(entry := entries[each.item[0]], _around(entry.summary, parts)) for each in days],
        complete=found.notice is None,
    )


def _parts(query: str) -> list[str]:
    """What a text must hold: each telling word, as far as its other forms share it."""
    words = _WORD.findall(query.lower())[:_MOST_WORDS]
    telling = [word for word in words if word not in STOP_WORDS and not STOP_WORDS.issuperset(terms(word))] or words
    stems = [_shared_start(word, (terms(word) or [word])[0]) if word.isascii() else word for word in telling]
    return [stem if len(stem) > 2 else word for stem, word in zip(stems, telling, strict=True)]


def _shared_start(word: str, stem: str) -> str:
    return "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, stem, strict=False)))


def _matches(items: Iterable[T], parts: list[str], text_of: Callable[[T], str]) -> list[Match[T]]:
    texts = ((item, text_of(item)) for item in items) if parts else ()
    return [Match(item, text) for item, text in texts if all(map(text.lower().__contains__, parts))]


def _around(text: str, parts: list[str]) -> str:
    lowered = text.lower()
    at = min((lowered.find(part) for part in parts if part in lowered), default=0)
    start, stop = max(at - _BEFORE, 0), at + _AFTER
    # From the start of a word, where there is one nearby.
    start = start and max(text.find(" ", start, at) + 1, start)
    return "…" * (start > 0) + " ".join(text[start:stop].split()) + "…" * (stop < len(text))
