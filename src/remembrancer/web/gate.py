"""What every request passes before any route sees it: Host, Origin, credentials and size.

It refuses by default, so a new route is closed until it is named here. No body is read before the caller is known.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from remembrancer.access import credentials
from remembrancer.context import Context
from remembrancer.errors import RemembrancerError
from remembrancer.importing.limits import UPLOAD_BYTES
from remembrancer.mcp.relay import NAMESPACE_HEADER
from remembrancer.mcp.server import log_crash
from remembrancer.records.access import CredentialKind
from remembrancer.web import problems
from remembrancer.web.addresses import Addresses, hostname
from remembrancer.web.callers import SESSION_COOKIE, base_url, presented_key

KB, MB = 10**3, 10**6
SIGN_IN_PATH = "/admin/sign-in"


@dataclass(frozen=True)
class Area:
    # The kinds of credential that open it. With none, it is open to all.
    opened_by: tuple[CredentialKind, ...]
    body_limit: int


_OPEN = Area((), 64 * KB)
_ELSEWHERE = Area(("key",), 8 * MB)
# The first that a path equals or lies under.
_AREAS = {
    **dict.fromkeys(("/health", SIGN_IN_PATH, "/admin/static"), _OPEN),
    **dict.fromkeys(("/.well-known", "/register", "/authorize", "/token", "/revoke"), _OPEN),
    "/admin/import": Area(("session",), UPLOAD_BYTES),
    "/admin": Area(("session",), 8 * MB),
    "/api/import": Area(("key",), UPLOAD_BYTES),
    "/mcp": Area(("key", "access"), 32 * MB),
    "/v1": Area(("key",), 64 * MB),
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(prefix + "/")


def area_of(path: str) -> Area:
    if path == "/":
        return _OPEN
    return next((area for prefix, area in _AREAS.items() if is_under(path, prefix)), _ELSEWHERE)


@dataclass
class Gate:
    app: ASGIApp
    ctx: Context
    addresses: Addresses
    # Words a failure as a page or as JSON.
    refuse: Callable[[Request, int, str], Response]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, area, started = Request(scope), area_of(scope["path"]), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            if refusal := self._check_address(request) or await self._admit(request, area):
                await refusal(scope, receive, send_with_headers)
            else:
                await self.app(scope, _limited(request, receive, area.body_limit), send_with_headers)
            return
        except ClientDisconnect:
            return
        except HTTPException as error:
            status, message = error.status_code, error.detail
        except RemembrancerError as error:
            status, message = problems.status_of(error), problems.explain(error)
        except Exception as error:
            log_crash("A request", error)
            status, message = 500, "Something failed unexpectedly. The server's log says where."
        if not started:
            await self.refuse(request, status, message)(scope, receive, send_with_headers)

    def _check_address(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        # A page cannot rebind a numeric address, so the one that this connection came to is safe too.
        if hostname(host) not in self.addresses.hosts | {request.scope["server"][0]}:
            return problems.problem(421, "This server does not answer to that name. Set PUBLIC_URL or ALLOWED_HOSTS.")
        if not all(self.addresses.accepts_origin(origin, host) for origin in request.headers.getlist("origin")):
            return problems.problem(403, "Requests from other sites' pages are refused.")
        return None

    async def _admit(self, request: Request, area: Area) -> Response | None:
        if not area.opened_by:
            return None
        by_cookie = "session" in area.opened_by
        token = request.cookies.get(SESSION_COOKIE) if by_cookie else presented_key(request)
        if holder := await run_in_threadpool(credentials.authenticate, self.ctx, token or "", area.opened_by):
            request.state.holder = _in_chosen_namespace(request, holder)
            return None
        return _to_sign_in(request) if by_cookie else _unauthorized(request, area, tried=bool(token))


def _in_chosen_namespace(request: Request, holder: credentials.Holder) -> credentials.Holder:
    """The header names the namespace of calls that name none, as `mcp --namespace` does. It widens nothing."""
    if not (name := request.headers.get(NAMESPACE_HEADER)):
        return holder
    caller = holder.ctx.caller
    caller = replace(caller, preferred_namespace=caller.shared_namespace(unquote(name)))
    return replace(holder, ctx=holder.ctx.acting_as(caller))


def _to_sign_in(request: Request) -> Response:
    wanted = f"{request.url.path}?{request.url.query}".removesuffix("?") if request.method == "GET" else "/admin"
    return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode({'next': wanted})}", 303)


def _unauthorized(request: Request, area: Area, *, tried: bool) -> Response:
    challenge = ['realm="remembrancer"', *(['error="invalid_token"'] if tried else [])]
    if "access" in area.opened_by:
        path = quote(request.scope["path"].rstrip("/"))
        challenge.append(f'resource_metadata="{base_url(request)}/.well-known/oauth-protected-resource{path}"')
    message = "This key is unknown, expired or revoked." if tried else "A key is required."
    message += " Send one as a bearer token or in x-api-key. `remembrancer keys create` makes one."
    return problems.problem(401, message, {"WWW-Authenticate": f"Bearer {', '.join(challenge)}"})


def _limited(request: Request, receive: Receive, limit: int) -> Receive:
    size = f"{limit // MB:,} MB" if limit >= MB else f"{limit // KB} KB"
    too_large = HTTPException(413, f"The request is larger than the limit of {size}. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive_within_limit
