"""Puts the HTTP server's parts together."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from remembrancer.access.sign_ins import TooManyAttempts
from remembrancer.context import Context
from remembrancer.errors import Conflict, RemembrancerError
from remembrancer.version import __version__
from remembrancer.web import admin, gateway, hooks, mcp, oauth, problems, rest
from remembrancer.web.addresses import Addresses
from remembrancer.web.admin import refusals
from remembrancer.web.gate import Gate, is_under


def create_app(ctx: Context, addresses: Addresses) -> FastAPI:
    """`ctx` is the owner's. Routes act in the caller's, which the gate derives from it."""
    endpoints = mcp.Endpoints(ctx.settings)
    app = FastAPI(
        title="Remembrancer",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        # Nothing leaves the machine, whatever the environment's OpenTelemetry settings say.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lambda app: endpoints.running(),
        exception_handlers={
            HTTPException: _http_error,
            RequestValidationError: _invalid_request,
            RemembrancerError: _expected_error,
        },
    )
    app.state.ctx, app.state.addresses = ctx, addresses
    app.add_middleware(Gate, ctx=ctx, addresses=addresses, refuse=_refuse)
    app.add_api_route("/health", _health, methods=["GET", "HEAD"], include_in_schema=False)
    for part in (oauth, rest, hooks, admin, gateway):
        app.include_router(part.router)
    app.router.routes += endpoints.routes
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


def _refuse(request: Request, status: int, message: str) -> Response:
    if is_under(request.scope["path"], "/admin"):
        return refusals.answer(request, status, message)
    return problems.problem(status, message)


async def _expected_error(request: Request, error: RemembrancerError) -> Response:
    status, message = problems.status_of(error), problems.explain(error)
    if request.method == "POST" and is_under(request.scope["path"], "/admin"):
        conflict = error if isinstance(error, Conflict) else None
        response = refusals.answer(request, status, message, await request.form(), conflict)
    else:
        response = _refuse(request, status, message)
    if isinstance(error, TooManyAttempts):
        response.headers["Retry-After"] = str(error.seconds)
    return response


async def _http_error(request: Request, error: HTTPException) -> Response:
    response = _refuse(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    # Without the values, which FastAPI would send back.
    faults = (f"{'.'.join(map(str, each['loc'][1:])) or each['loc'][0]}: {each['msg']}" for each in error.errors()[:5])
    return _refuse(request, 400, "; ".join(faults) + ".")
