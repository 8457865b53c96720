"""The names under which the server may be reached."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from remembrancer.errors import SettingsError
from remembrancer.settings import LOOPBACK, Settings

_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Addresses:
    # Where this machine reaches it, and where the outside does. Neither ends in a slash.
    local: str
    public: str | None
    hosts: frozenset[str]

    @classmethod
    def of(cls, settings: Settings, host: str, port: int) -> "Addresses":
        host = _EVERY_INTERFACE.get(host, host).lower()
        public = _checked_public_url(settings.public_url) if settings.public_url else None
        names = [_checked_host(name) for name in (*settings.allowed_hosts, public or "localhost")]
        local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return cls(local, public, LOOPBACK | {host, *names})

    def accepts_origin(self, origin: str, host_header: str) -> bool:
        """Only this server's own pages, so not even another port of the same machine."""
        return origin.lower() in (self.public, f"http://{host_header.lower()}", f"https://{host_header.lower()}")


def hostname(authority: str) -> str | None:
    """Of `name` or `name:port`."""
    try:
        parts = urlsplit(f"//{authority}")
        is_plain = parts.username is None and parts.netloc == authority.rstrip("/") and parts.port != 0
    except ValueError:
        return None
    return parts.hostname if is_plain else None


def _checked_host(address: str) -> str:
    name = hostname(address.strip().rpartition("//")[2])
    if name is None or "*" in name:
        raise SettingsError(f"ALLOWED_HOSTS cannot hold {address!r}. List plain names, such as memory.lan.")
    return name


def _checked_public_url(url: str) -> str:
    scheme, _, authority = url.strip().lower().rstrip("/").partition("://")
    name = hostname(authority)
    if name is None or not (scheme == "https" or (scheme == "http" and name in LOOPBACK)):
        raise SettingsError(
            "PUBLIC_URL must be an https address with no path, such as https://memory.example.com. "
            "For plain HTTP on a private network, list the name in ALLOWED_HOSTS instead."
        )
    return f"{scheme}://{authority.removesuffix(':443' if scheme == 'https' else ':80')}"
