"""Queries on credentials, registered apps and failed sign-ins."""

from datetime import datetime

from remembrancer.records.access import Credential, FailedSignIns, OAuthClient
from remembrancer.storage.conditions import equal, where
from remembrancer.storage.transaction import Transaction


def drop_expired_credentials(tx: Transaction, now: datetime) -> None:
    """A revoked grant stays on record, so that restoring a backup cannot revive it."""
    tx[Credential].delete(*tx[Credential].ids(where("expires_at < ? AND (kind <> 'grant' OR revoked_at IS NULL)", now)))


def drop_expired_failures(tx: Transaction, now: datetime) -> None:
    tx[FailedSignIns].delete(*tx[FailedSignIns].ids(where("expires_at <= ?", now)))


def keep_newest_unapproved(tx: Transaction, count: int) -> None:
    surplus = tx[OAuthClient].select(equal(approved=False), order="created_at DESC", limit=100, offset=count)
    tx[OAuthClient].delete(*(each.id for each in surplus))
