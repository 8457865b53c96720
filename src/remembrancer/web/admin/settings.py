"""Keys, connected apps, the time zone and appearance."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Form
from starlette.responses import RedirectResponse, Response

from remembrancer.access import credentials, keys
from remembrancer.upkeep import account
from remembrancer.web.admin.fields import Text, Ticked, split_list
from remembrancer.web.admin.visit import THEME_COOKIE, THEMES, ThisVisit, set_cookie
from remembrancer.web.admin.wording import LANGUAGE_COOKIE, LANGUAGES
from remembrancer.web.callers import base_url

_CHOICES_KEPT = timedelta(days=365)
_NEW_KEY_COOKIE, _NEW_KEY_KEPT = "remembrancer_new_key", timedelta(minutes=1)

router = APIRouter()


@dataclass(frozen=True)
class Access:
    # None keeps those of whoever chose.
    namespaces: list[str] | None
    read_only: bool


async def _access(
    namespaces: Annotated[list[str], Form(default_factory=list)],
    reach: Text = "",
    other_namespaces: Text = "",
    read_only: Ticked = False,
) -> Access:
    """Ticks that were left behind under the other choice do not count."""
    named = [*namespaces, *split_list(other_namespaces)]
    return Access(None if reach == "all" or not (reach or named) else named, read_only)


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
    # It is shown by a page of its own, so that reloading that does not send the form again.
    response = visit.go("/new-key", "")
    set_cookie(visit.request, response, _NEW_KEY_COOKIE, issued.token, _NEW_KEY_KEPT)
    return response


@router.get("/new-key")
def new_key_page(visit: ThisVisit) -> Response:
    token = visit.request.cookies.get(_NEW_KEY_COOKIE, "")
    holder = credentials.identify(visit.ctx, token, ["key"], live_only=True)
    if holder is None or (holder.ctx.caller.user, holder.credential.parent_id) != (
        visit.ctx.caller.user,
        visit.holder.key_id,
    ):
        return RedirectResponse(visit.link("/settings", done="key-shown"), 303)
    response = visit.page("new_key", token=token, address=base_url(visit.request))
    set_cookie(visit.request, response, _NEW_KEY_COOKIE, "", timedelta())
    return response


@router.post("/keys/{key_id}/revoke")
def revoke_key(visit: ThisVisit, key_id: str) -> Response:
    keys.revoke(visit.ctx, key_id, visit.holder.key_id)
    return visit.go("/settings", "revoked")


@router.post("/timezone")
def set_timezone(visit: ThisVisit, timezone: Text = "") -> Response:
    account.set_timezone(visit.ctx, timezone)
    return visit.back("saved")


@router.post("/appearance")
def set_appearance(visit: ThisVisit, language: Text = "", theme: Text = "") -> Response:
    response = visit.back("")
    for cookie, value, choices in ((LANGUAGE_COOKIE, language, LANGUAGES), (THEME_COOKIE, theme, THEMES)):
        if value in choices:
            set_cookie(visit.request, response, cookie, value, _CHOICES_KEPT)
    return response
