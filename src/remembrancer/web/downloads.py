"""The caller's own data, as a file to download."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Literal

from starlette.responses import StreamingResponse

from remembrancer.context import Context
from remembrancer.exporting import archive, vault

Format = Literal["archive", "markdown"]

_FORMATS: dict[Format, tuple[Callable[[Context, IO[bytes]], object], str, str]] = {
    "archive": (archive.write, "jsonl", "application/x-ndjson"),
    "markdown": (vault.write_zip, "zip", "application/zip"),
}
_CHUNK_BYTES = 2**18


def export(ctx: Context, format: Format) -> StreamingResponse:
    """Written out in full first, so that a slow download holds no transaction and a failure is not a short file."""
    write, suffix, media_type = _FORMATS[format]
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        write(ctx, file)
        on_failure.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    name = f"remembrancer-{ctx.local_now():%Y-%m-%d}.{suffix}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
    return StreamingResponse(chunks(), headers=headers, media_type=media_type)
