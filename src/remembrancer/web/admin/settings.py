"""Keys, connected apps, the time zone, appearance, and moving data in and out."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Form, UploadFile
from starlette.responses import Response

from remembrancer.access import keys
from remembrancer.errors import InvalidInput
from remembrancer.importing import importer
from remembrancer.importing.report import ERASED
from remembrancer.memory import lifecycle
from remembrancer.upkeep import account
from remembrancer.web import downloads
from remembrancer.web.admin.visit import THEME_COOKIE, THEMES, Text, ThisVisit, Ticked, set_cookie, split_list
from remembrancer.web.admin.wording import LANGUAGE_COOKIE, LANGUAGES
from remembrancer.web.callers import base_url

_CHOICES_KEPT = timedelta(days=365)

router = APIRouter()


@dataclass(frozen=True)
class Access:
    # None keeps those of whoever chose.
    namespaces: list[str] | None
    read_only: bool


async def _access(
    namespaces: Annotated[list[str], Form(default_factory=list)],
    reach: Text = "all",
    other_namespaces: Text = "",
    read_only: Ticked = False,
) -> Access:
    """A ticked namespace always confines, whatever else was chosen."""
    named = [*namespaces, *split_list(other_namespaces)]
    return Access(named if named or reach != "all" else None, read_only)


ChosenAccess = Annotated[Access, Depends(_access)]


@router.get("/settings")
def settings_page(visit: ThisVisit) -> Response:
    return visit.page(
        "settings",
        credentials=keys.listed(visit.ctx, visit.holder.key_id),
        index=account.index_state(visit.ctx),
        zones=account.timezones().values(),
        address=base_url(visit.request),
    )


@router.post("/keys")
def create_key(visit: ThisVisit, access: ChosenAccess, name: Text = "") -> Response:
    issued = keys.create(visit.ctx, name, access.namespaces, read_only=access.read_only, through=visit.holder.key_id)
    return visit.page("new_key", issued=issued, address=base_url(visit.request))


@router.post("/keys/{key_id}/revoke")
def revoke_key(visit: ThisVisit, key_id: str) -> Response:
    keys.revoke(visit.ctx, key_id, visit.holder.key_id)
    return visit.go("/settings", "revoked")


@router.post("/timezone")
def set_timezone(visit: ThisVisit, timezone: Text = "") -> Response:
    account.set_timezone(visit.ctx, timezone)
    return visit.go("/settings", "saved")


@router.post("/appearance")
def set_appearance(visit: ThisVisit, language: Text = "", theme: Text = "") -> Response:
    response = visit.back("")
    for cookie, value, choices in ((LANGUAGE_COOKIE, language, LANGUAGES), (THEME_COOKIE, theme, THEMES)):
        if value in choices:
            set_cookie(visit.request, response, cookie, value, _CHOICES_KEPT)
    return response


@router.post("/import")
def import_file(
    visit: ThisVisit, file: UploadFile, dry_run: Ticked = False, include_erased: Ticked = False
) -> Response:
    # In the default namespace, an archive's items go back to those that they came from.
    namespace = None if visit.namespace == visit.ctx.caller.default_namespace else visit.namespace
    report = importer.import_upload(
        visit.ctx,
        file.file,
        file.filename or "upload",
        namespace=namespace,
        dry_run=dry_run,
        include_erased=include_erased,
    )
    return visit.page("imported", report=report, left_out_erased=ERASED in report.skipped)


@router.get("/export")
def export(visit: ThisVisit, format: downloads.Format = "archive") -> Response:
    return downloads.export(visit.ctx, format)


@router.post("/erase-namespace")
def erase_namespace(visit: ThisVisit, confirm: Text = "") -> Response:
    if confirm.strip() != visit.namespace:
        raise InvalidInput(f"Nothing was erased. To erase it all, type the namespace's name: {visit.namespace}")
    lifecycle.erase_namespace(visit.ctx, visit.namespace)
    return visit.go("/settings", "erased", namespace=None)
