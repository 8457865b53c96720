"""Checks that a database is fit for use, and brings its tables up to date."""

import re

import psycopg

from remembrancer.errors import StorageError
from remembrancer.storage import migrations
from remembrancer.storage.postgres.pool import Session

ENGINE = "postgres"
FORMAT = "SELECT coalesce(max(version), 0) FROM remembrancer_format"
# Opens a transaction that may change the schema. One process at a time gets past it.
BEGIN_CHANGE = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '30s';
    SELECT pg_advisory_xact_lock({int.from_bytes(b"Rmbr")})"""

_OLDEST_PGVECTOR = (0, 8)
_TABLE = re.compile(r"CREATE TABLE (\w+)")
# Columns in which one value often covers most of a user's rows.
_BROAD_COLUMNS = ["user_id", "namespace", "shelf", "status", "hidden", "project", "run_id"]
# Columns in which one value picks a row or a few.
_NARROW_COLUMNS = ["id", "number", "passage", "item_id", "memory_id", "other_id", "owner_id", "words_digest"]
_CAN_FIX_STATISTICS = "to_regproc('pg_restore_attribute_stats') IS NOT NULL"
# As after restoring a dump, or upgrading the server. Only the tables' owner can put them back.
_LOST_STATISTICS = f"""SELECT {_CAN_FIX_STATISTICS} AND pg_has_role(relowner, 'USAGE') AND NOT EXISTS (
        SELECT FROM pg_stats JOIN pg_attribute USING (attname)
        WHERE attrelid = c.oid AND attname = 'user_id' AND attstattarget = 0
        AND schemaname = current_schema() AND tablename = 'memories'
    ) FROM pg_class c WHERE oid = 'memories'::regclass"""


def is_current(session: Session, location: str) -> bool:
    """Needs no lock, and no right to create anything."""
    if (encoding := session.value("SELECT current_setting('server_encoding')")) != "UTF8":
        raise StorageError(
            f"The database at {location} has the encoding {encoding}, and Remembrancer needs UTF-8. "
            "Create one with: CREATE DATABASE remembrancer ENCODING 'UTF8' TEMPLATE template0"
        )
    return _format(session, location) == migrations.FORMAT_VERSION and not session.value(_LOST_STATISTICS)


def upgrade(session: Session, location: str) -> None:
    found = _format(session, location)
    if found == migrations.FORMAT_VERSION:
        if session.value(_LOST_STATISTICS):
            _fix_statistics(session, _TABLE.findall(migrations.upgrade_script(ENGINE, 0, location)))
        return
    script = migrations.upgrade_script(ENGINE, found, location)
    if found == 0:
        _refuse_other_tables(session, script, location)
        _require_pgvector(session, location)
        session.execute("CREATE TABLE IF NOT EXISTS remembrancer_format (version INTEGER NOT NULL)")
    # Every write reads this table first, so this waits for running servers, and they then see the new format.
    session.execute("LOCK TABLE remembrancer_format")
    _create(session, script)
    session.execute("INSERT INTO remembrancer_format VALUES ($1)", [migrations.FORMAT_VERSION])


def index_tables() -> list[str]:
    return _TABLE.findall(migrations.index_script(ENGINE))


def restore_index_tables(session: Session) -> bool:
    """Make the index tables afresh if any is missing, and say whether one was."""
    is_missing = _existing(session, index_tables()) != index_tables()
    if is_missing:
        _create(session, migrations.index_script(ENGINE))
    return is_missing


def _format(session: Session, location: str) -> int:
    # Unlike to_regclass, a query sees a table that was made while this transaction waited for its lock.
    found: int = session.value(FORMAT) if _existing(session, ["remembrancer_format"]) else 0
    migrations.refuse_newer(found, location)
    return found


def _existing(session: Session, tables: list[str]) -> list[str]:
    sql = """SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
             WHERE relname = ANY($1) AND nspname = ANY(current_schemas(false))"""
    found = {name for (name,) in session.execute(sql, [tables])}
    return [table for table in tables if table in found]


def _refuse_other_tables(session: Session, script: str, location: str) -> None:
    if taken := _existing(session, _TABLE.findall(script)):
        raise StorageError(
            f"The database at {location} holds another program's tables ({', '.join(taken)}), and was not changed. "
            "Give Remembrancer a database of its own."
        )


def _require_pgvector(session: Session, location: str) -> None:
    problem = f"The database at {location} needs the extension `vector` (pgvector)"
    if not session.value("SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'"):
        raise StorageError(f"{problem}, which its server lacks. Install pgvector there.")
    try:
        session.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege:
        raise StorageError(
            f"{problem}, which this role may not create. As an administrator, run there: CREATE EXTENSION vector"
        ) from None
    version = session.value("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
        raise StorageError(f"{problem} 0.8 or later, and has {version}. Run there: ALTER EXTENSION vector UPDATE")
    if session.value("SELECT to_regtype('halfvec') IS NULL"):
        raise StorageError(f"{problem} on its search path. Add the extension's schema to this role's search_path.")


def _create(session: Session, script: str) -> None:
    # Text sorts and compares by its bytes, as in SQLite, whatever the database's locale.
    session.script(re.sub(r"\bTEXT\b(?! COLLATE|\[)", 'TEXT COLLATE "C"', script), patience=None)
    _fix_statistics(session, _TABLE.findall(script))


def _fix_statistics(session: Session, tables: list[str]) -> None:
    """Have the planner treat every user, and every namespace, as one that fills the table, and every id as rare.

    Sampled statistics take a user who is new since the last ANALYZE to have one row. Any index that starts with the
    user then looks as good as the right one, and fetching one memory reads all of theirs.
    """
    if not session.value(f"SELECT {_CAN_FIX_STATISTICS}"):
        # Before PostgreSQL 18, the next best thing is that no user grows far between two samples.
        often = "autovacuum_analyze_scale_factor = 0, autovacuum_analyze_threshold = 1000"
        session.script(";".join(f"ALTER TABLE {table} SET ({often})" for table in tables), patience=None)
        return
    columns = session.execute(
        """SELECT table_name, column_name, pg_restore_attribute_stats(
               'schemaname', table_schema::text, 'relname', table_name::text, 'attname', column_name::text,
               'inherited', false, 'n_distinct', CASE WHEN column_name = ANY($2) THEN 1 ELSE -1 END::real)
           FROM information_schema.columns
           WHERE table_schema = current_schema() AND table_name = ANY($1) AND column_name = ANY($3)""",
        [tables, _BROAD_COLUMNS, _BROAD_COLUMNS + _NARROW_COLUMNS],
    )
    # ANALYZE then leaves these figures alone.
    freeze = [f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0" for table, column, _ in columns]
    session.script(";".join(freeze), patience=None)
