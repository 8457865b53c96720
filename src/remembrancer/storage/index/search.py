"""Candidates for recall. The indexes only say which passages are worth scoring."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from remembrancer.records.filters import Filter
from remembrancer.records.items import Kind
from remembrancer.storage.conditions import Condition, equal, matching, where
from remembrancer.storage.engine import Code, Numbers, Row
from remembrancer.storage.index.indexer import SEARCHABLE
from remembrancer.storage.index.passages import ONLY_QUESTIONS, Description
from remembrancer.storage.queries import overview_queries, project_queries
from remembrancer.storage.transaction import Transaction

# A common term costs the most and says the least, so at first only its newest passages are read.
_POSTINGS_PER_TERM = 2_000
_PASSAGES_PER_PERIOD = 1_000
# So that one long text cannot crowd out the rest.
_PASSAGES_PER_ITEM = 10
# Looking one passage up takes as long as this many rows of a scan.
_LOOK_UP_COST = 10
_LONGEST_NAMED_PERIOD = timedelta(days=31)

_DESCRIPTION = ", ".join(f"p.{column}" for column in ("number", "item_id", "thread", "place", *Description._fields))
_COLUMNS: dict[Kind, str] = {
    "memory": f"{_DESCRIPTION}, i.about_at, i.restated_at, i.derived, 0, 'memory'",
    "moment": f"{_DESCRIPTION}, i.about_at, NULL, 0, 0, 'moment'",
    "message": f"{_DESCRIPTION}, i.about_at, NULL, 0, CASE WHEN i.role = 'user' THEN 0 ELSE 1 END, 'message'",
}
_PASSAGES_FIRST = "passages p CROSS JOIN {} i"
_ITEMS_FIRST = "{} i CROSS JOIN passages p"


class Passage(NamedTuple):
    """Its place, its `Description`, and some facts of its item. Times are microseconds since 1970."""

    number: int
    item_id: str
    thread: str | None
    place: int
    start: int
    stop: int
    terms: str
    speaker: str | None
    asks: int
    named_from: int | None
    named_to: int | None
    about_at: int
    restated_at: int | None
    derived: int
    # Whether an assistant said it, and not the person.
    is_reply: int
    kind: Kind


@dataclass(frozen=True)
class Statistics:
    passages: int
    # How many passages hold each term.
    holders: dict[str, int]


def has_graph(tx: Transaction) -> bool:
    sql = """SELECT 1 WHERE EXISTS (SELECT 1 FROM relations WHERE user_id = ?)
             OR EXISTS (SELECT 1 FROM mentions WHERE user_id = ?)"""
    return bool(tx.connection.execute(sql, [tx.user, tx.user]))


def unread_statements(but_for: Collection[str]) -> Condition:
    """Narrows messages to the person's own that do more than ask, and that the nightly pass has yet to read."""
    condition = where("i.digested = 0 AND i.role = 'user' AND p.asks < ?", ONLY_QUESTIONS)
    return condition & where("NOT (i.id = ANY(?))", list(but_for)) if but_for else condition


