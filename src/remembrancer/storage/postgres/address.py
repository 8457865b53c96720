"""Where the database is, and what to say when it fails. Nothing here ever repeats the password."""

import os
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from remembrancer.errors import StorageError

# For what the URL and libpq's own variables leave open.
_DEFAULTS = {
    "target_session_attrs": "primary",
    "connect_timeout": 5,
    "fallback_application_name": "remembrancer",
    # A machine that vanishes closes no connection.
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
}
_VARIABLES = {"target_session_attrs": "PGTARGETSESSIONATTRS", "connect_timeout": "PGCONNECT_TIMEOUT"}

# Failures to connect carry no error code, only text.
_ADVICE = {
    "password": "Check the user and password in DATABASE_URL.",
    "authentication": "Check the user and password in DATABASE_URL.",
    "pg_hba.conf": "Allow this machine and user in the server's pg_hba.conf.",
    "does not exist": "Create it, or correct DATABASE_URL.",
    "too many": "Raise the server's max_connections, or put PgBouncer in front of it.",
    "hot standby": "If a failover is under way, try again; otherwise add the primary to DATABASE_URL.",
}


@dataclass(frozen=True)
class Address:
    location: str
    options: dict[str, Any] = field(repr=False)

    def cannot_connect(self, error: psycopg.Error) -> StorageError:
        # With several hosts, each has a line of its own that starts with a dash.
        lines = str(error).splitlines() or [""]
        causes = [line for line in lines if line.startswith("- ")] or lines[:1]
        reasons = "; ".join(dict.fromkeys(" ".join(line.rpartition("failed: ")[2].split()) for line in causes))
        advice = next(
            (advice for sign, advice in _ADVICE.items() if sign in reasons),
            "Check that PostgreSQL is running and that DATABASE_URL is right, then try again.",
        )
        return StorageError(f"Cannot connect to the database at {self.location} ({reasons}). {advice}")

    def failed(self, error: psycopg.Error) -> StorageError:
        """For a transaction that is known not to have committed."""
        return StorageError(f"The database at {self.location} {_explain(error)}")


def read_address(url: str) -> Address:
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url.strip()).items()}
    except (psycopg.Error, UnicodeError):
        # The parser's message quotes the URL.
        raise _wrong_url() from None
    hosts, ports = (given.get(name, "").split(",") for name in ("host", "port"))
    # An unescaped "@" or "/" in the password spills the rest of it into these parts, which messages show.
    if "@" in given.get("host", "") + given.get("dbname", "") or not all(port.isdigit() for port in ports if port):
        raise _wrong_url()
    servers = ",".join(f"{host}:{port}" if port else host for host, port in zip_longest(hosts, ports, fillvalue=""))
    defaults = {name: value for name, value in _DEFAULTS.items() if _VARIABLES.get(name, "") not in os.environ}
    return Address(f"postgresql://{servers}/{given.get('dbname', '')}", defaults | given | {"client_encoding": "UTF8"})


def _wrong_url() -> StorageError:
    return StorageError(
        "DATABASE_URL is not a PostgreSQL URL. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with special characters percent-encoded: %40 for @, %2F for /, %25 for %."
    )


def _explain(error: psycopg.Error) -> str:
    # The server's detail lines can quote a user's text.
    reason = error.diag.message_primary or str(error).partition("\n")[0]
    if isinstance(error, errors.LockNotAvailable | errors.DeadlockDetected):
        return "is kept busy by another process. Nothing was changed; try again."
    if isinstance(error, errors.DiskFull):
        return "has a full disk. Nothing was changed; free some space and try again."
    if isinstance(error, errors.ReadOnlySqlTransaction):
        return "is read-only. Nothing was changed; try again, or point DATABASE_URL at the primary."
    if isinstance(error, errors.InsufficientPrivilege | errors.InvalidSchemaName):
        return f"refused this role ({reason}). Nothing was changed; make the role the owner of the database."
    if isinstance(error, errors.IdleInTransactionSessionTimeout):
        return "gave up on this process, which stalled. Nothing was changed; try again."
    if isinstance(error, psycopg.OperationalError):
        return f"did not finish the call ({reason}). Nothing was changed; try again."
    return f"failed ({reason}). Nothing was changed; run `remembrancer doctor`."
