"""Making, listing and revoking keys. Connected apps are listed and revoked in the same way.

`through` is the id of the key that the caller came with. None stands for the owner.
"""

from collections.abc import Sequence

from remembrancer.access import credentials
from remembrancer.access.credentials import Issued
from remembrancer.context import Context
from remembrancer.errors import NotFound, TooLarge
from remembrancer.memory import checks
from remembrancer.records.access import Credential
from remembrancer.storage.transaction import Transaction

KEYS_PER_USER = 500


def create(
    ctx: Context,
    name: str = "",
    namespaces: Sequence[str] | None = None,
    *,
    read_only: bool = False,
    through: str | None = None,
) -> Issued:
    """A key with no more access than the caller. It ends when the key that made it does."""
    narrowed = ctx.acting_as(ctx.caller.narrowed(namespaces, read_only))
    name = checks.label("name", name)
    with credentials.changing(ctx) as tx:
        if through and len(_within_reach(ctx, tx, through)) >= KEYS_PER_USER:
            raise TooLarge(f"There are already {KEYS_PER_USER} keys and connected apps. Revoke some first.")
        return credentials.issue(narrowed, tx, "key", parent_id=through, name=name)


def listed(ctx: Context, through: str | None = None) -> list[Credential]:
    """Keys and connected apps that still work, oldest first."""
    with ctx.read() as tx:
        return _within_reach(ctx, tx, through)


def revoke(ctx: Context, credential_id: str, through: str | None = None) -> Credential:
    """End a key or connected app at once, and with it all that was made from it."""
    with credentials.changing(ctx) as tx:
        for credential in _within_reach(ctx, tx, through):
            # Others may share a read-only key, so its holder may not end it.
            if credential.id == credential_id and not (ctx.caller.read_only and credential.id == through):
                credentials.end(ctx, tx, credential.id)
                return credential
    raise _not_found()


def revoke_for_owner(ctx: Context, id_or_key: str) -> Credential:
    """Whichever user has it."""
    if holder := credentials.identify(ctx, id_or_key, ["key"]):
        id_or_key = holder.credential.id
    for user in ctx.every_user():
        if any(credential.id == id_or_key for credential in listed(user)):
            return revoke(user, id_or_key)
    raise _not_found()


def _within_reach(ctx: Context, tx: Transaction, through: str | None) -> list[Credential]:
    """A caller with less than full access reaches only its own key and what was made from it."""
    found = [
        credential
        for credential in tx[Credential].find(kind=["key", "grant"], revoked_at=None)
        if credentials.is_live(ctx, tx, credential.id)
        and (ctx.caller.has_full_access or any(each.id == through for each in credentials.lineage(tx, credential.id)))
    ]
    return sorted(found, key=lambda credential: credential.created_at)


def _not_found() -> NotFound:
    # Without the value, which may be a key.
    return NotFound("No working key or connected app has this id. List the keys to find the right one.")
