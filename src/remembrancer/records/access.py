"""Who may reach the server. None of this is a user's data, so none of it is exported."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from remembrancer.records.base import Record

# A `link` opens a `session` of the admin page. A `grant` is a connected app, and the last three are its OAuth tokens.
CredentialKind = Literal["key", "link", "session", "grant", "code", "access", "refresh"]


@dataclass(frozen=True, kw_only=True)
class AccessRecord(Record):
    """What export and import leave alone."""


@dataclass(frozen=True, kw_only=True)
class Credential(AccessRecord):
    table = "credentials"
    bookkeeping = ("used_at",)

    kind: CredentialKind
    secret_hash: str
    # What it was made from. It works only as long as that does.
    parent_id: str | None = None
    name: str = ""
    # None means all of the user's namespaces.
    namespaces: tuple[str, ...] | None = None
    read_only: bool = False
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    used_at: datetime | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class OAuthClient(AccessRecord):
    """An app that registered itself. It has no user yet, so it is kept under the server's owner."""

    table = "oauth_clients"

    created_at: datetime
    # Whether anyone has given it a grant.
    approved: bool = False
    registration: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class FailedSignIns(AccessRecord):
    """Those from one network address, whose digest is the id. Kept under the server's owner."""

    table = "failed_sign_ins"

    failures: int
    expires_at: datetime
