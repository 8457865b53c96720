"""Connected apps: their registrations, the access that a person grants them, and their tokens."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from remembrancer.access import credentials
from remembrancer.access.credentials import Holder
from remembrancer.context import Context
from remembrancer.records.access import Credential, CredentialKind, OAuthClient
from remembrancer.records.caller import LOCAL_USER
from remembrancer.storage.queries import access_queries

CODE_LIFETIME = timedelta(minutes=10)
ACCESS_LIFETIME = timedelta(hours=1)
# An app that stays away this long must be approved again.
IDLE_LIFETIME = timedelta(days=90)
# Anyone may register, so registrations that nobody approved make room for newer ones.
UNAPPROVED_CLIENTS = 1_000
# A token that comes back this soon after its use is a retry. Later, it is a stolen copy.
_RETRY_WINDOW = timedelta(seconds=30)
_SPENT_TOKENS_KEPT = timedelta(days=7)


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str
    read_only: bool


def register_client(ctx: Context, client_id: str, registration: dict[str, Any]) -> None:
    with ctx.store.transaction(LOCAL_USER, "write") as tx:
        tx[OAuthClient].put(OAuthClient(id=client_id, created_at=ctx.now(), registration=registration))
        access_queries.keep_newest_unapproved(tx, UNAPPROVED_CLIENTS)


def find_client(ctx: Context, client_id: str) -> OAuthClient | None:
    with ctx.store.transaction(LOCAL_USER, "read") as tx:
        return tx[OAuthClient].get(client_id)


def approve(ctx: Context, client: OAuthClient, name: str, request: dict[str, Any], through: str | None) -> str:
    """Grant the app the caller's access. Returns the authorization code, which keeps `request` as its details."""
    with ctx.store.transaction(LOCAL_USER, "write") as tx:
        tx[OAuthClient].put(replace(client, approved=True))
    with credentials.changing(ctx) as tx:
        grant = credentials.issue(ctx, tx, "grant", parent_id=through, name=name, lifetime=CODE_LIFETIME).credential
        details = request | {"client_id": client.id}
        return credentials.issue(ctx, tx, "code", parent_id=grant.id, lifetime=CODE_LIFETIME, details=details).token


def redeemable(ctx: Context, token: str, kind: CredentialKind) -> Holder | None:
    """An unspent code or refresh token. Showing one that was spent a while ago ends its whole grant."""
    holder = credentials.identify(ctx, token, [kind])
    spent_at = holder.credential.revoked_at if holder else None
    if holder and spent_at and ctx.now() - spent_at > _RETRY_WINDOW:
        disconnect(holder)
    return credentials.authenticate(ctx, token, [kind])


def redeem(holder: Holder, *, read_only: bool = False) -> Tokens | None:
    """Spend a code or refresh token on new tokens. None if another request was quicker."""
    ctx, spent, now = holder.ctx, holder.credential, holder.ctx.now()
    reader = ctx.acting_as(ctx.caller.narrowed(None, read_only))
    with credentials.changing(ctx) as tx:
        if not credentials.is_live(ctx, tx, spent.id):
            return None
        _, grant, *_ = credentials.lineage(tx, spent.id)
        tx[Credential].put(
            replace(spent, revoked_at=now, expires_at=now + _SPENT_TOKENS_KEPT),
            replace(grant, expires_at=now + IDLE_LIFETIME),
        )
        details = {"client_id": spent.details["client_id"]}
        access = credentials.issue(reader, tx, "access", parent_id=grant.id, lifetime=ACCESS_LIFETIME, details=details)
        refresh = credentials.issue(ctx, tx, "refresh", parent_id=grant.id, lifetime=IDLE_LIFETIME, details=details)
    return Tokens(access.token, refresh.token, reader.caller.read_only)


def disconnect(holder: Holder) -> None:
    """End the grant that this token belongs to."""
    with credentials.changing(holder.ctx) as tx:
        credentials.end(holder.ctx, tx, str(holder.credential.parent_id))
