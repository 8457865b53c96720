"""Signing in to the admin page, with a key or a one-time link."""

import math
from datetime import timedelta

from remembrancer.access import credentials
from remembrancer.access.credentials import Holder
from remembrancer.context import Context
from remembrancer.errors import Forbidden
from remembrancer.records.access import FailedSignIns
from remembrancer.records.base import digest
from remembrancer.records.caller import LOCAL_USER
from remembrancer.storage.queries import access_queries

LINK_LIFETIME = timedelta(hours=1)
SESSION_LIFETIME = timedelta(days=30)
FAILURES_ALLOWED = 10
FAILURES_REMEMBERED_FOR = timedelta(minutes=1)


class TooManyAttempts(Forbidden):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many failed sign-ins from this address. Try again in {seconds} seconds.")
        self.seconds = seconds


def new_link(ctx: Context) -> str:
    """The code for a link that signs in once as the caller."""
    with credentials.changing(ctx) as tx:
        return credentials.issue(ctx, tx, "link", lifetime=LINK_LIFETIME).token


def with_key(ctx: Context, key: str, address: str) -> str | None:
    """A session's token, or None if the key does not work. `address` is where the attempt came from."""
    _refuse_if_locked(ctx, address)
    if holder := credentials.authenticate(ctx, key.strip(), ["key"]):
        with credentials.changing(holder.ctx) as tx:
            return credentials.issue(
                holder.ctx, tx, "session", parent_id=holder.key_id, lifetime=SESSION_LIFETIME
            ).token
    _note_failure(ctx, address)
    return None


def with_link(ctx: Context, code: str, address: str) -> str | None:
    """As `with_key`. The link is spent."""
    _refuse_if_locked(ctx, address)
    if holder := credentials.identify(ctx, code, ["link"]):
        with credentials.changing(holder.ctx) as tx:
            if credentials.end(ctx, tx, holder.credential.id):
                return credentials.issue(holder.ctx, tx, "session", lifetime=SESSION_LIFETIME).token
    _note_failure(ctx, address)
    return None


def sign_out(holder: Holder) -> None:
    with credentials.changing(holder.ctx) as tx:
        credentials.end(holder.ctx, tx, holder.credential.id)


def _refuse_if_locked(ctx: Context, address: str) -> None:
    with ctx.store.transaction(LOCAL_USER, "read") as tx:
        failed = tx[FailedSignIns].get(digest(address))
    if failed and failed.failures >= FAILURES_ALLOWED and failed.expires_at > ctx.now():
        raise TooManyAttempts(math.ceil((failed.expires_at - ctx.now()).total_seconds()))


def _note_failure(ctx: Context, address: str) -> None:
    with ctx.store.transaction(LOCAL_USER, "write") as tx:
        table, now = tx[FailedSignIns], ctx.now()
        access_queries.drop_expired_failures(tx, now)
        earlier = table.get(digest(address))
        failures = earlier.failures + 1 if earlier else 1
        table.put(FailedSignIns(id=digest(address), failures=failures, expires_at=now + FAILURES_REMEMBERED_FOR))
