"""OAuth 2.1 for remote connectors: the SDK's handlers, over our store. The consent page is in `admin`."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, HTTPException, Request, Response
from mcp.server.auth import provider as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.routes import build_metadata
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyHttpUrl, AnyUrl
from starlette.concurrency import run_in_threadpool

from remembrancer.access import credentials, grants
from remembrancer.context import Context
from remembrancer.records.access import CredentialKind
from remembrancer.settings import LOOPBACK
from remembrancer.web import mcp
from remembrancer.web.callers import base_url

READ, WRITE = "memory:read", "memory:write"
CONSENT_PATH = "/admin/consent"
_UNSAFE_SCHEMES = {"javascript", "vbscript", "data", "blob", "file", "about"}
_REGISTRATION = ClientRegistrationOptions(enabled=True)

router = APIRouter(include_in_schema=False)


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """The person chooses the access, so scopes of an app's own invention do no harm."""
        return requested_scope.split() if requested_scope else None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """An app on the person's own machine listens on whichever port is free (RFC 8252)."""
        if redirect_uri and _is_loopback(redirect_uri):
            known = [(uri.scheme, uri.host, uri.path, uri.query) for uri in self.redirect_uris or ()]
            if (redirect_uri.scheme, redirect_uri.host, redirect_uri.path, redirect_uri.query) in known:
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


@dataclass
class Provider(sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]):
    ctx: Context
    base_url: str

    async def get_client(self, client_id: str) -> Client | None:
        found = await run_in_threadpool(grants.find_client, self.ctx, client_id)
        return Client.model_validate(found.registration) if found else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        for uri in client_info.redirect_uris or ():
            if uri.scheme in _UNSAFE_SCHEMES or uri.fragment or (uri.scheme == "http" and not _is_loopback(uri)):
                advice = "Use https, http on localhost, or the app's own scheme, with no fragment."
                raise sdk.RegistrationError("invalid_redirect_uri", advice)
        registration = client_info.model_dump(mode="json", exclude_none=True)
        await run_in_threadpool(grants.register_client, self.ctx, client_info.client_id, registration)

    async def authorize(self, client: OAuthClientInformationFull, params: sdk.AuthorizationParams) -> str:
        """Nothing is stored yet: the request travels in the consent page's address, and is checked again there."""
        if params.resource and params.resource.lower().split("/")[:3] != self.base_url.lower().split("/"):
            raise sdk.AuthorizeError("invalid_target", f"resource must be on this server, such as {self.base_url}/mcp.")
        query = {"client_id": client.client_id, "request": params.model_dump_json()}
        return f"{self.base_url}{CONSENT_PATH}?{urlencode(query)}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> sdk.AuthorizationCode | None:
        holder = await run_in_threadpool(grants.redeemable, self.ctx, authorization_code, "code")
        if holder is None or holder.credential.expires_at is None:
            return None
        known: dict[str, Any] = {"code": authorization_code, "expires_at": holder.credential.expires_at.timestamp()}
        return sdk.AuthorizationCode(**holder.credential.details | known, scopes=_scopes(holder.credential.read_only))

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> sdk.RefreshToken | None:
        holder = await run_in_threadpool(grants.redeemable, self.ctx, refresh_token, "refresh")
        return sdk.RefreshToken(**_describe(refresh_token, holder)) if holder else None

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        holder = await run_in_threadpool(credentials.identify, self.ctx, token, ["access"])
        return sdk.AccessToken(**_describe(token, holder)) if holder else None

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return await run_in_threadpool(self._redeem, authorization_code.code, "code", authorization_code.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await run_in_threadpool(self._redeem, refresh_token.token, "refresh", scopes)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        if holder := await run_in_threadpool(credentials.identify, self.ctx, token.token, ["access", "refresh"]):
            await run_in_threadpool(grants.disconnect, holder)

    async def exchange_identity_assertion(
        self, client: OAuthClientInformationFull, params: sdk.IdentityAssertionParams
    ) -> OAuthToken:
        raise sdk.TokenError("unsupported_grant_type")

    def _redeem(self, token: str, kind: CredentialKind, scopes: list[str]) -> OAuthToken:
        holder = credentials.identify(self.ctx, token, [kind])
        tokens = grants.redeem(holder, read_only=WRITE not in scopes) if holder else None
        if tokens is None:
            raise sdk.TokenError("invalid_grant", "It was already used, or has been revoked.")
        return OAuthToken(
            access_token=tokens.access,
            refresh_token=tokens.refresh,
            expires_in=int(grants.ACCESS_LIFETIME.total_seconds()),
            scope=" ".join(_scopes(tokens.read_only)),
        )


@router.get("/.well-known/oauth-authorization-server")
async def describe_server(request: Request) -> dict[str, Any]:
    issuer = base_url(request)
    metadata = build_metadata(AnyHttpUrl(issuer), None, _REGISTRATION, RevocationOptions(enabled=True))
    return metadata.model_dump(mode="json", exclude_none=True) | {
        "issuer": issuer,
        "scopes_supported": [READ, WRITE],
        "authorization_response_iss_parameter_supported": True,
    }


@router.get("/.well-known/oauth-protected-resource{path:path}")
async def describe_resource(request: Request, path: str) -> dict[str, Any]:
    if path and path not in mcp.PATHS:
        raise HTTPException(404)
    return {
        "resource": base_url(request) + path,
        "resource_name": "Remembrancer",
        "authorization_servers": [base_url(request)],
        "scopes_supported": [READ, WRITE],
        "bearer_methods_supported": ["header"],
    }


@router.post("/register")
async def register(request: Request) -> Response:
    return await RegistrationHandler(_provider(request), _REGISTRATION).handle(request)


@router.api_route("/authorize", methods=["GET", "POST"])
async def authorize(request: Request) -> Response:
    response = await AuthorizationHandler(_provider(request)).handle(request)
    location = response.headers.get("location")
    if location and not location.startswith(f"{base_url(request)}{CONSENT_PATH}?"):
        response.headers["location"] = answer_address(request, location)
    return response


@router.post("/token")
async def token(request: Request) -> Response:
    provider = _provider(request)
    response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
    return response


@router.post("/revoke")
async def revoke(request: Request) -> Response:
    provider = _provider(request)
    return await RevocationHandler(provider, ClientAuthenticator(provider)).handle(request)


def answer_address(request: Request, redirect_uri: str, **answer: str | None) -> str:
    """Every answer names its issuer, so that an app with several servers cannot mistake one for another (RFC 9207)."""
    return sdk.construct_redirect_uri(redirect_uri, **answer, iss=base_url(request))


def destination(uri: AnyUrl) -> str:
    """Where a redirect leads, as a person would recognise it."""
    return uri.host or "" if uri.scheme in ("http", "https") else f"{uri.scheme}://{urlsplit(str(uri)).netloc}"


def _provider(request: Request) -> Provider:
    return Provider(request.app.state.ctx, base_url(request))


def _describe(token: str, holder: credentials.Holder) -> dict[str, Any]:
    credential = holder.credential
    return {"token": token, "client_id": credential.details["client_id"], "scopes": _scopes(credential.read_only)}


def _scopes(read_only: bool) -> list[str]:
    return [READ] if read_only else [READ, WRITE]


def _is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and (uri.host or "").strip("[]") in LOOPBACK
