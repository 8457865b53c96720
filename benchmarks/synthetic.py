"""Large SQLite stores made cheaply: a thousand memories saved through the product, and altered copies of their rows.

A copy keeps its original's words, so every term is as common as in the small store: the worst case for keywords.
Its vector is a blend of two real ones with some noise.
"""

import json
from pathlib import Path

import apsw
import numpy as np

import remembrancer
from benchmarks import histories, tasks
from remembrancer.storage.index.indexer import decode_vectors, encode_vectors
from remembrancer.storage.sqlite.engine import FILE_NAME

ORIGINALS = 1_000
_HOUR = 3_600_000_000


def texts(count: int) -> list[str]:
    """Everyday memories, and then the start of one joined to the end of another."""
    facts = [each["text"] for file in sorted(tasks.HERE.glob("everyday*.json")) for each in _memories(file)]
    return [text for text, _, _ in histories.spliced(facts, count)]


def _memories(file: Path) -> list[dict[str, str]]:
    return json.loads(file.read_bytes())["memories"]


def save_originals(home: Path) -> None:
    with remembrancer.open(home) as memory:
        for number, text in enumerate(texts(ORIGINALS)):
            memory.remember(text, project=f"project-{number % 100}" if number % 100 < 50 else "")
        memory.reindex()


def multiply(home: Path, times: int) -> None:
    database = apsw.Connection(str(home / FILE_NAME))
    database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000").fetchall()
    with database:
        # The nightly pass counts as done, since it would otherwise run during the measurements.
        database.execute("UPDATE memories SET digested = 1")
        step = database.execute("SELECT counter FROM state").get
        database.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO copies VALUES (?)", [(n,) for n in range(1, times)])
        new_id = "printf('mem_%06x', n) || substr({}, 11)".format
        earlier = {time: f"{time} - n * {_HOUR}" for time in ("created_at", "about_at")}
        _copy(database, "memories", id=new_id("id"), fact_key="NULL", words_digest="n || words_digest", **earlier)
        for table in ("namings", "occasions"):
            _copy(database, table, id="n || id", memory_id=new_id("memory_id"))
        _copy(database, "passages", number=f"number + n * {step}", item_id=new_id("item_id"))
        database.execute(
            f"""INSERT INTO postings (rowid, tokens)
                SELECT number, shelf || 'x' || replace(terms, ' ', ' ' || shelf || 'x') FROM passages
                WHERE number > {step} ORDER BY number;
                UPDATE term_counts SET passages = passages * {times};
                UPDATE shelves SET passages = passages * {times};
                UPDATE state SET counter = counter * {times}"""
        )
        _copy_vectors(database, times, step)
    database.execute("PRAGMA journal_mode = WAL").fetchall()
    database.close()


def _copy(database: apsw.Connection, table: str, **changed: str) -> None:
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(column, column) for column in columns)
    database.execute(f"CREATE TEMP TABLE original AS SELECT * FROM {table}")
    database.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN original; DROP TABLE original")


def _copy_vectors(database: apsw.Connection, times: int, step: int) -> None:
    rows = database.execute("SELECT stamp, user_id, shelf, passage, vector FROM vectors ORDER BY stamp").fetchall()
    real = decode_vectors(np.array([np.frombuffer(row[-1], np.int8) for row in rows]))
    chance = np.random.default_rng(0)
    noise = chance.normal(0, 0.01, real.shape).astype(np.float32)
    for n in range(1, times):
        codes = encode_vectors(0.6 * real + 0.4 * chance.permutation(real) + chance.permutation(noise))
        database.executemany(
            "INSERT INTO vectors (stamp, user_id, shelf, passage, vector) VALUES (?, ?, ?, ?, ?)",
            [
                (stamp + n * step, user, partition, passage + n * step, code.tobytes())
                for (stamp, user, partition, passage, _), code in zip(rows, codes, strict=True)
            ],
        )
