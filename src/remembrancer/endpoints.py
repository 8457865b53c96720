"""How any configured endpoint is addressed and trusted: the embedder, the chat model and the gateway's upstreams."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from pydantic import SecretStr

from remembrancer.settings import LOOPBACK


class Endpoint:
    """The settings `NAME_URL` and `NAME_KEY`. Either may hold a credential, so messages quote only `shown`."""

    def __init__(self, name: str, url: str | None, key: SecretStr | None) -> None:
        self.name = name
        self.key = key.get_secret_value().strip() if key else ""
        try:
            self._parts = urlsplit((url or "").strip())
            _ = self._parts.port  # Reading it checks it.
        except ValueError:
            self._parts = SplitResult("", "", "", "", "")

    @property
    def problem(self) -> str | None:
        """What keeps it from being called."""
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname or not self.url("").isprintable():
            return f"{self.name}_URL is not a web address. Use one such as http://localhost:11434/v1."
        if not (self.key.isascii() and self.key.isprintable()):
            return f"{self.name}_KEY holds characters that cannot be sent. Copy it again."
        return None

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    @property
    def may_use_proxy(self) -> bool:
        """Text meant for this machine must not travel through a proxy."""
        return self._parts.hostname not in LOOPBACK

    @property
    def base_path(self) -> str:
        """A bare host stands for its `/v1`."""
        return self._parts.path.rstrip("/") or "/v1"

    def url(self, route: str) -> str:
        """The setting may be a bare host, an API's base or the route's full address."""
        return self._parts._replace(path=self.base_path.removesuffix(route) + route).geturl()

    def shown(self, route: str) -> str:
        url = self.url(route)
        scheme, separator, rest = url.partition("://") if "://" in url else ("", "", url)
        return scheme + separator + rest.rpartition("@")[2].partition("?")[0]


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that `Retry-After` asks for. It holds a number or a date."""
    from email.utils import parsedate_to_datetime

    value = headers.get("retry-after", "").strip()
    with suppress(ValueError, OverflowError):
        seconds = float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        return max(seconds, 0.0)
    return None


class ReplyTooLarge(Exception):
    pass


def read_bounded(chunks: Iterable[bytes], most_bytes: int, deadline: float) -> bytearray:
    """A whole reply. Raises `TimeoutError` past the deadline, since a client's own timeout restarts with each byte."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > most_bytes:
            raise ReplyTooLarge
        if time.monotonic() > deadline:
            raise TimeoutError
    return body
