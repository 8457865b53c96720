"""Signing in and out, and the page where a person lets an app in."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request
from mcp.server.auth.provider import AuthorizationParams
from mcp.shared.auth import InvalidRedirectUriError
from starlette.responses import RedirectResponse, Response

from remembrancer import limits
from remembrancer.access import grants, sign_ins
from remembrancer.errors import InvalidInput
from remembrancer.records.access import OAuthClient
from remembrancer.web import oauth
from remembrancer.web.admin import refusals
from remembrancer.web.admin.fields import Text
from remembrancer.web.admin.settings import Access, ChosenAccess
from remembrancer.web.admin.visit import ThisVisit, Visit, local_address, render, set_cookie
from remembrancer.web.callers import SESSION_COOKIE
from remembrancer.web.gate import POLICY, SIGN_IN_PATH

open_router = APIRouter()
router = APIRouter()

Asked = Annotated[str, Query(alias="request")]


@open_router.get("/")
async def front_door() -> Response:
    return RedirectResponse("/admin", 303)


@open_router.get(SIGN_IN_PATH)
def sign_in_page(request: Request, code: str = "", next: str = "") -> Response:
    if not code:
        return render(request, "sign_in", next=next, failed=None)
    return _enter(request, sign_ins.with_link(request.app.state.ctx, code, _address(request)), next, "link")


@open_router.post(SIGN_IN_PATH)
def sign_in(request: Request, key: Text = "", next: Text = "") -> Response:
    return _enter(request, sign_ins.with_key(request.app.state.ctx, key, _address(request)), next, "key")


@router.post("/sign-out")
def sign_out(visit: ThisVisit, next: Text = "") -> Response:
    sign_ins.sign_out(visit.holder)
    response = RedirectResponse(local_address(next), 303)
    set_cookie(visit.request, response, SESSION_COOKIE, "", timedelta())
    return response


@router.get("/consent")
def consent_page(visit: ThisVisit, client_id: str, asked: Asked) -> Response:
    return _consent_page(visit, *_checked_request(visit, client_id, asked))


@router.post("/consent")
def consent(
    visit: ThisVisit,
    client_id: str,
    asked: Asked,
    access: ChosenAccess,
    decision: Annotated[Literal["allow", "deny"], Form()],
) -> Response:
    client, params = _checked_request(visit, client_id, asked)
    answer = {"error": "access_denied"}
    if decision == "allow":
        try:
            granted = visit.ctx.caller.narrowed(access.namespaces, access.read_only or _reads_only(params))
        except InvalidInput as error:
            return _consent_page(visit, client, params, access, refusals.of(visit.wording, error))
        kept = params.model_dump(mode="json", exclude={"state", "scopes"})
        code = grants.approve(visit.ctx.acting_as(granted), client, _name(client, params), kept, visit.holder.key_id)
        answer = {"code": code}
    address = oauth.answer_address(visit.request, str(params.redirect_uri), state=params.state, **answer)
    return RedirectResponse(address, 303)


def _consent_page(
    visit: Visit,
    client: OAuthClient,
    params: AuthorizationParams,
    chosen: Access | None = None,
    refusal: refusals.Refusal | None = None,
) -> Response:
    page = visit.page(
        "consent",
        400 if refusal else 200,
        app=_name(client, params),
        destination=oauth.destination(params.redirect_uri),
        reads_only=_reads_only(params),
        chosen=chosen,
        refusal=refusal,
    )
    # Browsers hold the redirect that answers a form to `form-action` too, and this one leads to the app.
    page.headers["Content-Security-Policy"] = POLICY.replace("form-action 'self'; ", "")
    return page


def _enter(request: Request, session: str | None, next_page: str, way: str) -> Response:
    if session is None:
        return render(request, "sign_in", 401, next=next_page, failed=way)
    response = RedirectResponse(local_address(next_page), 303)
    set_cookie(request, response, SESSION_COOKIE, session, sign_ins.SESSION_LIFETIME)
    return response


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _checked_request(visit: Visit, client_id: str, asked: str) -> tuple[OAuthClient, AuthorizationParams]:
    """Anyone can write this page's address, so where it leads is checked against the registration again."""
    try:
        params = AuthorizationParams.model_validate_json(asked)
        if client := grants.find_client(visit.ctx, client_id):
            oauth.Client.model_validate(client.registration).validate_redirect_uri(params.redirect_uri)
            return client, params
    except (ValueError, InvalidRedirectUriError):
        pass
    raise InvalidInput("This request is not one that a registered app made. Connect again from the app.")


def _name(client: OAuthClient, params: AuthorizationParams) -> str:
    name = " ".join(str(client.registration.get("client_name", "")).split())
    printable = "".join(filter(str.isprintable, name))
    return printable[: limits.NAMESPACE_CHARACTERS] or oauth.destination(params.redirect_uri)


def _reads_only(params: AuthorizationParams) -> bool:
    return {oauth.READ, oauth.WRITE} & set(params.scopes or ()) == {oauth.READ}
