"""Our own archive. It is read twice: nothing is stored before all of it is known to be whole."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from remembrancer.errors import InvalidInput, TooLarge
from remembrancer.exporting import archive, tables
from remembrancer.importing import limits
from remembrancer.importing.files import File
from remembrancer.importing.job import BATCH_WEIGHT, RECORD_WEIGHT, Job
from remembrancer.importing.own_records import Records
from remembrancer.importing.report import Report
from remembrancer.memory import zones
from remembrancer.records.base import Record
from remembrancer.records.caller import Caller
from remembrancer.records.forgetting import Fingerprint
from remembrancer.records.items import Erasure, Memory, Message, Moment
from remembrancer.storage.format_1 import WordDigests

NAME = "Remembrancer archive"


@dataclass(frozen=True)
class _User:
    # None in an archive of one user, which belongs to whoever imports it.
    name: str | None
    timezone: str | None


class _FirstVersion:
    """Brings one user's records from an archive of version 1 up to date, as opening its store would have."""

    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._word_digests = WordDigests()

    def upgraded(self, record: Record) -> list[Record]:
        match record:
            case Erasure() if self._word_digests.among([(record.id, record.namespace)]):
                return []
            case Memory():
                return [replace(record, occurred_on=zones.likely_date(record, self._zone))]
            case Moment() | Message(role="user"):
                return [replace(record, forgotten=record.status != "active")]
        return [record]


def read(job: Job, file: File, on_read: Callable[[int], None], *, all_users: bool) -> None:
    """With `all_users`, for the store's owner, each named user's part goes to that user."""
    try:
        for _ in _parts(file, job.zone, lambda size: None):
            pass
    except InvalidInput as error:
        raise type(error)(f"{error} Nothing was imported from this archive.") from None

    current: Job | None = None
    for part in _parts(file, job.zone, on_read):
        if isinstance(part, _User):
            _finish_other(job, current)
            current = _job_for(job, part, all_users)
        elif current:
            current.add(str(file.path), part)
    _finish_other(job, current)


def _finish_other(job: Job, other: Job | None) -> None:
    if other and other is not job:
        other.finish()
        job.report.include(other.report)
        job.report.notice("Each other user's part is a run of that user, who can undo it on the admin page.")


def _job_for(job: Job, user: _User, all_users: bool) -> Job | None:
    if user.name not in (None, job.ctx.caller.user):
        if not all_users:
            job.report.refuse("Another user's part", "only the store's owner can import it, on the command line.")
            return None
        owners, job = job, Job(job.ctx.acting_as(Caller(str(user.name))), Report(job.dry_run), kind=archive.RUN_KIND)
        job.include_erased = owners.include_erased
    if user.timezone and job.ctx.caller.namespaces is None and not job.dry_run:
        with job.ctx.write() as tx:
            tx.set_timezone(tx.timezone() or user.timezone)
            zones.follow(job.ctx, tx)
    return job


def _parts(file: File, zone: ZoneInfo, on_read: Callable[[int], None]) -> Iterator[_User | Records]:
    types = tables.carried_types()
    batch: list[Record] = []
    weight, has_user = 0, False
    first_version: _FirstVersion | None = None
    for number, line, size in _checked_lines(file, on_read):
        if "version" in line:
            first_version = _FirstVersion(zone) if line["version"] == 1 else None
            continue
        if first_version and line.get("table") == Fingerprint.table:
            continue
        record_type = types.get(str(line.get("table")))
        if batch and (record_type is not type(batch[0]) or weight >= BATCH_WEIGHT):
            yield Records(batch, weight)
            batch, weight = [], 0
        try:
            if "user" in line:
                has_user = True
                yield (user := _user(line))
                first_version = first_version and _FirstVersion(ZoneInfo(user.timezone) if user.timezone else zone)
            elif record_type and has_user and isinstance(line.get("record"), dict):
                record = tables.from_plain(record_type, line["record"])
                batch += first_version.upgraded(record) if first_version else [record]
                weight += size + RECORD_WEIGHT // 2
            else:
                raise InvalidInput("it is not a record that this version knows.")
        except InvalidInput as error:
            raise InvalidInput(f"line {number} is damaged: {error}") from None
    if batch:
        yield Records(batch, weight)


def _user(line: dict[str, Any]) -> _User:
    name, timezone = line["user"], line.get("timezone")
    if name is not None and not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
        raise InvalidInput("the user's name is not usable.")
    if timezone is not None and str(timezone) not in available_timezones():
        raise InvalidInput(f"{str(timezone)[:60]!r} is not a time zone.")
    return _User(name, timezone)


def _checked_lines(file: File, on_read: Callable[[int], None]) -> Iterator[tuple[int, dict[str, Any], int]]:
    """Every line but the last, with their numbers and sizes."""
    checksum, counts = hashlib.sha256(), Counter[str]()
    has_begun = has_ended = False
    for number, text in _lines(file, on_read):
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            line = None
        if has_ended or not isinstance(line, dict):
            raise InvalidInput(f"line {number} is damaged, or the archive is cut short there.")
        if not has_begun:
            has_begun = True
            if line.get("version") not in range(1, archive.VERSION + 1):
                raise InvalidInput(f"it has version {str(line.get('version'))[:20]}. Upgrade Remembrancer to read it.")
            yield number, line, len(text)
        elif "sha256" in line:
            has_ended = True
            if line != {"counts": counts, "sha256": checksum.hexdigest()}:
                raise InvalidInput("it was altered: its counts or its checksum do not match.")
        else:
            counts.update([str(line["table"])] if "table" in line else [])
            yield number, line, len(text)
        checksum.update(text + b"\n")
    if not has_ended:
        raise InvalidInput("it is cut short: its last line, with the checksum, is missing.")


def _lines(file: File, on_read: Callable[[int], None]) -> Iterator[tuple[int, bytes]]:
    with file.open() as stream:
        for number, raw in enumerate(iter(lambda: stream.readline(limits.RECORD_CHARACTERS), b""), start=1):
            if len(raw) == limits.RECORD_CHARACTERS:
                raise TooLarge(f"line {number} is over {limits.RECORD_CHARACTERS:,} bytes.")
            on_read(len(raw))
            if text := raw.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, text
