"""Tells the format of a JSON file from its records, and hands them to that format's reader."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol

from remembrancer.errors import InvalidInput
from remembrancer.importing.fields import Fields
from remembrancer.importing.files import File
from remembrancer.importing.formats import (
    aelios,
    chatgpt,
    claude,
    claude_code,
    codex,
    gemini_cli,
    kireo,
    mcp_memory_server,
    mem0,
    myelin,
    open_webui,
    openmemory,
    plain_chats,
    sillytavern,
)
from remembrancer.importing.job import Job
from remembrancer.importing.json_stream import JsonStream, unwrapped
from remembrancer.importing.report import EMPTY


class Format(Protocol):
    NAME: str

    def recognises(self, record: Fields) -> bool: ...

    def read(self, job: Job, records: Iterable[Fields]) -> None: ...


# The first that recognises a record wins. Kireo comes before Aelios, whose ids begin alike.
FORMATS: tuple[Format, ...] = (
    *(chatgpt, claude, codex, gemini_cli, claude_code, open_webui, sillytavern),
    *(kireo, aelios, myelin, mcp_memory_server, mem0, openmemory, plain_chats),
)

_RECORDS_TRIED = 50
_AELIOS_EXPORT_LIMIT = 1000


def format_of(job: Job, file: File, formats: Sequence[Format]) -> tuple[Format | None, InvalidInput | None]:
    """The format that one of its first records shows, or else the first fault among them."""
    faults = []
    with file.open() as stream:
        for value in islice(unwrapped(JsonStream(stream)), _RECORDS_TRIED):
            if isinstance(value, InvalidInput):
                faults.append(value)
            elif isinstance(value, dict):
                record = Fields(value, "", job.zone)
                if found := next((each for each in formats if each.recognises(record)), None):
                    return found, None
    return None, next(iter(faults), None)


def read(job: Job, file: File, its_format: Format, on_read: Callable[[int], None]) -> None:
    its_format.read(job, _records(job, file, on_read))


def _records(job: Job, file: File, on_read: Callable[[int], None]) -> Iterator[Fields]:
    replies: deque[Fields] = deque(maxlen=1)
    with job.attempt(file.path), file.open() as stream:
        values = unwrapped(JsonStream(stream, on_read), lambda reply: replies.append(Fields(reply, "", job.zone)))
        for number, value in enumerate(values, start=1):
            where = f"{file.path}, record {number}"
            if isinstance(value, dict):
                yield Fields(value, where, job.zone, file.path)
            elif value is None:
                job.report.skip(EMPTY)
            else:
                job.report.refuse(where, value if isinstance(value, InvalidInput) else "it is not an object.")
    if replies and _is_partial(replies[-1]):
        job.report.notice(f"{file.path} says that the server holds more. Import its other pages too.")


def _is_partial(reply: Fields) -> bool:
    meta = reply.inner("meta")
    has_next = reply.raw.get("next_cursor") or reply.raw.get("next") or reply.inner("paging").flag("has_more")
    return bool(has_next or meta.inner("vectorize").raw.get("error") or meta.raw.get("count") == _AELIOS_EXPORT_LIMIT)