class Search:
    """Finds passages of some kinds of item. Nothing that the filter excludes is ever returned or takes a place."""

    def __init__(self, tx: Transaction, wanted: Filter, kinds: Sequence[Kind], only: Condition | None = None) -> None:
        self._tx = tx
        self._wanted = wanted
        self._partitions = [
            each for each in tx.index.partitions() if each.kind in kinds and wanted.covers(each.namespace)
        ]
        self._size = sum(partition.passages for partition in self._partitions)
        self._on_partitions = equal(shelf=[partition.number for partition in self._partitions])
        present = sorted({partition.kind for partition in self._partitions})
        self._allowed = {kind: matching(wanted, kind) & (only or Condition()) for kind in present}
        self._seen: dict[int, Passage | None] = {}
        self._all_allowed: list[int] | None = None

    def __bool__(self) -> bool:
        return bool(self._partitions)

    def statistics(self, terms: Sequence[str]) -> Statistics:
        condition = self._on_partitions & where("term = ANY(?)", list(terms))
        holders: Counter[str] = Counter()
        for term, count in self._rows("SELECT term, passages FROM term_counts", condition):
            holders[term] += count
        return Statistics(self._size, dict(holders))

    def other_lengths(self, digits: str, shortest: int) -> list[str]:
        """The stored terms that begin with these hexadecimal digits, or with which they begin."""
        start = digits[:shortest]
        near = self._on_partitions & where("term >= ? AND term < ?", start, f"{start}g")
        terms = {term for (term,) in self._rows("SELECT term FROM term_counts", near, "LIMIT 20")}
        return sorted(term for term in terms if term.startswith(digits) or digits.startswith(term))

    def by_terms(self, weights: dict[str, float], limit: int, items: int = 1) -> list[Passage]:
        """The `limit` passages that hold the greatest weight of these terms, and enough more to span `items`."""
        rankings: dict[int | None, Numbers] = {}

        def best(count: int, among: Sequence[int] | None) -> list[int]:
            per_term = max(_POSTINGS_PER_TERM, count) if among is None else None
            if per_term not in rankings:
                rankings[per_term] = self._ranked_by_terms(weights, per_term, among)
            found: list[int] = rankings[per_term][:count].tolist()
            return found

        return self._best_allowed(best, limit, items) if weights and self else []

    def by_vector(self, code: Code, limit: int, items: int = 1) -> list[Passage]:
        vectors = self._tx.connection.vectors
        return self._best_allowed(
            lambda count, among: vectors.nearest(self._partitions, code, count, among), limit, items
        )

    def by_time(self, start: datetime, end: datetime, code: Code | None, limit: int) -> list[Passage]:
        """Passages that date from a period or name it: the nearest to a vector, or else the latest."""
        within = where("i.about_at >= ? AND i.about_at < ?", start, end)
        within &= equal(namespace=sorted({partition.namespace for partition in self._partitions}))
        latest = f"ORDER BY i.about_at DESC, p.number LIMIT {_PASSAGES_PER_PERIOD}"
        rows = [row for kind in self._allowed for row in self._join(_ITEMS_FIRST, kind, "p.number", within, latest)]
        naming = where("named_from > ? AND named_from < ? AND named_to > ?", start - _LONGEST_NAMED_PERIOD, end, start)
        latest = f"ORDER BY named_from DESC, number DESC LIMIT {limit}"
        named = [
            number for (number,) in self._rows("SELECT number FROM passages", self._on_partitions & naming, latest)
        ]
        dated = [number for (number,) in rows]
        if code is not None and len(dated) > limit:
            dated = self._tx.connection.vectors.nearest(self._partitions, code, limit, dated) + dated
        return self.passages(dated[:limit] + named)

    def beside(self, passages: Sequence[Passage], reach: int) -> list[Passage]:
        """What comes just before and after these passages in their threads."""
        steps = range(-reach, reach + 1)
        spots = {(each.thread, each.place + step) for each in passages if each.thread for step in steps}
        if not spots:
            return []
        threads, places = (sorted(set(part)) for part in zip(*spots, strict=True))
        condition = self._on_partitions & where(
            "thread IS NOT NULL AND thread = ANY(?) AND place = ANY(?)", threads, places
        )
        rows = self._rows("SELECT number, thread, place FROM passages", condition)
        return self.passages(sorted(row[0] for row in rows if row[1:] in spots))

    def passages(self, numbers: Sequence[int]) -> list[Passage]:
        """Those of these passages that the filter lets through, in the same order."""
        if unseen := [number for number in numbers if number not in self._seen]:
            self._seen |= dict.fromkeys(unseen)
            for kind in self._allowed:
                for row in self._join(_PASSAGES_FIRST, kind, _COLUMNS[kind], where("p.number = ANY(?)", unseen)):
                    self._seen[row[0]] = Passage._make(row)
        return [passage for number in numbers if (passage := self._seen[number])]

    def of_item(self, item_id: str, limit: int) -> list[Passage]:
        rows = self._rows("SELECT number FROM passages", equal(item_id=item_id), f"ORDER BY number LIMIT {limit}")
        return self.passages([number for (number,) in rows])

    def codes(self, numbers: Sequence[int]) -> dict[int, Code]:
        return self._tx.connection.vectors.fetch(numbers)

    def _ranked_by_terms(self, weights: dict[str, float], per_term: int | None, among: Sequence[int] | None) -> Numbers:
        text = self._tx.connection.text
        lists = [
            each for partition in self._partitions for each in text.postings(partition.number, list(weights), per_term)
        ]
        gains = np.repeat(list(weights.values()) * len(self._partitions), [len(each) for each in lists])
        holders = np.concatenate(lists)
        kept = slice(None) if among is None else np.isin(holders, among)
        numbers, inverse = np.unique(holders[kept], return_inverse=True)
        return numbers[np.lexsort((-numbers, -np.bincount(inverse, gains[kept], len(numbers))))]

    def _best_allowed(
        self, best: Callable[[int, Sequence[int] | None], list[int]], limit: int, items: int
    ) -> list[Passage]:
        # Most filters exclude little, so look at the top first, and list all that is allowed only if that fails.
        count, among = limit + 4, self._all_allowed
        while True:
            numbers = best(count, among)
            allowed = self.passages(numbers)
            found, is_enough = _spread(allowed, limit, items)
            if is_enough or len(numbers) < count:
                return found
            is_narrow = len(allowed) < min(limit, count // 2)
            if among is None and is_narrow and (8 * count * _LOOK_UP_COST > self._size or self._is_short_list(limit)):
                count, among = limit + 4, self._everything_allowed()
            else:
                count *= 8

    def _is_short_list(self, limit: int) -> bool:
        """Whether an index of projects or types lists what is allowed sooner than looking further down finds enough."""
        most = math.isqrt(_LOOK_UP_COST * limit * self._size)
        return sum(self._rows_to_list(kind, most) for kind in self._allowed) < most

    def _rows_to_list(self, kind: Kind, most: int) -> int:
        wanted, tx = self._wanted, self._tx
        if kind == "message" and wanted.projects and "" not in wanted.projects:
            return project_queries.messages_in(tx, wanted.projects, most)
        indexed: dict[overview_queries.Dimension, Sequence[str]] = {"project": wanted.projects, "type": wanted.types}
        counts = [sum(each.passages for each in self._partitions if each.kind == kind)]
        for dimension, values in indexed.items():
            if values and kind == "memory":
                tally = overview_queries.tally(tx, wanted, dimension)
                counts.append(sum(tally[each] for each in values))
        return min(counts)

    def _everything_allowed(self) -> list[int]:
        if self._all_allowed is None:
            rows = (row for kind in self._allowed for row in self._join(_ITEMS_FIRST, kind, "p.number", Condition()))
            self._all_allowed = [number for (number,) in rows]
        return self._all_allowed

    def _join(self, order: str, kind: Kind, columns: str, condition: Condition, tail: str = "") -> list[Row]:
        condition &= self._allowed[kind]
        # CROSS JOIN makes SQLite read the tables in the order given.
        sql = f"""SELECT {columns} FROM {order.format(SEARCHABLE[kind].table)}
                  WHERE p.user_id = ? AND i.user_id = ? AND i.id = p.item_id AND {condition.sql} {tail}"""
        return self._tx.connection.execute(sql, [self._tx.user, self._tx.user, *condition.parameters])

    def _rows(self, select: str, condition: Condition, tail: str = "") -> list[Row]:
        sql = f"{select} WHERE user_id = ? AND {condition.sql} {tail}"
        return self._tx.connection.execute(sql, [self._tx.user, *condition.parameters])


def _spread(passages: list[Passage], limit: int, items: int) -> tuple[list[Passage], bool]:
    """The leading passages, a few of each item, and whether there are enough of them from enough items."""
    taken: dict[str, int] = {}
    found: list[Passage] = []
    for passage in passages:
        count = taken[passage.item_id] = taken.get(passage.item_id, 0) + 1
        if count == 1 or (count <= _PASSAGES_PER_ITEM and len(found) < limit):
            found.append(passage)
        if len(found) >= limit and len(taken) >= items:
            return found, True
    return found, False
