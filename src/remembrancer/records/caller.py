"""Who is calling, and which namespaces they may reach."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from remembrancer import limits
from remembrancer.errors import Forbidden, InvalidInput
from remembrancer.records.filters import AGENT_PREFIX, Filter

LOCAL_USER = "local"
DEFAULT_NAMESPACE = "default"


def checked_namespace(name: str) -> str:
    return _checked_name("namespace", name)


def checked_user(name: str) -> str:
    return _checked_name("user", name)


def _checked_name(what: str, name: str) -> str:
    limits.check_size(what, name, limits.NAMESPACE_CHARACTERS)
    name = unicodedata.normalize("NFC", name.strip())
    if not name or not name.isprintable():
        raise InvalidInput(f"{what} {name!r} is not usable. Give a name of printable characters.")
    return name


@dataclass(frozen=True)
class Caller:
    user: str = LOCAL_USER
    # None means all of the user's namespaces.
    namespaces: tuple[str, ...] | None = None
    read_only: bool = False
    preferred_namespace: str | None = None

    @property
    def default_namespace(self) -> str:
        if self.preferred_namespace:
            return self.preferred_namespace
        if self.namespaces and DEFAULT_NAMESPACE not in self.namespaces:
            return self.namespaces[0]
        return DEFAULT_NAMESPACE

    @property
    def has_full_access(self) -> bool:
        return self.namespaces is None and not self.read_only

    def narrowed(self, namespaces: Sequence[str] | None, read_only: bool) -> "Caller":
        """The same user with no more access than this. None keeps the namespaces as they are."""
        if namespaces is None:
            return Caller(self.user, self.namespaces, self.read_only or read_only)
        if not namespaces:
            raise InvalidInput("namespaces is empty. Name at least one, or leave it out for all.")
        limits.check_size("namespaces", namespaces, limits.LABELS_PER_ITEM, "entries")
        return Caller(self.user, tuple(dict.fromkeys(map(self.namespace, namespaces))), self.read_only or read_only)

    def may_read(self, namespace: str) -> bool:
        return self.namespaces is None or namespace in self.namespaces

    def namespace(self, name: str | None = None) -> str:
        """The namespace that a call means, once it is known to be permitted."""
        name = checked_namespace(self.default_namespace if name is None else name)
        if not self.may_read(name):
            permitted = ", ".join(self.namespaces or ())
            raise Forbidden(f"This key may not use the namespace {name!r}. Use one of: {permitted}.")
        return name

    def shared_namespace(self, name: str | None = None) -> str:
        """As `namespace`, for a name from a model, which may not name an agent's private one."""
        if name is not None and name.strip().startswith(AGENT_PREFIX):
            raise InvalidInput(f"namespace may not start with {AGENT_PREFIX!r}: those are private. Choose another.")
        return self.namespace(name)

    def agent_namespace(self, agent_id: str | None) -> str:
        return self.namespace(AGENT_PREFIX + agent_id.strip() if agent_id else None)

    def confine(self, wanted: Filter) -> Filter:
        """The filter, narrowed to what this caller may read."""
        if wanted.namespaces is not None:
            return replace(wanted, namespaces=tuple(self.namespace(name) for name in wanted.namespaces))
        if self.namespaces is None:
            return wanted
        return replace(wanted, namespaces=tuple(filter(wanted.covers, self.namespaces)))

    def require_write(self) -> None:
        if self.read_only:
            raise Forbidden("This key is read-only. Ask the owner for a key that may write.")

    def require_full_access(self) -> None:
        """For what touches all of a user's namespaces."""
        self.require_write()
        if self.namespaces is not None:
            raise Forbidden("This affects every namespace, and this key is confined to some. Use an unconfined key.")
