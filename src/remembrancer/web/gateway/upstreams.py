"""The configured upstreams, and which headers cross in each direction."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal
from urllib.parse import quote

import httpx2
from pydantic import SecretStr
from starlette.requests import Request

from remembrancer.endpoints import Endpoint
from remembrancer.web.callers import presented_key
from remembrancer.web.gateway.failures import Failure

Vendor = Literal["OPENAI", "ANTHROPIC"]

_CONNECT_SECONDS = 10.0
# Names, or their beginnings.
_OF_ONE_HOP = ("connection", "keep-alive", "proxy-", "trailer", "transfer-encoding", "upgrade", "content-length")
_OF_THE_CALLER = (
    *("authorization", "x-api-key", "api-key", "cookie", "openai-organization", "openai-project"),
    *("host", "origin", "referer", "forwarded", "x-forwarded-", "x-real-ip", "accept-encoding", "expect"),
    "x-remembrancer-",
)
_OF_THE_UPSTREAM = (
    *("content-encoding", "date", "server", "set-cookie", "alt-svc", "access-control-", "strict-transport-security"),
    *("content-security-policy", "x-remembrancer-"),
)


class Upstream:
    """Errors name its settings and never its address, which may hold a credential."""

    def __init__(self, vendor: Vendor, url: str | None, key: SecretStr | None, timeout: float) -> None:
        self._vendor = vendor
        self._setting = f"{vendor}_UPSTREAM_URL"
        self._is_configured = bool(url)
        self._endpoint = Endpoint(f"{vendor}_UPSTREAM", url, key)
        self._key = self._endpoint.key
        self._timeout = timeout
        self._client: httpx2.AsyncClient | None = None

    @asynccontextmanager
    async def call(self, request: Request, body: bytes) -> AsyncIterator[httpx2.Response]:
        """The response, with its body still to be read. Leaving the block hangs up."""
        self._check_settings()
        outgoing = httpx2.Request(request.method, self._url(request), headers=self._headers(request), content=body)
        try:
            response = await self._connect().send(outgoing, stream=True)
            try:
                if response.has_redirect_location:
                    # Passed on, it would have the client take its own key there.
                    raise Failure(502, f"The upstream answered with a redirect. Check {self._setting}.")
                yield response
            finally:
                await response.aclose()
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise Failure(502, f"Cannot reach the upstream. Check that it runs, and check {self._setting}.") from None
        except httpx2.ProxyError:
            raise Failure(502, "The proxy refused to connect to the upstream. Check the proxy variables.") from None
        except httpx2.TimeoutException:
            raise Failure(504, f"The upstream sent nothing for {self._timeout:g} seconds.") from None
        except httpx2.HTTPError:
            raise Failure(502, "The upstream broke off its reply. Try again.") from None

    def without_key(self, error_body: bytes) -> bytes:
        """Some upstreams quote the key that they refuse. A short one is a placeholder, and may be any word."""
        return error_body.replace(self._key.encode(), b"[secret]") if len(self._key) >= 12 else error_body

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _check_settings(self) -> None:
        if not self._is_configured:
            raise Failure(503, f"Remembrancer has no upstream for this protocol. Set {self._setting} and restart it.")
        if self._endpoint.problem:
            raise Failure(503, self._endpoint.problem)

    def _connect(self) -> httpx2.AsyncClient:
        try:
            self._client = self._client or httpx2.AsyncClient(
                timeout=httpx2.Timeout(self._timeout, connect=_CONNECT_SECONDS),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
                trust_env=self._endpoint.may_use_proxy,
            )
        except (OSError, ValueError, httpx2.InvalidURL):
            advice = "A proxy's address starts with http://, https://, socks5:// or socks5h://."
            raise Failure(503, f"Remembrancer's proxy or certificate variables cannot be used. {advice}") from None
        return self._client

    def _url(self, request: Request) -> httpx2.URL:
        """The setting is the base URL as the vendor's own client takes it. `/v1` may be there or not."""
        base = self._endpoint.base_path
        if self._vendor == "ANTHROPIC" and not base.endswith("/v1"):
            base += "/v1"
        key = str(presented_key(request))
        query = [(name, value) for name, value in request.query_params.multi_items() if key not in value]
        # As it was sent, since upstreams differ on whether the slash in a model's id is escaped.
        sent = request.scope["raw_path"].decode("latin-1")
        path = sent if sent.startswith("/v1/") else quote(request.scope["path"])
        url = httpx2.URL(self._endpoint.url("")).copy_with(path=base + path.removeprefix("/v1"))
        return url.copy_merge_params(tuple(query)) if query else url

    def _headers(self, request: Request) -> list[tuple[bytes, bytes]]:
        key = str(presented_key(request)).encode()
        headers = [
            (name, value)
            for name, value in request.headers.raw
            if not name.decode().startswith(_OF_ONE_HOP + _OF_THE_CALLER) and name != b"te" and key not in value
        ]
        if self._key and self._vendor == "OPENAI":
            headers.append((b"authorization", f"Bearer {self._key}".encode()))
        elif self._key:
            headers.append((b"x-api-key", self._key.encode()))
        # A compressor would hold a stream back.
        return [*headers, (b"accept-encoding", b"identity")]


def passed_back(response: httpx2.Response) -> list[tuple[bytes, bytes]]:
    headers = ((name.lower(), value) for name, value in response.headers.raw)
    return [(name, value) for name, value in headers if not name.decode().startswith(_OF_ONE_HOP + _OF_THE_UPSTREAM)]
