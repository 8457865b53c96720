"""Checks on a server elsewhere and its key, before a client is pointed at them."""

import ipaddress
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from remembrancer.coding.remote import ROUTE, Remote
from remembrancer.errors import Forbidden, InvalidInput

_SECONDS = 15
# `serve` prints the addresses of these, and people paste them.
_PAGE = re.compile(r"(?:/mcp(?:/\w+)?|/admin(?:/.*)?)?/*$")


def address(url: str) -> str:
    """The server's own address, with no final slash."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.username or parts.password:
            raise InvalidInput("--url holds a user name or password. Leave it out: the key is asked for separately.")
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and not re.search(r"\s", url.strip())
        ):
            return f"{parts.scheme}://{parts.netloc.lower()}{_PAGE.sub('', parts.path)}"
    raise InvalidInput("--url is not a web address. Use one such as https://memory.example.com or http://desktop:7437.")


def refuse_open_internet(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme == "https":
        return
    try:
        found = [str(each[4][0]) for each in socket.getaddrinfo(parts.hostname, None)]
    except (OSError, UnicodeError):
        raise InvalidInput(f"There is no machine named {parts.hostname}. Check the address.") from None
    # A machine on a home network often has a public IPv6 address beside its private one.
    if all(ipaddress.ip_address(each).is_global for each in found):
        raise InvalidInput(f"{url} is on the open internet, where anyone on the way could read it. Use https://.")


def check_key(remote: Remote, key: str, namespace: str | None, *, with_hook: bool) -> None:
    if not re.fullmatch(r"[\w-]+", key, re.ASCII):
        raise InvalidInput("That is not a key. Run `remembrancer keys create` on the server, and copy what it prints.")
    holder = remote.call("GET", "/api/me", key, _SECONDS)
    if namespace and holder.get("namespaces") is not None and namespace not in holder["namespaces"]:
        raise Forbidden(f"This key may not use the namespace {namespace!r}, only: {', '.join(holder['namespaces'])}.")
    if with_hook:
        if holder.get("read_only"):
            raise Forbidden("This key is read-only, and hooks write to the log. Use another key, or add --no-hook.")
        remote.call("POST", ROUTE, key, _SECONDS, {})
