"""Candidates for recall. The indexes only say which passages are worth scoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind
from remembrancer.storage.conditions import Condition, matching, where
from remembrancer.storage.engine import Code, Row
from remembrancer.storage.index import SEARCHABLE
from remembrancer.storage.rows import to_time
from remembrancer.storage.transaction import Transaction

# A common term costs the most and says the least, so at first only its newest passages are read.
_POSTINGS_PER_TERM = 2_000

_FACTS: dict[Kind, str] = {
    "memory": "i.about_at, i.restated_at, i.derived, NULL",
    "moment": "i.about_at, NULL, 0, NULL",
    "message": "i.about_at, NULL, 0, i.name",
}


class Passage(NamedTuple):
    kind: Kind
    number: int
    item_id: str
    thread: str
    start: int
    stop: int
    terms: list[str]
    about_at: datetime
    restated_at: datetime | None
    derived: bool
    speaker: str | None


@dataclass(frozen=True)
class Statistics:
    passages: int
    terms: int
    # How many passages hold each term.
    holders: dict[str, int]


class Search:
    """Finds passages of some kinds of item. Nothing that the filter excludes is ever returned or takes a place."""

    def __init__(self, tx: Transaction, wanted: Filter, kinds: Sequence[Kind]) -> None:
        self._tx = tx
        self._wanted = wanted
        self._shelves = [each for each in tx.index.shelves() if each.kind in kinds and wanted.covers(each.namespace)]
        self._kinds = sorted({shelf.kind for shelf in self._shelves})
        self._seen: dict[int, Passage | None] = {}
        self._all_allowed: list[int] | None = None

    def __bool__(self) -> bool:
        return bool(self._shelves)

    def statistics(self, terms: Sequence[str]) -> Statistics:
        rows = self._tx.connection.execute(
            """SELECT term, sum(passages) FROM term_counts
               WHERE user_id = ? AND shelf = ANY(?) AND term = ANY(?) GROUP BY term""",
            [self._tx.user, [shelf.number for shelf in self._shelves], list(terms)],
        )
        passages = sum(shelf.passages for shelf in self._shelves)
        return Statistics(passages, sum(shelf.terms for shelf in self._shelves), {t: int(n) for t, n in rows})

    def by_terms(self, weights: dict[str, float], limit: int) -> list[Passage]:
        """The passages that hold the greatest weight of these terms."""

        def best(count: int, among: Sequence[int] | None) -> list[int]:
            per_term = _POSTINGS_PER_TERM if among is None else None
            text = self._tx.connection.text
            lists = [each for shelf in self._shelves for each in text.postings(shelf.number, list(weights), per_term)]
            gains = np.repeat(list(weights.values()) * len(self._shelves), [len(each) for each in lists])
            numbers, inverse = np.unique(np.concatenate(lists), return_inverse=True)
            ranked = numbers[np.lexsort((-numbers, -np.bincount(inverse, gains, len(numbers))))]
            found: list[int] = (ranked if among is None else ranked[np.isin(ranked, among)])[:count].tolist()
            return found

        return self._best_allowed(best, limit) if weights and self else []

    def by_vector(self, code: Code, limit: int) -> list[Passage]:
        vectors = self._tx.connection.vectors
        return self._best_allowed(lambda count, among: vectors.nearest(self._shelves, code, count, among), limit)

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        """Those of these passages that the filter lets through, in the same order."""
        if unseen := [number for number in numbers if number not in self._seen]:
            self._seen |= dict.fromkeys(unseen)
            for kind in self._kinds:
                columns = f"p.number, p.item_id, p.thread, p.start, p.stop, p.terms, {_FACTS[kind]}"
                for row in self._select(kind, columns, where("p.number = ANY(?)", unseen)):
                    self._seen[row[0]] = _passage(kind, row)
        return [passage for number in numbers if (passage := self._seen[number])]

    def of_item(self, item_id: str, limit: int) -> list[Passage]:
        sql = "SELECT number FROM passages WHERE user_id = ? AND item_id = ? ORDER BY number LIMIT ?"
        return self.passages(
            [number for (number,) in self._tx.connection.execute(sql, [self._tx.user, item_id, limit])]
        )

    def codes(self, numbers: Sequence[int]) -> dict[int, Code]:
        return self._tx.connection.vectors.fetch(numbers)

    def _best_allowed(self, best: Callable[[int, Sequence[int] | None], list[int]], limit: int) -> list[Passage]:
        # Most filters exclude little, so look at the top first, and list all that is allowed only if that fails.
        for count in (limit, limit * 8):
            numbers = best(count, None)
            found = self.passages(numbers)
            if len(found) >= limit or len(numbers) < count:
                return found[:limit]
        if self._all_allowed is None:
            shelves = where("p.shelf = ANY(?)", [shelf.number for shelf in self._shelves])
            self._all_allowed = [row[0] for kind in self._kinds for row in self._select(kind, "p.number", shelves)]
        return self.passages(best(limit, self._all_allowed))

    def _select(self, kind: Kind, columns: str, passages: Condition) -> list[Row]:
        condition = passages & matching(self._wanted, kind)
        # CROSS JOIN makes SQLite start from the passages.
        sql = f"""SELECT {columns} FROM passages p CROSS JOIN {SEARCHABLE[kind].table} i
                  WHERE p.user_id = ? AND i.user_id = p.user_id AND i.id = p.item_id AND {condition.sql}"""
        return self._tx.connection.execute(sql, [self._tx.user, *condition.parameters])


def _passage(kind: Kind, row: Row) -> Passage:
    number, item_id, thread, start, stop, terms, about_at, restated_at, derived, speaker = row
    restated = to_time(restated_at) if restated_at else None
    return Passage(
        kind, number, item_id, thread, start, stop, terms.split(), to_time(about_at), restated, bool(derived), speaker
    )
