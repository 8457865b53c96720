"""The caller's keys, settings and data as a whole."""

import datetime as dt
from typing import Any

from fastapi import APIRouter, Response, UploadFile
from pydantic import Field

from remembrancer.access import keys
from remembrancer.importing import importer
from remembrancer.memory import lifecycle, listing, runs
from remembrancer.upkeep import account
from remembrancer.web import downloads
from remembrancer.web.callers import CallerContext, CallerHolder
from remembrancer.web.rest.shapes import Body, Reply

router = APIRouter(tags=["Account"])


class Me(Reply):
    user: str
    key_id: str
    namespaces: list[str] | None = Field(description="Those that the key is confined to, if it is.")
    read_only: bool
    timezone: str


class TimeZone(Body):
    timezone: str = Field(description="An IANA name, or its city. Blank means the server's.", examples=["Europe/Paris"])


class NewKey(Body):
    name: str = ""
    namespaces: list[str] | None = None
    read_only: bool = False


class Credential(Reply):
    id: str
    kind: str = Field(description="`key`, or `grant` for a connected app.")
    name: str
    namespaces: list[str] | None
    read_only: bool
    created_at: dt.datetime
    used_at: dt.datetime | None


class IssuedKey(Credential):
    key: str


class Imported(Reply):
    formats: list[str]
    run_id: str | None
    dry_run: bool
    stored: dict[str, int]
    skipped: dict[str, int]
    refused: int
    errors: list[str]
    notices: list[str]


@router.get("/me", response_model=Me)
def get_me(holder: CallerHolder) -> Any:
    return vars(holder.ctx.caller) | {"key_id": holder.key_id, "timezone": holder.ctx.zone().key}


@router.put("/timezone", status_code=204)
def set_timezone(ctx: CallerContext, body: TimeZone) -> None:
    account.set_timezone(ctx, body.timezone)


@router.get("/index")
def get_index_health(ctx: CallerContext) -> account.IndexState:
    return account.index_state(ctx)


@router.get("/keys", response_model=list[Credential])
def list_keys(holder: CallerHolder) -> Any:
    """Keys and connected apps. A confined or read-only key sees itself and what was made from it."""
    return keys.listed(holder.ctx, holder.key_id)


@router.post("/keys", response_model=IssuedKey, status_code=201)
def create_key(holder: CallerHolder, body: NewKey) -> Any:
    """It has no more access than the calling key, and ends when that does."""
    issued = keys.create(holder.ctx, **dict(body), through=holder.key_id)
    return vars(issued.credential) | {"key": issued.token}


@router.delete("/keys/{id}", status_code=204)
def revoke_key(holder: CallerHolder, id: str) -> None:
    """A key or a connected app."""
    keys.revoke(holder.ctx, id, holder.key_id)


@router.get("/namespaces")
def list_namespaces(ctx: CallerContext) -> list[str]:
    return listing.namespace_names(ctx)


@router.delete("/namespaces/{name:path}")
def erase_namespace(ctx: CallerContext, name: str) -> dict[str, int]:
    """Everything in it, for good. Answers with how much of each kind went."""
    return lifecycle.erase_namespace(ctx, name)


@router.post("/import", response_model=Imported)
def import_file(
    ctx: CallerContext,
    file: UploadFile,
    namespace: str | None = None,
    dry_run: bool = False,
    include_erased: bool = False,
) -> Any:
    name = file.filename or "upload"
    report = importer.import_upload(
        ctx, file.file, name, namespace=namespace, dry_run=dry_run, include_erased=include_erased
    )
    runs.note_source(ctx, report.run_id, name, report.formats)
    return report


@router.get("/export", response_class=Response)
def export(ctx: CallerContext, format: downloads.Format = "archive") -> Response:
    """A JSON Lines archive, or a zip of Markdown files."""
    return downloads.export(ctx, format)
