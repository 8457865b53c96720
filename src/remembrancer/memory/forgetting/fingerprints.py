"""What the store keeps in order to recognise something forgotten when it is said again.

A forgotten item has a watch for as long as it is forgotten. An erased one has fingerprints, for two days.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from remembrancer.context import Context
from remembrancer.memory.forgetting import statements
from remembrancer.memory.forgetting.statements import Said, Statement
from remembrancer.records.base import digest, new_id
from remembrancer.records.forgetting import FINGERPRINT_LIFE, Fingerprint, Watch
from remembrancer.records.items import Memory, Searchable
from remembrancer.storage.queries import lifecycle_queries
from remembrancer.storage.transaction import Transaction

ByNamespace = dict[str, list[Statement]]


def stated(ctx: Context, tx: Transaction, items: Sequence[Searchable], cause_id: str) -> ByNamespace:
    """What the items say and once said, for each namespace that they have been in."""
    found: ByNamespace = defaultdict(list)
    for each in statements.wordings(tx, items):
        if ctx.caller.may_read(each.namespace):
            since = each.status_at if each.is_forgotten else None
            said = statements.of(each, cause_id)
            ends = _saved_again(tx, each.namespace, [(one, since) for one in said])
            found[each.namespace] += [one for one, end in ends if end is None]
    return found


def watch(tx: Transaction, item: Searchable, forgotten: ByNamespace) -> None:
    """Each new watch is work for the model, which any process takes up."""
    tx[Watch].put(
        *(
            Watch(
                id=digest(item.id, namespace),
                namespace=namespace,
                cause_id=item.id,
                sentences=tuple(each.plain() for each in said),
                created_at=item.status_at or item.created_at,
            )
            for namespace, said in forgotten.items()
        )
    )


def leave(tx: Transaction, namespace: str, erased: Sequence[Statement], now: datetime) -> None:
    tx[Fingerprint].put(
        *(
            Fingerprint(
                id=new_id("trace"), namespace=namespace, cause_id=each.cause_id, sentence=each.plain(), created_at=now
            )
            for each in erased
        )
    )


def in_force(ctx: Context, tx: Transaction, namespace: str) -> list[tuple[Statement, datetime | None]]:
    """All that is forgotten in a namespace or was just erased from it, with the time from which it hides no more."""
    found = [
        (Statement.from_plain(each.cause_id, sentence), each.created_at)
        for each in tx[Watch].find(namespace=namespace)
        for sentence in each.sentences
    ]
    found += [
        (Statement.from_plain(each.cause_id, each.sentence), each.created_at)
        for each in lifecycle_queries.fingerprints_since(tx, namespace, ctx.now() - FINGERPRINT_LIFE)
    ]
    return _saved_again(tx, namespace, found)


class Matcher:
    """Finds exact repeats of some statements, which needs no model."""

    def __init__(self, forgotten: Iterable[Statement]) -> None:
        self.forgotten = list(forgotten)
        self._by_key: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.forgotten:
            for key in statement.keys:
                self._by_key[key].append(statement)

    def __bool__(self) -> bool:
        return bool(self.forgotten)

    def repeats(self, said: Iterable[Said]) -> list[tuple[str, Said]]:
        """Each with the id of the cause that it repeats."""
        return [
            (statement.cause_id, each)
            for each in said
            for key in statements.keys(each.text)
            for statement in self._by_key.get(key, ())
            if key != statement.keys[0] or not statements.are_apart(statement, each.speaker)
        ]

    def causes(self, text: str, speaker: str | None = None) -> set[str]:
        return {cause_id for cause_id, _ in self.repeats(statements.pieces("", speaker or "", text))}


def _saved_again(
    tx: Transaction, namespace: str, forgotten: Sequence[tuple[Statement, datetime | None]]
) -> list[tuple[Statement, datetime | None]]:
    """Saving the same words on purpose, after they were forgotten, ends the hiding of new messages."""
    saved_at: dict[str, datetime] = {}
    for memory in tx[Memory].find(words_digest=[each.keys[0] for each, _ in forgotten]) if forgotten else ():
        if memory.is_current and not memory.derived and memory.namespace == namespace:
            saved_at[memory.words_digest] = max(memory.updated_at, saved_at.get(memory.words_digest, memory.updated_at))
    ends = [(each, since, saved_at.get(each.keys[0])) for each, since in forgotten]
    return [(each, end if since and end and end > since else None) for each, since, end in ends]
