"""Keeps passages, term statistics and the engine's two indexes in step with the text."""

import itertools
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from remembrancer.records.items import Kind, Memory, Message, Moment, Searchable
from remembrancer.storage.conditions import where
from remembrancer.storage.engine import Code, Connection, Partition, PassageTerms
from remembrancer.storage.index.passages import Description, describe, name_of, thread_of
from remembrancer.storage.rows import to_column

SEARCHABLE: dict[Kind, type[Searchable]] = {"memory": Memory, "moment": Moment, "message": Message}


@dataclass(frozen=True)
class Waiting:
    """A passage with no vector yet."""

    number: int
    text: str


@dataclass(frozen=True)
class ModelRecord:
    """The model that made a user's vectors: its name, and its vector for a fixed sentence."""

    name: str
    probe: Code


def encode_vectors(vectors: NDArray[np.float32]) -> Code:
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    codes: Code = np.rint(vectors * (127 / np.maximum(largest, 1e-12))).astype(np.int8)
    return codes


def decode_vectors(codes: Code) -> NDArray[np.float32]:
    vectors = codes.astype(np.float32)
    unit: NDArray[np.float32] = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return unit


class Index:
    def __init__(self, connection: Connection, user: str, zone: Callable[[], ZoneInfo]) -> None:
        self._connection = connection
        self._zone = zone
        self._execute = connection.execute
        self._user = user

    def partitions(self) -> list[Partition]:
        sql = "SELECT number, namespace, kind, passages FROM shelves WHERE user_id = ? ORDER BY number"
        return [Partition(*row) for row in self._execute(sql, [self._user])]

    def update(self, pairs: Sequence[tuple[Searchable | None, Searchable | None]]) -> None:
        """Follow each item from its earlier state to its new one. None means that it does not exist."""
        changed = [(old, new) for old, new in pairs if _indexed_part(old) != _indexed_part(new)]
        self._remove([old.id for old, _ in changed if old])
        self._add([new for _, new in changed if new])

    def model(self) -> ModelRecord | None:
        sql = "SELECT embedding_model, embedding_probe FROM users WHERE user_id = ? AND embedding_model IS NOT NULL"
        for name, probe in self._execute(sql, [self._user]):
            return ModelRecord(name, np.frombuffer(bytes.fromhex(probe), np.int8))
        return None

    def switch_model(self, model: ModelRecord) -> None:
        """Drop every vector, so that those of two models never mix."""
        self._connection.vectors.clear()
        self._execute("UPDATE passages SET embedded = 0 WHERE user_id = ? AND embedded = 1", [self._user])
        self._execute(
            "UPDATE users SET embedding_model = ?, embedding_probe = ?, vector_epoch = ? WHERE user_id = ?",
            [model.name, model.probe.tobytes().hex(), uuid.uuid4().hex, self._user],
        )

    def backlog(self, at_most: int = 2**62) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE user_id = ? AND embedded = 0 LIMIT ?) AS waiting"
        return int(self._execute(sql, [self._user, at_most])[0][0])

    def is_embedded(self, item_id: str) -> bool:
        sql = "SELECT min(embedded) FROM passages WHERE user_id = ? AND item_id = ?"
        return bool(self._execute(sql, [self._user, item_id])[0][0])

    def waiting(self, limit: int, item_id: str | None = None) -> list[Waiting]:
        """Passages with no vector: those of saves, then the person's own lines, then replies, each newest first."""
        # The sum keeps one item's search off the index of the whole backlog.
        condition = where("item_id = ? AND embedded + 0 = 0", item_id) if item_id else where("embedded = 0")
        order = "number DESC" if item_id else "urgency DESC, dated_at DESC, number DESC"
        sql = f"""SELECT number, shelf, item_id, start, stop FROM passages
                  WHERE user_id = ? AND {condition.sql} ORDER BY {order} LIMIT ?"""
        rows = self._execute(sql, [self._user, *condition.parameters, limit])
        kinds = {partition.number: partition.kind for partition in self.partitions()}
        texts: dict[str, tuple[str, str]] = {}
        for kind in {kinds[row[1]] for row in rows}:
            speaker = "coalesce(name || ': ', '')" if kind == "message" else "''"
            sql = f"SELECT id, {speaker}, content FROM {SEARCHABLE[kind].table} WHERE user_id = ? AND id = ANY(?)"
            texts |= {row[0]: row[1:] for row in self._execute(sql, [self._user, list({row[2] for row in rows})])}
        return [
            Waiting(number, texts[item][0] + texts[item][1][start:stop].strip())
            for number, _, item, start, stop in rows
        ]

    def add_vectors(self, codes: dict[int, Code]) -> None:
        """Attach vectors to passages, skipping those that were embedded or removed meanwhile."""
        sql = """UPDATE passages SET embedded = 1 WHERE user_id = ? AND number = ANY(?) AND embedded = 0
                 RETURNING shelf, number"""
        if rows := self._execute(sql, [self._user, list(codes)]):
            self._connection.vectors.add([(partition, number, codes[number]) for partition, number in sorted(rows)])

    def _add(self, items: Sequence[Searchable]) -> None:
        if not items:
            return
        partitions = {key: self._partition_number(*key) for key in {(item.namespace, item.kind) for item in items}}
        zone = self._zone()
        described = [(item, describe(item, zone)) for item in items]
        numbers = iter(self._connection.reserve(sum(len(parts) for _, parts in described)))
        places: dict[tuple[int, str], Iterator[int]] = {}
        rows, entries = [], []
        for item, parts in described:
            partition, thread = partitions[item.namespace, item.kind], thread_of(item, len(parts))
            if thread and (partition, thread) not in places:
                places[partition, thread] = itertools.count(self._next_place(partition, thread))
            for part, number in zip(parts, numbers, strict=False):
                place = next(places[partition, thread]) if thread else 0
                rows.append((self._user, number, partition, item.id, thread, place, *_turn(item), *part))
                entries.append(PassageTerms(partition, number, part.terms.split()))
        self._connection.execute_many(
            f"""INSERT INTO passages (user_id, number, shelf, item_id, thread, place, urgency, dated_at,
                                     {", ".join(Description._fields)}, embedded)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, {"?, " * len(Description._fields)}0)""",
            rows,
        )
        self._connection.text.add(_distinct(entries))
        self._count(entries, +1)

    def _next_place(self, partition: int, thread: str) -> int:
        sql = "SELECT coalesce(max(place) + 1, 0) FROM passages WHERE user_id = ? AND shelf = ? AND thread = ?"
        return int(self._execute(sql, [self._user, partition, thread])[0][0])

    def _remove(self, item_ids: list[str]) -> None:
        if not item_ids:
            return
        sql = "DELETE FROM passages WHERE user_id = ? AND item_id = ANY(?) RETURNING shelf, number, terms"
        rows = self._execute(sql, [self._user, item_ids])
        entries = [PassageTerms(partition, number, words.split()) for partition, number, words in rows]
        self._connection.text.remove(_distinct(entries))
        self._connection.vectors.remove([entry.passage for entry in entries])
        self._count(entries, -1)
        for partition in {entry.partition for entry in entries}:
            gone = list({term for entry in entries if entry.partition == partition for term in entry.terms})
            sql = "DELETE FROM term_counts WHERE user_id = ? AND shelf = ? AND term = ANY(?) AND passages <= 0"
            self._execute(sql, [self._user, partition, gone])
        self._execute("DELETE FROM shelves WHERE user_id = ? AND passages <= 0", [self._user])

    def _count(self, entries: Sequence[PassageTerms], sign: int) -> None:
        holders = Counter((entry.partition, term) for entry in entries for term in set(entry.terms))
        self._connection.execute_many(
            """INSERT INTO term_counts (user_id, shelf, term, passages) VALUES (?, ?, ?, ?)
               ON CONFLICT (user_id, shelf, term) DO UPDATE SET passages = term_counts.passages + excluded.passages""",
            [(self._user, partition, term, sign * count) for (partition, term), count in sorted(holders.items())],
        )
        for partition, count in Counter(entry.partition for entry in entries).items():
            sql = "UPDATE shelves SET passages = passages + ? WHERE user_id = ? AND number = ?"
            self._execute(sql, [sign * count, self._user, partition])

    def _partition_number(self, namespace: str, kind: Kind) -> int:
        key = [self._user, namespace, kind]
        if rows := self._execute("SELECT number FROM shelves WHERE user_id = ? AND namespace = ? AND kind = ?", key):
            return int(rows[0][0])
        [number] = self._connection.reserve(1)
        sql = "INSERT INTO shelves (user_id, namespace, kind, number, passages) VALUES (?, ?, ?, ?, 0)"
        self._execute(sql, [*key, number])
        return number


def _turn(item: Searchable) -> tuple[int, int]:
    """Its `urgency` and `dated_at`."""
    return int(item.role == "user") if isinstance(item, Message) else 2, to_column(item.about_at)


def _indexed_part(item: Searchable | None) -> tuple[object, ...] | None:
    if item is None:
        return None
    return (item.namespace, item.content, item.keywords, item.about_at, name_of(item), thread_of(item, 1))


def _distinct(entries: Sequence[PassageTerms]) -> list[PassageTerms]:
    return [entry._replace(terms=list(dict.fromkeys(entry.terms))) for entry in entries]
