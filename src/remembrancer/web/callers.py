"""Who is behind a request, for routes. The gate has checked the credential by then."""

from typing import Annotated

from fastapi import Depends, Request

from remembrancer.access.credentials import Holder
from remembrancer.context import Context

SESSION_COOKIE = "remembrancer_session"


def presented_key(request: Request) -> str | None:
    """Never from the URL, which ends up in logs and histories."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    candidates = [token if scheme.lower() == "bearer" else "", request.headers.get("x-api-key", "")]
    # A client may fill the other header with a placeholder, or with a key for some other service.
    return max(candidates, key=lambda each: (each.strip().startswith("rmb_"), bool(each))).strip() or None


def base_url(request: Request) -> str:
    """The server's address as this caller should know it, with no final slash."""
    public: str | None = request.app.state.addresses.public
    return public or f"{request.url.scheme}://{request.url.netloc}"


async def _holder(request: Request) -> Holder:
    holder: Holder = request.state.holder
    return holder


async def _context(request: Request) -> Context:
    return (await _holder(request)).ctx


CallerHolder = Annotated[Holder, Depends(_holder)]
CallerContext = Annotated[Context, Depends(_context)]
