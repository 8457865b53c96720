"""One person or thing: finding them by a part of their name, and what is known of them."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from remembrancer import limits
from remembrancer.context import Context
from remembrancer.errors import NotFound
from remembrancer.memory.forgetting.searching import Mention
from remembrancer.memory.graph import people
from remembrancer.memory.lifecycle import subjects
from remembrancer.memory.profile.facts import stand_ins
from remembrancer.recall.people import Identity
from remembrancer.records.filters import Filter
from remembrancer.records.items import Memory, Revision
from remembrancer.storage.queries import graph_queries, name_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.clean import clean_text
from remembrancer.text.entities import entity_key

_MOST_BESIDE = 12
_MOST_FORGOTTEN = 900
_LONGEST_CHAIN = 20


@dataclass(frozen=True)
class Past:
    """What was once held to be so."""

    memory_id: str
    content: str
    until: datetime


@dataclass(frozen=True)
class Known:
    name: str
    # Several if the name can mean several, and none for a thing.
    people: list[people.Person]
    # The current ones, the latest first.
    memories: list[Memory]
    has_more: bool
    # For those of them that a later memory seems to outdate or repeat, its id.
    outdated_by: dict[str, str]
    # How these memories read before, and as many replaced ones that name it. The latest first.
    history: list[Past]
    # What is named beside it in these memories.
    beside: list[str]


@dataclass(frozen=True)
class _Meant:
    name: str
    people: list[Identity]
    keys: list[str]
    # Memories that speak of them by another name, or by their role.
    linked: list[str]


def suggest(ctx: Context, part: str, namespace: str | None = None, limit: int = 8) -> list[str]:
    """Names that hold these letters, and whoever has this role. Those that begin with them come first."""
    here, part = Filter(namespaces=(ctx.caller.namespace(namespace),)), _key(part)
    if not part:
        return []
    with ctx.read() as tx:
        keys = sorted(
            name_queries.keys_containing(tx, part),
            key=lambda key: (not key.startswith(part), f" {part}" not in key, len(key), key),
        )
        names = [each.name for each in people.called(tx, here, part)]
        names += islice(filter(None, (name_queries.as_written(tx, here, key) for key in keys)), limit)
    return list({entity_key(name): name for name in names}.values())[:limit]


def about(ctx: Context, name: str, namespace: str | None = None, limit: int = 30, offset: int = 0) -> Known:
    """`name` may be a short name, a role such as "my sister", or a part that only one name has."""
    here = Filter(namespaces=(ctx.caller.namespace(namespace),))
    with ctx.read() as tx:
        meant = _meant(tx, here, name, offset + limit + 1)
    if meant is None and len(fitting := suggest(ctx, name, namespace, 2)) == 1:
        with ctx.read() as tx:
            meant = _meant(tx, here, fitting[0], offset + limit + 1)
    if meant is None:
        raise NotFound(f"No memory names {name[: limits.LABEL_CHARACTERS]!r}. Check its spelling.")
    with ctx.read() as tx:
        current = name_queries.newest(tx, here, meant.keys, meant.linked, limit + 1, offset)
        replaced = name_queries.newest(tx, replace(here, statuses=("superseded",)), meant.keys, (), limit + 1, offset)
        shown = current[:limit]
        ids = [each.id for each in shown]
        beside = Counter(name for _, key, name in sorted(graph_queries.mentions_in(tx, ids)) if key not in meant.keys)
        return Known(
            name=meant.name,
            people=[people.described(each) for each in meant.people],
            memories=shown,
            has_more=max(len(current), len(replaced)) > limit,
            outdated_by=stand_ins(tx, ids),
            history=_history(tx, here, shown, replaced[:limit]),
            beside=[name for name, _ in beside.most_common(_MOST_BESIDE)],
        )


def latest(ctx: Context, name: str, namespace: str | None, limit: int) -> list[Memory]:
    """The first of the memories that `about` gives, for a whole name."""
    here = Filter(namespaces=(ctx.caller.namespace(namespace),))
    with ctx.read() as tx:
        meant = _meant(tx, here, name, limit)
        return name_queries.newest(tx, here, meant.keys, meant.linked, limit) if meant else []


def subject(ctx: Context, name: str, namespace: str | None = None, *, forgotten_too: bool = False) -> subjects.Subject:
    """What forgetting it takes. That includes all the memories of its page, even those that give only a role."""
    found = subjects.find(ctx, name, namespace, forgotten_too=forgotten_too)
    own = latest(ctx, name, namespace, _MOST_FORGOTTEN)
    listed = {each.item.id for each in found.about}
    added = [Mention(each, each.content) for each in own if each.id not in listed]
    listed.update(each.id for each in own)
    perhaps = [each for each in found.perhaps if each.item.id not in listed]
    return replace(found, about=added + found.about, perhaps=perhaps)


def _key(name: str) -> str:
    return entity_key(clean_text(name[: limits.LABEL_CHARACTERS]))


def _meant(tx: Transaction, here: Filter, name: str, most: int) -> _Meant | None:
    """With enough of each person's memories to find the latest `most`."""
    if not (key := _key(name)):
        return None
    persons = people.called(tx, here, key, most)
    linked = [memory_id for each in persons for memory_id in each.memory_ids[:most]]
    if len(persons) == 1:
        [person] = persons
        keys = set() if person.has_namesake else {entity_key(row.name) for row in person.rows if row.name}
        return _Meant(person.name, persons, sorted(keys | {entity_key(person.name)}), linked)
    written = name_queries.as_written(tx, replace(here, statuses=("active", "superseded")), key)
    if persons:
        return _Meant(" ".join(clean_text(name[: limits.LABEL_CHARACTERS]).split()), persons, [key], linked)
    return _Meant(written, [], [key], name_queries.spoken_of(tx, key)) if written else None


def _history(tx: Transaction, here: Filter, current: list[Memory], replaced: list[Memory]) -> list[Past]:
    earlier, latest = {each.id: each for each in replaced}, [each.id for each in (*current, *replaced)]
    for _ in range(_LONGEST_CHAIN):
        found = [each for each in tx[Memory].find(superseded_by_id=latest) if each.id not in earlier]
        found = [each for each in found if each.in_sight and here.covers(each.namespace)]
        earlier |= {each.id: each for each in found}
        if not (latest := [each.id for each in found]):
            break
    past = [Past(each.id, each.content, each.valid_until or each.updated_at) for each in earlier.values()]
    texts = {each.id: each.content for each in current}
    # A revision may differ only in its tags, and several may share a text.
    edits = {
        (each.memory_id, each.content): Past(each.memory_id, each.content, each.replaced_at)
        for each in sorted(tx[Revision].find(memory_id=list(texts)), key=lambda each: each.replaced_at)
        if each.content != texts[each.memory_id] and here.covers(each.namespace)
    }
    return sorted([*past, *edits.values()], key=lambda each: each.until, reverse=True)
