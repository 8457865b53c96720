"""What every kind of credential shares: how it is made, checked and ended.

A token names its user, since every lookup starts from one. Only its hash is stored.
"""

import hashlib
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from remembrancer.context import Context
from remembrancer.errors import Forbidden, StorageError
from remembrancer.records.access import Credential, CredentialKind
from remembrancer.records.base import new_id
from remembrancer.records.caller import Caller
from remembrancer.storage.queries import access_queries
from remembrancer.storage.transaction import Transaction

_TOKEN = re.compile(r"rmb_((?:[0-9a-f]{2}){1,256})_[0-9a-f]{64}")
_USE_NOTED_EVERY = timedelta(minutes=10)


@dataclass(frozen=True)
class Holder:
    """Someone who showed a credential, and the context in which they act."""

    ctx: Context
    credential: Credential

    @property
    def key_id(self) -> str | None:
        """The key behind this holder. The owner's one-time link has none."""
        return self.credential.id if self.credential.kind == "key" else self.credential.parent_id


@dataclass(frozen=True)
class Issued:
    credential: Credential
    # Shown once, and never stored.
    token: str


def authenticate(ctx: Context, token: str, kinds: Sequence[CredentialKind]) -> Holder | None:
    """None unless the token is of one of these kinds, and neither it nor what it came from has ended."""
    holder = identify(ctx, token, kinds, live_only=True)
    if holder:
        _note_use(holder)
    return holder


def identify(ctx: Context, token: str, kinds: Sequence[CredentialKind], *, live_only: bool = False) -> Holder | None:
    """Whose token this is or was."""
    user = _user_of(token)
    if user is None:
        return None
    with ctx.store.transaction(user, "read") as tx:
        found = tx[Credential].first(secret_hash=_hash(token), kind=list(kinds))
        if found is None or (live_only and not is_live(ctx, tx, found.id)):
            return None
    return Holder(ctx.acting_as(Caller(user, found.namespaces, found.read_only)), found)


def changing(ctx: Context) -> AbstractContextManager[Transaction]:
    """A write that even a read-only caller may make, as signing in is one."""
    return ctx.store.transaction(ctx.caller.user, "write")


def issue(
    ctx: Context,
    tx: Transaction,
    kind: CredentialKind,
    *,
    parent_id: str | None = None,
    lifetime: timedelta | None = None,
    name: str = "",
    details: dict[str, Any] | None = None,
) -> Issued:
    """A new credential with exactly the caller's access."""
    if parent_id and not is_live(ctx, tx, parent_id):
        raise Forbidden("This key has been revoked. Ask the owner for a new one.")
    now = ctx.now()
    token = f"rmb_{ctx.caller.user.encode().hex()}_{secrets.token_hex(32)}"
    credential = Credential(
        id=new_id(kind),
        kind=kind,
        secret_hash=_hash(token),
        parent_id=parent_id,
        name=name,
        namespaces=ctx.caller.namespaces,
        read_only=ctx.caller.read_only,
        created_at=now,
        expires_at=now + lifetime if lifetime else None,
        details=details or {},
    )
    access_queries.drop_expired_credentials(tx, now)
    tx[Credential].put(credential)
    return Issued(credential, token)


def end(ctx: Context, tx: Transaction, credential_id: str) -> bool:
    """Revoke or spend it. False if it had ended already."""
    if not is_live(ctx, tx, credential_id):
        return False
    tx[Credential].put(replace(next(lineage(tx, credential_id)), revoked_at=ctx.now()))
    return True


def is_live(ctx: Context, tx: Transaction, credential_id: str) -> bool:
    now, line = ctx.now(), list(lineage(tx, credential_id))
    is_whole = bool(line) and line[-1].parent_id is None
    return is_whole and not any(each.revoked_at or (each.expires_at and each.expires_at <= now) for each in line)


def lineage(tx: Transaction, credential_id: str | None) -> Iterator[Credential]:
    """The credential, what it was made from, and so on."""
    while credential_id and (credential := tx[Credential].get(credential_id)):
        yield credential
        credential_id = credential.parent_id


def _note_use(holder: Holder) -> None:
    ctx, credential = holder.ctx, holder.credential
    if credential.used_at is None or ctx.now() - credential.used_at > _USE_NOTED_EVERY:
        with suppress(StorageError), ctx.store.transaction(ctx.caller.user, "note") as tx:
            tx[Credential].mark(filter(None, (credential.id, holder.key_id)), used_at=ctx.now())


def _user_of(token: str) -> str | None:
    match = _TOKEN.fullmatch(token)
    user = bytes.fromhex(match[1]).decode(errors="replace") if match else ""
    return user if user and user.isprintable() else None


def _hash(token: str) -> str:
    # A token holds 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
