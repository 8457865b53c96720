"""One query against one snapshot of the store: what `recall` and unasked injection share."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

from remembrancer.context import Context
from remembrancer.embeddings import Embedded
from remembrancer.errors import ModelError
from remembrancer.recall import corrections, links
from remembrancer.recall.candidates import gather
from remembrancer.recall.query import Query, read_query
from remembrancer.recall.ranking import Ranked, rank
from remembrancer.recall.related import related_names
from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind, Memory, Searchable, Word
from remembrancer.records.review import Proposal
from remembrancer.storage.conditions import Condition, equal, in_namespaces
from remembrancer.storage.index.indexer import SEARCHABLE
from remembrancer.storage.index.search import Search
from remembrancer.storage.queries import judging_queries
from remembrancer.storage.transaction import Transaction

T = TypeVar("T", bound=Searchable, covariant=True)


@dataclass(frozen=True)
class Hit(Generic[T]):
    item: T
    # Where the part of its text lies that matched best.
    span: tuple[int, int]
    # From 0 to 1.
    score: float
    # What each signal added to the score's log-odds.
    signals: dict[str, float]
    # The later memory that seems to have taken its place.
    outdated_by: str | None = None

    @property
    def passage(self) -> str:
        """The part that matched best. From the middle of a note, it comes under the note's title."""
        text = self.item.content[slice(*self.span)].strip()
        title = self.item.metadata.get("title") if isinstance(self.item, Memory) and self.span[0] else None
        return f"{title}: … {text}" if isinstance(title, str) else text


class Retrieval:
    def __init__(
        self, ctx: Context, tx: Transaction, wanted: Filter, query: Query, embedded: Embedded | None, notice: str | None
    ) -> None:
        self._now = ctx.now()
        stored = tx.index.model()
        is_usable = embedded and stored and embedded.model.made(stored) and embedded.model.scale.is_meaningful
        self.embedded = embedded if is_usable else None
        self.intent = embedded.intent if embedded else None
        self.tx, self._wanted = tx, wanted
        self._related = related_names(tx, wanted, query)
        self._newest: dict[str, Ranked] = {}
        self._replaced: dict[str, str] = {}
        self.query = query
        # After a large import, lines wait to be compared with what is forgotten. Until then they might repeat it.
        self._screened = judging_queries.screened_lines(tx) if ctx.embeddings.judges.loaded else None
        # Why the search is less than complete.
        self.notice = notice
        if notice is None and self._screened:
            self.notice = "Some chat is still being checked against what was forgotten, and is left out for now."
        if self.notice is None and tx.index.backlog(at_most=1):
            self.notice = "Some text is still being embedded, so for now only keywords can find it."

    @property
    def knows_meaning(self) -> bool:
        return self.embedded is not None

    def best(self, kinds: Sequence[Kind], limit: int, only: Condition | None = None) -> list[Ranked]:
        """Every candidate item, best first, on its own merits. There are enough to choose `limit` from."""
        search = self.search(kinds, only) if limit else None
        return rank(gather(search, self.query, self.embedded, self._related, limit)) if search else []

    def best_with_past(self, kinds: Sequence[Kind], limit: int) -> list[Ranked]:
        """As `best`. A question about an earlier time also gets the versions that have been replaced since."""
        query, wanted = self.query, self._wanted
        since = min((each.start for each in query.periods if each.end <= self._now), default=None)
        if not (limit and (since or query.looks_back)) or wanted.as_of or wanted.statuses != ("active",):
            return self.best(kinds, limit)
        search = Search(self.tx, replace(wanted, statuses=("active", "superseded")), kinds)
        ranked = rank(gather(search, query, self.embedded, self._related, limit)) if search else []
        old = self.tx[Memory].find(id=[each.passage.item_id for each in ranked], status="superseded") if ranked else []
        if not old:
            return ranked
        self._replaced = corrections.successors(self.tx, old, wanted, None if query.looks_back else since)
        left_out = {each.id for each in old} - self._replaced.keys()
        return corrections.older_beside([e for e in ranked if e.passage.item_id not in left_out], self._replaced)

    def search(self, kinds: Sequence[Kind], only: Condition | None) -> Search:
        if self._screened and "message" in kinds:
            only = only & self._screened if only else self._screened
        return Search(self.tx, self._wanted, kinds, only)

    def arranged(self, ranked: list[Ranked], limit: int) -> list[Ranked]:
        """The first `limit`, in the order that the memories' bearing on each other gives them."""
        links.boost(self.tx, self.query, ranked)
        ranked = sorted(ranked, key=lambda each: -each.log_odds)[:limit]
        if ranked and (self._replaced or self.tx[Proposal].count(other_id=[each.passage.item_id for each in ranked])):
            search = Search(self.tx, self._wanted, ["memory"])
            self._newest = corrections.newest_versions(self.tx, search, ranked, self._replaced)
        return corrections.newer_first(ranked, self._newest, self.query)[:limit]

    def hits(self, ranked: Sequence[Ranked]) -> list[Hit[Searchable]]:
        items: dict[str, Searchable] = {}
        for kind in {each.passage.kind for each in ranked}:
            ids = (each.passage.item_id for each in ranked if each.passage.kind == kind)
            items |= self.tx[SEARCHABLE[kind]].get_many(ids)
        outdated_by = {key: newer.passage.item_id for key, newer in self._newest.items()}
        outdated_by |= corrections.behind_outdated(
            self.tx, [key for key, item in items.items() if item.kind == "message"], self._wanted
        )
        hits = []
        for each in ranked:
            item = items[each.passage.item_id]
            hits.append(
                Hit(item, (each.passage.start, each.passage.stop), each.score, each.signals(), outdated_by.get(item.id))
            )
        return hits


@contextmanager
def open_retrieval(
    ctx: Context, text: str, wanted: Filter, asked_at: datetime | None, patience: float
) -> Iterator[Retrieval]:
    wanted = ctx.caller.confine(wanted)
    with ctx.read() as tx:
        now = (asked_at or wanted.as_of or ctx.now()).astimezone(ctx.zone(tx))
        glossary = tx[Word].select(in_namespaces(wanted) & equal(status="active"))
    query = read_query(text, now, glossary)
    deadline, embedded, notice = time.monotonic() + patience, None, None
    try:
        embedded = ctx.embeddings.embed_query(ctx.caller.user, query.glossed, patience)
    except ModelError as error:
        notice = f"Only keywords were searched. {error}"
    ctx.catch_up(ctx, deadline)
    with ctx.read() as tx:
        yield Retrieval(ctx, tx, wanted, query, embedded, notice)
