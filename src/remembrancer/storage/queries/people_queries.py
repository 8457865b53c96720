"""Who is spoken of in the memories that a filter lets through."""

import json
from collections.abc import Collection
from typing import NamedTuple

from remembrancer.records.filters import Filter
from remembrancer.records.graph import Basis, Naming
from remembrancer.storage.conditions import NEVER, Condition, equal, in_namespaces, matching, where
from remembrancer.storage.queries.profile_queries import OUTDATED
from remembrancer.storage.transaction import Transaction
from remembrancer.text.roles import SELF

_MOST = 1_000
_MOST_SAMPLED, _SAMPLED_EACH = 300, 3


class Named(NamedTuple):
    """A `Naming`, and some facts of its memory."""

    id: str
    memory_id: str
    name: str
    entity: str
    short: str
    role: str
    owner: str
    basis: Basis
    wording: str
    namespace: str
    topic: str | None
    about_at: int
    is_outdated: bool
    unlinked: list[str]


class Wording(NamedTuple):
    """One way of speaking of someone, and how many memories use it, of any namespace and state."""

    short: str
    role: str
    key: str
    memories: int


def with_shorts(tx: Transaction, shorts: Collection[str]) -> set[Wording]:
    return _wordings(tx, equal(short=sorted(shorts)), "short, role") if shorts else set()


def with_roles(tx: Transaction, roles: Collection[str]) -> set[Wording]:
    return _wordings(tx, equal(role=sorted(roles)), "role, short") if roles else set()


def _wordings(tx: Transaction, condition: Condition, index_order: str) -> set[Wording]:
    rows = tx[Naming].values("short, role, wording, count(*)", condition, f"GROUP BY {index_order}, wording")
    return set(map(Wording._make, rows))


def latest(tx: Transaction, wanted: Filter, wordings: Collection[Wording], each: int) -> list[Named]:
    """The latest few namings with each of these wordings."""
    rare = sorted(wording.key for wording in wordings if wording.memories <= each)
    rows = _rows(tx, wanted, equal(wording=rare), "") if rare else []
    for common in (wording for wording in wordings if wording.memories > each):
        rows += _rows(tx, wanted, equal(wording=common.key), f"{_LATEST_FIRST} LIMIT {int(each)}")
    return rows


def latest_memories(tx: Transaction, wanted: Filter, wording: str, most: int | None) -> list[tuple[str, int]]:
    """(memory id, the time that it is about)"""
    condition, limit = equal(wording=wording) & matching(wanted), "" if most is None else f"LIMIT {int(most)}"
    sql = f"SELECT e.memory_id, m.about_at {_FROM} AND {condition.sql} {_LATEST_FIRST} {limit}"
    return tx.connection.execute(sql, [tx.user, *condition.parameters])


def with_several_names(tx: Transaction, shorts: Collection[str]) -> list[str]:
    """Those of these short names that are written in more than one way, in any namespace and state."""
    names = "FROM namings e WHERE e.user_id = ? AND e.short = asked.short"
    sql = f"""WITH asked (short) AS (VALUES {", ".join(["(?)"] * len(shorts))})
              SELECT short FROM asked WHERE (SELECT min(name) {names}) <> (SELECT max(name) {names})"""
    return [short for (short,) in tx.connection.execute(sql, [*shorts, tx.user, tx.user])] if shorts else []


def everyone(tx: Transaction, wanted: Filter) -> list[Named]:
    return _rows(tx, wanted, Condition(), "")


def sample(tx: Transaction, wanted: Filter, recent_ids: list[str]) -> list[Named]:
    """A few rows for each one who has a role, and those of these memories. It costs the same at any size."""
    rows, last = _rows(tx, wanted, equal(**{"e.memory_id": recent_ids}), ""), ("", "")
    for _ in range(_MOST_SAMPLED):
        # From one role and name to the next, along an index.
        beyond = where("role = ? AND short > ?", *last) if last[0] else NEVER
        tail = "ORDER BY role, short LIMIT 1"
        following = tx[Naming].values("role, short", beyond, tail) or tx[Naming].values(
            "role, short", where("role > ?", last[0]), tail
        )
        if not following:
            break
        last = following[0]
        rows += _rows(tx, wanted, equal(role=last[0], short=last[1]), f"LIMIT {_SAMPLED_EACH}") if last[1] else []
    return list({row.id: row for row in rows}.values())


def are_many(tx: Transaction) -> bool:
    return bool(tx[Naming].values("1", Condition(), f"LIMIT 1 OFFSET {_MOST}"))


