"""Which names and roles mean one person.

The links are guesses. They are worked out from the current memories each time, so forgetting a memory takes its
link away. Only the user's word that a link is wrong is stored.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from remembrancer.records.filters import Filter
from remembrancer.storage.queries import people_queries
from remembrancer.storage.queries.people_queries import Named
from remembrancer.storage.transaction import Transaction
from remembrancer.text.entities import ABOUT_PEOPLE
from remembrancer.text.roles import LASTING, SELF

# Someone can pass from one of these to the other and still be one person.
_SAME_ROLE = {"ex": "partner"}
# Who is who is read from this many of the latest memories with each wording.
_TELLING = 20


@dataclass
class Identity:
    """One person, as the places that speak of them. The first gives their fullest name."""

    rows: list[Named]
    # Whether someone else goes by the same short name.
    has_namesake: bool = False
    # The short name and the roles that are taken to mean them.
    aliases: list[str] = field(default_factory=list)
    # The ids and times of further memories, which speak of them just as one of the rows does.
    further: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.rows[0].name

    @property
    def unlinked(self) -> set[str]:
        return {alias for row in self.rows for alias in row.unlinked}

    @property
    def roles(self) -> list[str]:
        """What they are to the user now."""
        stated = sorted((row.about_at, row.role) for row in self.rows if row.name and row.role and not row.owner)
        current = {row.role for row in self.rows if row.name and not row.owner and holds(row)}
        latest = {_SAME_ROLE.get(role, role): role for _, role in stated if role in current}
        return [role for role in latest.values() if role not in self.unlinked]

    @property
    def memory_ids(self) -> list[str]:
        """The latest first."""
        times = {row.memory_id: row.about_at for row in self.rows} | self.further
        return sorted(times, key=lambda memory_id: (times[memory_id], memory_id), reverse=True)


def holds(row: Named) -> bool:
    return row.role in LASTING or not row.is_outdated


def look_up(
    tx: Transaction, wanted: Filter, shorts: Collection[str], roles: Collection[str], most: int | None = 1_000
) -> list[Identity]:
    """Those who go by one of these short names, or have one of these roles.

    Each comes with at least their latest `most` memories, or with all of them for None.
    """
    wordings = people_queries.with_shorts(tx, shorts)
    if all_roles := {*roles, *(each.role for each in wordings if each.role)}:
        wordings |= people_queries.with_roles(tx, {*all_roles, SELF})
    rows = people_queries.latest(tx, wanted, wordings, _TELLING)
    others = {name for row in rows if row.role for name in (row.short, row.owner) if name} - set(shorts)
    related = people_queries.with_shorts(tx, others) - wordings
    rows += people_queries.latest(tx, wanted, related, _TELLING)
    found = [each for each in identify(rows) if each.rows[0].short in shorts or not set(each.roles).isdisjoint(roles)]

    if most is None or most > _TELLING:
        cut_short = {each.key for each in wordings | related if each.memories > _TELLING}
        for person in found:
            here = replace(wanted, namespaces=(person.rows[0].namespace,))
            for wording in cut_short.intersection(row.wording for row in person.rows):
                person.further.update(people_queries.latest_memories(tx, here, wording, most))
    return found


def identify(rows: Iterable[Named]) -> list[Identity]:
    """Everyone but the user. No link crosses from one namespace to another."""
    by_namespace = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.about_at, row.id)):
        by_namespace[row.namespace].append(row)
    return [each for own in by_namespace.values() for each in _in_one_namespace(own)]


def _in_one_namespace(rows: list[Named]) -> list[Identity]:
    # "My boyfriend is Dario" counts once Dario comes up again as a person would.
    borne_out = {row.short for row in rows if row.basis in ("subject", "stated") or _is_company(row)}
    borne_out |= {row.owner for row in rows}
    rows = [row for row in rows if row.basis != "likely" or row.short in borne_out]
    own_names = {row.short for row in rows if row.role == SELF}
    by_short = defaultdict(list)
    for row in rows:
        by_short[row.short].append(row._replace(owner="") if row.owner in own_names else row)
    unnamed = by_short.pop("", [])
    people = [each for same in by_short.values() for each in _sharing_a_short_name(same) if SELF not in each.roles]

    holders = Counter(role for each in people for role in each.roles)
    for each in people:
        # With two sisters, "my sister" could be either. One friend's name says nothing of who "my friend" is.
        roles = [role for role in each.roles if holders[role] == 1 and role not in ("friend", "colleague", "classmate")]
        each.aliases += each.roles
        each.rows += [row for row in unnamed if row.role in roles and not row.owner]
    return people


def _sharing_a_short_name(rows: list[Named]) -> list[Identity]:
    full, by_role, bare = defaultdict(list), defaultdict(list), []
    for row in rows:
        if row.entity != row.short:
            full[row.entity].append(row)
        elif row.role:
            by_role[_role(row)].append(row)
        else:
            bare.append(row)
    # Once there is a Priya, less is needed to take "Priya Nair" for a person.
    is_known = any(map(_shows_a_person, rows))
    people = [
        Identity(same)
        for same in full.values()
        if any(_shows_a_person(row) or (is_known and (row.basis == "subject" or _is_company(row))) for row in same)
    ]
    with_full_names = list(people)
    for role, same in by_role.items():
        fitting = [each for each in with_full_names if role in map(_role, each.rows)]
        if not fitting and len(with_full_names) == len(by_role) == 1:
            fitting = [each for each in with_full_names if not any(row.role for row in each.rows)]
        if not _join(fitting, same):
            people.append(Identity(same))
    if bare and not _join(people, bare) and (people or any(map(_shows_a_person, bare))):
        # When "Priya" could be either of two, what is said of her stays apart from both.
        people.append(Identity(bare))
    for each in people:
        each.has_namesake = len(people) > 1
    return people


def _join(fitting: list[Identity], rows: list[Named]) -> bool:
    if len(fitting) != 1 or rows[0].short in fitting[0].unlinked:
        return False
    [person] = fitting
    if person.rows[0].entity != rows[0].entity and rows[0].name not in person.aliases:
        person.aliases.append(rows[0].name)
    person.rows += rows
    return True


def _role(row: Named) -> tuple[str, str]:
    return row.owner, _SAME_ROLE.get(row.role, row.role)


def _is_company(row: Named) -> bool:
    return row.basis == "named" and row.topic in (*ABOUT_PEOPLE, "plans", "events")


def _shows_a_person(row: Named) -> bool:
    return row.basis in ("stated", "likely") or (row.basis == "subject" and row.topic in ABOUT_PEOPLE)
