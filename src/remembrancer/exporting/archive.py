"""Writes the archive: everything that a user has, as JSON Lines. The same records always give the same bytes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import InvalidInput
from remembrancer.exporting import reach, tables
from remembrancer.exporting.writing import appearing_whole
from remembrancer.records.base import Record
from remembrancer.records.items import Item
from remembrancer.records.runs import Change, Run
from remembrancer.storage.queries import transfer_queries
from remembrancer.storage.sqlite.engine import FILE_NAME
from remembrancer.storage.transaction import Transaction

FORMAT = "remembrancer-archive"
VERSION = 2
# The run that loaded an archive tells of that one store, and so is not carried on to the next.
RUN_KIND = "archive import"

_BATCH = 200
_OPENING_BYTES = 4096


def write(
    ctx: Context, stream: IO[bytes], *, all_users: bool = False, progress: Progress = no_progress
) -> dict[str, int]:
    """Each user's part is one snapshot. Returns the count for each table. `all_users` is for the store's owner."""
    checksum, counts = hashlib.sha256(), Counter[str]()

    def put(**values: Any) -> None:
        line = json.dumps(values, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        checksum.update(line)
        stream.write(line)

    put(format=FORMAT, version=VERSION)
    for user in ctx.every_user() if all_users else [ctx]:
        with user.read() as tx:
            put(user=user.caller.user if all_users else None, timezone=tx.timezone())
            for table, record_type in tables.carried_types().items():
                for batch in batches_in_reach(user, tx, record_type):
                    for record in batch:
                        put(table=table, record=tables.to_plain(record))
                        counts[table] += 1
                    progress(counts.total(), None)
    put(counts=counts, sha256=checksum.hexdigest())
    return dict(counts)


def export(ctx: Context, path: Path, *, all_users: bool = False, progress: Progress = no_progress) -> dict[str, int]:
    """Write a file that is there whole or not at all. It replaces an earlier archive, but no other file."""
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder. Name a file, such as {path / 'memory.jsonl'}, or add --markdown.")
    if path.exists() and not _may_replace(path):
        raise InvalidInput(f"{path} exists and is not an archive, so it was left alone. Choose another name.")
    with appearing_whole(path) as draft, draft.open("wb") as stream:
        return write(ctx, stream, all_users=all_users, progress=progress)


def _may_replace(path: Path) -> bool:
    # Opening a store's own file, and closing it again, would drop this process's locks on it.
    if not path.is_file() or path.resolve().name.startswith(FILE_NAME):
        return False
    with suppress(OSError), path.open("rb") as stream:
        return not path.stat().st_size or is_archive(stream)
    return False


def is_archive(stream: IO[bytes]) -> bool:
    opening = b"".join(stream.read(_OPENING_BYTES).split())
    return f'"format":"{FORMAT}"'.encode() in opening[:60]


def batches_in_reach(ctx: Context, tx: Transaction, record_type: type[Record]) -> Iterator[list[Record]]:
    local_runs = set(tx[Run].ids(kind=RUN_KIND))
    records = (
        record
        for record in transfer_queries.in_saved_order(tx, record_type)
        if reach.may_hold(ctx, record)
        and (record.run_id if isinstance(record, Change) else record.id) not in local_runs
    )
    while batch := list(islice(records, _BATCH)):
        # An item stands by itself. Anything else may tell of the items that it names.
        named = {record.id: [] if isinstance(record, Item) else tables.references(record) for record in batch}
        outside = reach.out_of_reach(ctx, tx, (each for ids in named.values() for each in ids))
        yield [record for record in batch if outside.isdisjoint(named[record.id])]