def known_names(tx: Transaction, namespace: str, shorts: Collection[str]) -> list[tuple[str, str, Basis]]:
    """(name, short name, basis), for each of these short names that a current memory has."""
    current, left = matching(Filter(namespaces=(namespace,))), sorted(shorts)

    def first(condition: Condition) -> tuple[str, str, Basis] | None:
        condition &= current
        sql = f"SELECT e.name, e.short, e.basis {_FROM} AND {condition.sql} ORDER BY e.short, e.name, e.basis LIMIT 1"
        return next(iter(tx.connection.execute(sql, [tx.user, *condition.parameters])), None)

    # Steps from one form to the next along an index, since thousands of memories may name the same person.
    found = []
    while left and (form := first(equal(short=left))):
        left = [each for each in left if each > form[1]]
        while form:
            found.append(form)
            name, short, basis = form
            form = first(where("e.short = ? AND e.name = ? AND e.basis > ?", short, name, basis))
            form = form or first(where("e.short = ? AND e.name > ?", short, name))
    return found


_FROM = "FROM namings e CROSS JOIN memories m WHERE e.user_id = ? AND m.user_id = e.user_id AND m.id = e.memory_id"
_LATEST_FIRST = "ORDER BY e.memory_at DESC, e.memory_id DESC"


def _rows(tx: Transaction, wanted: Filter, extra: Condition, tail: str) -> list[Named]:
    condition = extra & matching(wanted)
    sql = f"""SELECT e.id, e.memory_id, e.name, e.entity, e.short, e.role, e.owner, e.basis, e.wording, m.namespace,
                     m.topic, m.about_at, e.role <> '' AND {OUTDATED}, e.unlinked {_FROM} AND {condition.sql} {tail}"""
    rows = tx.connection.execute(sql, [tx.user, *condition.parameters])
    return [Named._make((*row[:-1], [] if row[-1] == "[]" else json.loads(row[-1]))) for row in rows]


def unlinked(tx: Transaction, namespace: str, naming: Naming) -> tuple[str, ...]:
    """What the user has unlinked from this name. A new memory carries it on, in case the others are erased."""
    sql = f"SELECT e.unlinked {_FROM} AND e.unlinked <> '[]' AND e.entity = ? AND m.namespace = ? LIMIT 1"
    rows = tx.connection.execute(sql, [tx.user, naming.entity, namespace]) if naming.entity else []
    return tuple(json.loads(rows[0][0])) if rows else ()


def in_namespace(tx: Transaction, naming_ids: list[str], wanted: Filter) -> list[str]:
    """Those of these namings whose memories are in the filter's namespaces, whatever their state."""
    condition = where("e.id = ANY(?)", naming_ids) & in_namespaces(wanted)
    rows = tx.connection.execute(f"SELECT e.id {_FROM} AND {condition.sql}", [tx.user, *condition.parameters])
    return [naming_id for (naming_id,) in rows]


def subject_roles(tx: Transaction, namespace: str, memory_ids: list[str]) -> dict[str, str]:
    """For those of these memories that open with the name of someone in the user's life, that one's role."""
    opening = tx[Naming].values("memory_id, short, basis", equal(memory_id=memory_ids))
    shorts = {memory_id: short for memory_id, short, basis in opening if basis == "subject"}
    roles = roles_by_short(tx, Filter(namespaces=(namespace,)), set(shorts.values()))
    return {memory_id: roles[short] for memory_id, short in shorts.items() if short in roles}


def roles_by_short(tx: Transaction, wanted: Filter, shorts: Collection[str]) -> dict[str, str]:
    """A role for each of these short names that has any, but for the user's own."""
    if not shorts:
        return {}
    condition = where("e.short = ANY(?) AND e.role > ''", sorted(shorts)) & matching(wanted)
    sql = f"SELECT e.short, e.role {_FROM} AND {condition.sql} LIMIT {_MOST}"
    rows = tx.connection.execute(sql, [tx.user, *condition.parameters])
    own_names = {short for short, role in rows if role == SELF}
    return {short: role for short, role in rows if short not in own_names}


def own_name(tx: Transaction, namespace: str) -> list[str]:
    """The ways in which the user's name is written, longest first. None if several people go by "I" there."""
    condition = where("e.role = ?", SELF) & matching(Filter(namespaces=(namespace,)))
    sql = f"SELECT e.short, e.name {_FROM} AND {condition.sql} LIMIT {_MOST}"
    rows = tx.connection.execute(sql, [tx.user, *condition.parameters])
    if len({short for short, _ in rows}) != 1:
        return []
    return sorted({each for _, name in rows for each in (name, name.split()[0])}, key=len, reverse=True)
