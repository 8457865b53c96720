"""Comparing what was just logged, imported or learned with all that is forgotten. This needs the model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from remembrancer.context import Context
from remembrancer.memory.forgetting import comparing, fingerprints, hiding, searching, statements
from remembrancer.memory.forgetting.statements import Said, Statement
from remembrancer.models.judging.judges import Judges
from remembrancer.models.judging.readings import Reader
from remembrancer.records.forgetting import Fingerprint, Watch
from remembrancer.records.items import Message, Searchable
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction

# By the id of the cause.
Repeats = dict[str, list[Said]]


def find(ctx: Context, judges: Judges, items: Sequence[Searchable]) -> Repeats:
    """Nothing is changed. It costs no pass of the model where nothing is forgotten."""
    found: Repeats = defaultdict(list)
    items = [each for each in items if hiding.may_hide(each)]
    for namespace in {each.namespace for each in items}:
        with ctx.read() as tx:
            in_force = fingerprints.in_force(ctx, tx, namespace)
        for item in (each for each in items if in_force and each.namespace == namespace):
            arrived_at = item.logged_at if isinstance(item, Message) else item.created_at
            forgotten = [each for each, end in in_force if end is None or arrived_at < end]
            for cause_id, said in _repeats(ctx, Reader(judges), forgotten, item):
                found[cause_id].append(said)
    return found


def apply(ctx: Context, tx: Transaction, found: Repeats) -> None:
    for cause_id, said in found.items():
        # It may have been restored meanwhile.
        if tx[Watch].count(cause_id=cause_id) or tx[Fingerprint].count(cause_id=cause_id):
            hiding.hide(ctx, tx, cause_id, said)


def _repeats(ctx: Context, reader: Reader, forgotten: Sequence[Statement], item: Searchable) -> list[tuple[str, Said]]:
    said = comparing.worth_reading(item, statements.said_in(item), forgotten)
    pairs = comparing.close_pairs(reader, [each for each in forgotten if each.cause_id != item.id], said)
    texts = _texts(ctx, [each.cause_id for each, _, _ in pairs if not each.reading])
    pairs = [(replace(each, text=texts.get(each.keys[0], "")), *rest) for each, *rest in pairs]  # type: ignore[misc]
    judged = comparing.judge(reader, [pair for pair in pairs if pair[0].text or pair[0].reading])
    found = [(each.cause_id, each.said) for each in judged if each.repeats]
    if isinstance(item, Message):
        replies = searching.echoing_replies(ctx, reader, [item]) if found else []
        found += [(cause_id, reply) for cause_id in dict(found) for reply in replies]
        found += [(cause_id, hiding.whole(item)) for cause_id in _echoed(ctx, reader, item)]
    return found


def _texts(ctx: Context, cause_ids: list[str]) -> dict[str, str]:
    """A watch holds no text, so that is read from the forgotten items. By each sentence's key."""
    with ctx.read() as tx:
        wordings = statements.wordings(tx, list(lifecycle_queries.searchable(tx, cause_ids)))
    return {one.keys[0]: one.text for each in wordings for one in statements.of(each, each.id)}


def _echoed(ctx: Context, reader: Reader, reply: Message) -> list[str]:
    """The causes that hide the message which this answers, if it takes up that matter."""
    with ctx.read() as tx:
        prompt = log_queries.prompt_of(tx, reply) if reply.role != "user" else None
        causes = hiding.causes_of(tx, prompt) if prompt else []
    return causes if prompt and causes and comparing.echoes(reader, prompt, reply) else []
