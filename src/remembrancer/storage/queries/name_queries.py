"""Finding a name from a part of it, and a name's memories in order of time. None of these reads every mention."""

from collections.abc import Sequence

from remembrancer.records.filters import Filter
from remembrancer.records.graph import Mention, Naming
from remembrancer.records.items import Memory
from remembrancer.storage.conditions import Condition, equal, matching, where
from remembrancer.storage.transaction import Transaction

# With more mentions than this, walking the memories by time finds a page of them sooner than sorting them does.
_SORTED_AT_MOST = 1_000
_NEWEST_FIRST = "about_at DESC, id DESC"
_KEYS = (("mentions", "entity"), ("namings", "short"))


def keys_containing(tx: Transaction, part: str) -> set[str]:
    """Entity keys and short names, of any namespace and state. Steps from one to the next along an index."""
    found = set()
    for table, column in _KEYS:
        following = f"SELECT min({column}) FROM {table} WHERE user_id = ? AND {column} >"
        sql = f"""WITH RECURSIVE known (name) AS (
                      {following} '' UNION ALL SELECT ({following} known.name) FROM known WHERE name IS NOT NULL)
                  SELECT name FROM known WHERE replace(name, ?, '') <> name"""
        found |= {name for (name,) in tx.connection.execute(sql, [tx.user, tx.user, part])}
    return found


def as_written(tx: Transaction, wanted: Filter, key: str) -> str | None:
    """None unless a memory that the filter lets through names it."""
    for table, column in _KEYS:
        # A doubtful naming may be no name at all.
        is_sure = where("e.basis <> 'doubtful'") if table == "namings" else Condition()
        condition = where(f"e.{column} = ?", key) & is_sure & matching(wanted)
        sql = f"""SELECT e.name FROM {table} e CROSS JOIN memories m
                  WHERE e.user_id = ? AND m.user_id = e.user_id AND m.id = e.memory_id AND {condition.sql} LIMIT 1"""
        for (name,) in tx.connection.execute(sql, [tx.user, *condition.parameters]):
            return str(name)
    return None


def newest(
    tx: Transaction, wanted: Filter, keys: Sequence[str], besides: Sequence[str], limit: int, offset: int = 0
) -> list[Memory]:
    """The memories that name one of these entities, and those with the ids in `besides`."""
    named = tx[Mention].values("memory_id", equal(entity=list(keys)), f"LIMIT {_SORTED_AT_MOST + 1}")
    is_common = len(named) > _SORTED_AT_MOST
    ids = _places(tx, wanted, [*besides, *(() if is_common else (each for (each,) in named))])
    if is_common:
        mention = "SELECT 1 FROM mentions e WHERE e.user_id = memories.user_id AND e.memory_id = memories.id"
        condition = matching(wanted) & where(f"EXISTS ({mention} AND e.entity = ANY(?))", list(keys))
        ids += tx[Memory].values("about_at, id", condition, f"ORDER BY {_NEWEST_FIRST} LIMIT {int(offset + limit)}")
    page = [memory_id for _, memory_id in sorted(set(ids), reverse=True)[offset : offset + limit]]
    memories = tx[Memory].get_many(page)
    return [memories[each] for each in page]


def _places(tx: Transaction, wanted: Filter, ids: list[str]) -> list[tuple[int, str]]:
    # As a column and not a condition, or SQLite would walk the namespace in place of looking up the ids.
    fits = matching(wanted)
    sql = f"SELECT about_at, id, {fits.sql} FROM memories WHERE user_id = ? AND id = ANY(?)"
    rows = tx.connection.execute(sql, [*fits.parameters, tx.user, ids]) if ids else []
    return [(about_at, memory_id) for about_at, memory_id, is_wanted in rows if is_wanted]


def spoken_of(tx: Transaction, short: str) -> list[str]:
    """Ids of memories with this short name. They are known at once, where mentions wait for the nightly pass."""
    return [each for (each,) in tx[Naming].values("memory_id", equal(short=short), f"LIMIT {_SORTED_AT_MOST}")]
