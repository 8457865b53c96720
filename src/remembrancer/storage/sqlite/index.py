"""SQLite's two indexes: FTS5 for terms, and an exact scan of vectors that each process keeps in memory."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext

import numkong
import numpy as np
from numpy.typing import NDArray

from remembrancer.storage.engine import Code, Connection, Numbers, Partition, PassageTerms
from remembrancer.storage.sqlite import tombstones

_LOAD_BATCH = 20_000
# Picking a vector out takes about as long as scanning this many.
_COPY_COST = 4

# Passages, and their distances.
_Scan = tuple[Numbers, NDArray[np.float64]]


def _token(partition: int, term: str) -> str:
    # The prefix keeps each partition's postings apart, so one user's size never slows another's search.
    return f"{partition}x{term}"


def _rows(entries: Sequence[PassageTerms]) -> list[tuple[int, str]]:
    ordered = sorted(entries, key=lambda entry: entry.passage)
    return [(entry.passage, " ".join(_token(entry.partition, term) for term in entry.terms)) for entry in ordered]


class SqliteTextIndex:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, entries: Sequence[PassageTerms]) -> None:
        self._connection.execute_many("INSERT INTO postings (rowid, tokens) VALUES (?, ?)", _rows(entries))

    def remove(self, entries: Sequence[PassageTerms]) -> None:
        sql = "INSERT INTO postings (postings, rowid, tokens) VALUES ('delete', ?, ?)"
        with tombstones.leaving(self._connection.execute) if len(entries) >= tombstones.BULK else nullcontext():
            self._connection.execute_many(sql, _rows(entries))

    def postings(self, partition: int, terms: Sequence[str], limit: int | None) -> list[Numbers]:
        sql = """SELECT group_concat(rowid) FROM
                 (SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?)"""
        found = [self._connection.execute(sql, [f'"{_token(partition, term)}"', limit or -1])[0][0] for term in terms]
        return [np.fromstring(numbers or "", dtype=np.int64, sep=",") for numbers in found]

    def size(self, partition: int) -> int:
        sql = "SELECT coalesce(sum(doc), 0) FROM posting_counts WHERE term >= ? AND term < ?"
        return int(self._connection.execute(sql, [f"{partition}x", f"{partition}y"])[0][0])


class _Block:
    """One partition's vectors. Rows are only ever appended, so a scan needs no lock."""

    def __init__(self, epoch: str, dimensions: int) -> None:
        self.epoch = epoch
        self.stamp = 0
        self.size = 0
        self.passages: Numbers = np.empty(0, np.int64)
        self.codes: Code = np.empty((0, dimensions), np.int8)

    def append(self, passages: Sequence[int], codes: Code, expected: int) -> None:
        size = self.size + len(passages)
        if size > len(self.passages):
            capacity = max(size, expected) * 5 // 4 + 64
            self.passages = _grown(self.passages[: self.size], capacity)
            self.codes = _grown(self.codes[: self.size], capacity)
        self.passages[self.size : size] = passages
        self.codes[self.size : size] = codes
        self.size = size


def _grown(array: NDArray[np.generic], capacity: int) -> NDArray:  # type: ignore[type-arg]
    larger = np.empty((capacity, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class VectorCache:
    """Every partition that this process has searched, topped up with what other processes wrote since."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks: dict[int, _Block] = {}

    def current(self, connection: Connection, user: str, partition: Partition, dimensions: int) -> tuple[Numbers, Code]:
        [(epoch,)] = connection.execute("SELECT vector_epoch FROM users WHERE user_id = ?", [user])
        sql = """SELECT stamp, passage, vector FROM vectors
                 WHERE user_id = ? AND shelf = ? AND stamp > ? ORDER BY stamp LIMIT ?"""
        with self._lock:
            block = self._blocks.get(partition.number)
            # Removed passages stay in a block until they are a fifth of it.
            if block is None or block.epoch != epoch or block.size > partition.passages * 5 // 4 + 16:
                block = self._blocks[partition.number] = _Block(epoch, dimensions)
            while rows := connection.execute(sql, [user, partition.number, block.stamp, _LOAD_BATCH]):
                stamps, passages, blobs = zip(*rows, strict=True)
                block.append(
                    passages, np.frombuffer(b"".join(blobs), np.int8).reshape(-1, dimensions), partition.passages
                )
                block.stamp = stamps[-1]
            return block.passages[: block.size], block.codes[: block.size]


class SqliteVectorIndex:
    def __init__(self, connection: Connection, user: str, cache: VectorCache) -> None:
        self._connection = connection
        self._user = user
        self._cache = cache
        # A search that widens asks again for the same vector.
        self._scans: dict[tuple[int, bytes], _Scan] = {}

    def drop_scans(self) -> None:
        """They grow with the store, and a finished transaction may wait long for the garbage collector."""
        self._scans = {}

    def add(self, rows: Sequence[tuple[int, int, Code]]) -> None:
        self.drop_scans()
        stamps = self._connection.reserve(len(rows))
        self._connection.execute_many(
            "INSERT INTO vectors (stamp, user_id, shelf, passage, vector) VALUES (?, ?, ?, ?, ?)",
            [(stamp, self._user, *row[:2], row[2].tobytes()) for stamp, row in zip(stamps, rows, strict=True)],
        )

    def remove(self, passages: Sequence[int]) -> None:
        sql = "DELETE FROM vectors WHERE user_id = ? AND passage = ANY(?)"
        self._connection.execute(sql, [self._user, list(passages)])

    def clear(self) -> None:
        self._connection.execute("DELETE FROM vectors WHERE user_id = ?", [self._user])

    def fetch(self, passages: Sequence[int]) -> dict[int, Code]:
        sql = "SELECT passage, vector FROM vectors WHERE user_id = ? AND passage = ANY(?)"
        rows = self._connection.execute(sql, [self._user, list(passages)])
        return {passage: np.frombuffer(blob, np.int8) for passage, blob in rows}

    def nearest(
        self, partitions: Sequence[Partition], code: Code, limit: int, among: Sequence[int] | None
    ) -> list[int]:
        found: list[tuple[float, int]] = []
        for partition in partitions:
            passages, distances = self._scan(partition, code, among)
            best = np.argpartition(distances, limit)[:limit] if len(passages) > limit else slice(None)
            found += zip(distances[best].tolist(), passages[best].tolist(), strict=True)
        return [passage for _, passage in sorted(found)[:limit]]

    def size(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM vectors WHERE user_id = ?", [self._user])[0][0])

    def _scan(self, partition: Partition, code: Code, among: Sequence[int] | None) -> _Scan:
        key = partition.number, code.tobytes()
        if key in self._scans:
            passages, distances = self._scans[key]
            wanted = slice(None) if among is None else np.isin(passages, among)
            return passages[wanted], distances[wanted]
        passages, codes = self._cache.current(self._connection, self._user, partition, len(code))
        if among is not None and len(among) < len(passages) // _COPY_COST:
            wanted = np.isin(passages, among)
            return passages[wanted], _distances(code, codes[wanted])
        self._scans = {other: scan for other, scan in self._scans.items() if other[1] == key[1]}
        self._scans[key] = passages, _distances(code, codes)
        return self._scan(partition, code, among)


def _distances(code: Code, codes: Code) -> NDArray[np.float64]:
    return np.asarray(numkong.cdist(code[None], codes, "angular"))[0] if len(codes) else np.empty(0)
