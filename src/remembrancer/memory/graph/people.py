"""The people and animals in a life, and undoing a wrong guess that two names mean one of them."""

from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.recall.people import Identity, holds, identify, look_up
from remembrancer.records.filters import Filter
from remembrancer.records.graph import Naming
from remembrancer.storage.queries import graph_queries, people_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import roles
from remembrancer.text.people import person_key, short_name

_LATEST = 300


@dataclass(frozen=True)
class Person:
    name: str
    # What they are to the user, such as "sister", or to someone else, such as "Priya's partner".
    roles: list[str]
    # The short name and roles that are taken to mean them, and those that the user has said do not.
    links: list[str]
    unlinked: list[str]
    # The memory that says best who they are, and then those that speak of them, the latest first.
    source_id: str
    memory_ids: list[str]


def everyone(ctx: Context, namespace: str | None = None, *, quickly: bool = False) -> list[Person]:
    """Those with a role first, and then the most spoken of.

    With `quickly`, a large store gives only those who have a role or came up lately, with some of their memories.
    """
    here = Filter(namespaces=(ctx.caller.namespace(namespace),))
    with ctx.read() as tx:
        if quickly and people_queries.are_many(tx):
            found = identify(people_queries.sample(tx, here, graph_queries.latest_ids(tx, here, _LATEST)))
        else:
            found = identify(people_queries.everyone(tx, here))
    return sorted(map(described, found), key=lambda each: (not each.roles, -len(each.memory_ids), each.name))


def called(tx: Transaction, wanted: Filter, name: str, most: int | None = 0) -> list[Identity]:
    """Whoever a name or a role such as "my sister" may mean. `most` is as for `look_up`."""
    if role := _role_in(name):
        return look_up(tx, wanted, (), roles.kinds_of(role), most)
    key, short = person_key(name), short_name(name)
    found = look_up(tx, wanted, [short] if short else [], (), most)
    exact = [each for each in found if key in (row.entity for row in each.rows)]
    return exact or [each for each in found if key == short and short not in each.unlinked]


def set_link(ctx: Context, alias: str, name: str, namespace: str | None = None, *, linked: bool) -> None:
    """Say that a short name or a role does not mean this person, or take that back."""
    here, key = Filter(namespaces=(ctx.caller.namespace(namespace),)), _role_in(alias) or person_key(alias)
    with ctx.write() as tx:
        found = called(tx, here, name)
        fitting = [each for each in found if key in (each.unlinked if linked else map(person_key, each.aliases))]
        if not fitting:
            state = "was not unlinked from" if linked else "is not linked to"
            raise NotFound(f"{alias[:200]!r} {state} {name[:200]!r}. `remembrancer people` lists the links.")
        for person in fitting:
            unlinked = person.unlinked - {key} if linked else person.unlinked | {key}
            # With those of forgotten memories, which may be restored.
            rows = tx[Naming].find(short=person.rows[0].short, entity=person.rows[0].entity)
            others = {row.wording for each in found if each is not person for row in each.rows}
            own = people_queries.in_namespace(tx, [row.id for row in rows if row.wording not in others], here)
            tx[Naming].mark(own, unlinked=tuple(sorted(unlinked)))


def _role_in(name: str) -> str:
    term = roles.TERM.search(name)
    is_whole = term and term.end() == len(name) and name[: term.start()].lower().strip() in ("", "my", "我", "我的")
    if term and is_whole:
        return roles.role_of(term["term"])
    return name if name in roles.ROLES.values() else ""


def described(found: Identity) -> Person:
    named = [row for row in found.rows if row.name]
    to_others = dict.fromkeys(f"{row.owner.title()}'s {row.role}" for row in named if row.owner and holds(row))
    source = max(named, key=lambda row: (holds(row), bool(row.role), row.basis in ("stated", "subject"), -row.about_at))
    unlinked = sorted(found.unlinked)
    return Person(found.name, [*found.roles, *to_others], found.aliases, unlinked, source.memory_id, found.memory_ids)
