"""Putting out of sight what repeats something forgotten, and bringing it back. Deliberate saves are never hidden.

All of this happens inside a write, so it knows only exact repeats. `searching` and `screening` find the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from remembrancer.context import Context
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_reading import days_of
from remembrancer.memory.forgetting import citations, fingerprints, statements
from remembrancer.memory.forgetting.fingerprints import ByNamespace, Matcher
from remembrancer.memory.forgetting.statements import Said
from remembrancer.records.base import Record, digest
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import ERASED_CAUSE, REQUEST_CAUSE, Citation, Hiding, Sparing, Watch
from remembrancer.records.items import Item, Memory, Message, Searchable
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.terms import terms
from remembrancer.text.sources import weight


def conceal(ctx: Context, tx: Transaction, items: Sequence[Searchable], cause_id: str) -> ByNamespace:
    """Hide the messages that the items came from, and their exact repeats. Returns what the items state."""
    forgotten, own = fingerprints.stated(ctx, tx, items, cause_id), [item.id for item in items]
    for namespace, stated in forgotten.items():
        _screen_diary(tx, Matcher(stated), outlived_days(tx, namespace))
    hide(ctx, tx, cause_id, sources_and_repeats(ctx, tx, items, forgotten), own)
    cited = [each for item in items if isinstance(item, Memory) for each in item.source_message_ids]
    diary_writing.invalidate(ctx, tx, items, gone=cited)
    return forgotten


def sources_and_repeats(
    ctx: Context, tx: Transaction, items: Sequence[Searchable], forgotten: ByNamespace
) -> list[Said]:
    """The sentences that the items came from, and those that repeat exactly what they state."""
    said = [whole(item) for item in items if isinstance(item, Message)]
    for item in (each for each in items if isinstance(each, Memory)):
        for message in citations.cited_by(ctx, tx, item):
            said += [Said(message.id, "", each) for each in _source(tx, item, message)] or [whole(message)]
    for namespace, stated in forgotten.items():
        matcher = Matcher(stated)
        wanted = [terms(text) for each in stated for text in (each.text, *statements.codes(each.text))]
        near = lifecycle_queries.searchable(tx, lifecycle_queries.holding_all(tx, namespace, wanted))
        said += [one for each in near if may_hide(each) for _, one in matcher.repeats(statements.said_in(each))]
    return said


def hide(ctx: Context, tx: Transaction, cause_id: str, said: Iterable[Said], own: Iterable[str] = ()) -> None:
    """Hide the items that hold these sentences, the replies that repeat them, and what was learned from them."""
    put(ctx, tx, cause_id, reach(ctx, tx, cause_id, said, own))


def reach(
    ctx: Context, tx: Transaction, cause_id: str, said: Iterable[Said], own: Iterable[str] = ()
) -> list[Searchable]:
    """What `hide` takes. Nothing is changed."""
    pieces = defaultdict[str, list[Said]](list)
    for each in said:
        pieces[each.item_id].append(each)
    spared = {each.item_id for each in tx[Sparing].find(item_id=list(pieces), cause_id=cause_id)}
    ids = [each for each in pieces if each not in spared]
    found = {each.id: each for each in lifecycle_queries.searchable(tx, ids) if may_hide(each)}
    for memory in [each for each in found.values() if isinstance(each, Memory)]:
        for message in citations.cited_by(ctx, tx, memory):
            found[message.id] = message
            pieces[message.id] += [Said(message.id, "", each) for each in _source(tx, memory, message)]
    for message in [each for each in found.values() if isinstance(each, Message)]:
        # What the other sentences of the message taught stays, unless only the whole says it.
        texts = [each.text for each in pieces[message.id] if not each.is_whole]
        for memory in citations.learned_from(tx, [message.id]):
            source = _source(tx, memory, message)
            if not (texts and source) or any(one in text or text in one for one in source for text in texts):
                found[memory.id] = memory
        for reply in log_queries.replies_to(tx, message) if message.role == "user" else ():
            if repeats_a_word(reply, " ".join(texts) or message.content):
                found[reply.id] = reply
    own = {cause_id, *own}
    return [each for each in found.values() if each.id not in own]


def put(ctx: Context, tx: Transaction, cause_id: str, items: Sequence[Searchable]) -> None:
    """Hide exactly these, but for those that the person has brought back from this cause."""
    tx = tx.for_run(None)
    spared = {each.item_id for each in tx[Sparing].find(item_id=[item.id for item in items], cause_id=cause_id)}
    items = [item for item in items if item.id not in spared]
    tx[Hiding].put(
        *(
            Hiding(id=digest(cause_id, item.id), namespace=item.namespace, item_id=item.id, cause_id=cause_id)
            for item in items
        )
    )
    for record_type in (Message, Memory):
        tx[record_type].mark([item.id for item in items], hidden=True)
    diary_writing.invalidate(ctx, tx, [each for each in items if isinstance(each, Message) and not each.hidden])


def hide_new_repeats(
    ctx: Context, tx: Transaction, records: Sequence[Record], sparing: Callable[[str], bool] = lambda cause_id: False
) -> None:
    """For new messages, learned memories and diary entries. The judges look for rewordings afterwards."""
    tx = tx.for_run(None)
    by_namespace: dict[str, list[Searchable | DiaryEntry]] = defaultdict(list)
    for record in records:
        if isinstance(record, DiaryEntry) or (isinstance(record, Searchable) and may_hide(record)):
            by_namespace[record.namespace].append(record)
    for namespace, new in by_namespace.items():
        forgotten = [each for each, end in fingerprints.in_force(ctx, tx, namespace) if end is None]
        items = [each for each in new if isinstance(each, Searchable)]
        spared = {cause_id for cause_id in {each.cause_id for each in forgotten} if sparing(cause_id)}
        spare(tx, [(item, each) for each in spared if each.startswith(ERASED_CAUSE) for item in items])
        if matcher := Matcher(each for each in forgotten if each.cause_id not in spared):
            for item in items:
                for cause_id, said in matcher.repeats(statements.said_in(item)):
                    hide(ctx, tx, cause_id, [said])
            # Those from an archive were judged in another store, which had not forgotten the same things.
            for record_type in (Message, Memory):
                tx[record_type].mark([each.id for each in items if getattr(each, "judged", False)], judged=False)
            _screen_new_diary(ctx, tx, matcher, [each for each in new if isinstance(each, DiaryEntry)])


def hide_new_replies(ctx: Context, tx: Transaction, messages: Sequence[Message]) -> None:
    """Those that answer a request to forget, or repeat a word of a message that is out of sight."""
    for reply in (each for each in messages if each.role != "user"):
        if (prompt := log_queries.prompt_of(tx, reply)) and not prompt.is_current:
            for cause_id in causes_of(tx, prompt):
                if cause_id.startswith(REQUEST_CAUSE) or repeats_a_word(reply, prompt.content):
                    put(ctx, tx, cause_id, [reply])


def spare(tx: Transaction, pairs: Iterable[tuple[Searchable, str]]) -> None:
    """Keep each item from being hidden by the cause beside it."""
    tx[Sparing].put(
        *(
            Sparing(
                id=digest("spared", cause_id, item.id), namespace=item.namespace, item_id=item.id, cause_id=cause_id
            )
            for item, cause_id in pairs
        )
    )


def end(ctx: Context, tx: Transaction, hidings: Sequence[Hiding]) -> None:
    """What another cause hides stays hidden."""
    tx[Hiding].delete(*(each.id for each in hidings))
    ids = {each.item_id for each in hidings}
    freed = list(ids - {each.item_id for each in tx[Hiding].find(item_id=list(ids))})
    tx[Message].mark(freed, hidden=False)
    # A version that was forgotten with its successor has a reason of its own to stay out of sight.
    memories = [each for each in tx[Memory].find(id=freed) if not (each.forgotten and each.status == "superseded")]
    tx[Memory].mark([each.id for each in memories], hidden=False)
    messages = tx[Message].find(id=freed)
    # The pass may have passed over them while they were hidden.
    cited = {each.message_id for each in tx[Citation].find(message_id=freed)}
    tx[Message].mark((each.id for each in messages if each.role == "user" and each.id not in cited), digested=False)
    diary_writing.invalidate(ctx, tx, messages)


def end_causes(ctx: Context, tx: Transaction, cause_ids: list[str]) -> None:
    end(ctx, tx, tx[Hiding].find(cause_id=cause_ids))
    for record_type in (Watch, Sparing):
        tx[record_type].delete(*tx[record_type].ids(cause_id=cause_ids))


def hidden_by(tx: Transaction, cause_ids: list[str]) -> list[Searchable]:
    return list(lifecycle_queries.searchable(tx, [each.item_id for each in tx[Hiding].find(cause_id=cause_ids)]))


def causes_of(tx: Transaction, message: Message) -> list[str]:
    """Why it is out of sight."""
    return [each.cause_id for each in tx[Hiding].find(item_id=message.id)] + [message.id] * message.is_forgotten


def may_hide(item: Item) -> bool:
    return isinstance(item, Message) or (isinstance(item, Memory) and item.derived)


def whole(item: Searchable) -> Said:
    return Said(item.id, "", item.content, is_whole=True)


def outlived_days(tx: Transaction, namespace: str) -> list[DiaryEntry]:
    """Entries whose messages are not there to be hidden."""
    return tx[DiaryEntry].find(namespace=namespace, span="day", outlived=True)


def quoted_in(entry: DiaryEntry) -> list[Said]:
    """What an entry tells, each piece under the id of its message or else of the entry."""
    spoken = [quote for quote in entry.quotes if quote["kind"] in ("said", "asked")]
    said = [one for quote in spoken for one in statements.pieces(quote["source_id"], quote["speaker"], quote["text"])]
    return said + statements.pieces(entry.id, "", f"{entry.title}\n{entry.summary}")


def _source(tx: Transaction, memory: Memory, message: Message) -> list[str]:
    return [" ".join(message.content[slice(*span)].split()) for span in citations.spans(tx, memory, message)]


def repeats_a_word(reply: Message, said: str) -> bool:
    return weight(set(terms(said)).intersection(terms(reply.content))) >= 1


def _screen_diary(tx: Transaction, matcher: Matcher, entries: Sequence[DiaryEntry]) -> None:
    for entry in entries:
        if repeating := {said.item_id for _, said in matcher.repeats(quoted_in(entry))}:
            diary_writing.drop_quotes(tx, entry, repeating)


def _screen_new_diary(ctx: Context, tx: Transaction, matcher: Matcher, entries: Sequence[DiaryEntry]) -> None:
    _screen_diary(tx, matcher, [each for each in entries if each.span == "day"])
    if outlived := [each.namespace for each in entries if each.outlived]:
        tx[Watch].mark(tx[Watch].ids(namespace=outlived[0]), searched=False)
    if periods := [each for each in entries if each.span != "day" and matcher.repeats(quoted_in(each))]:
        diary_writing.rewrite_stale(ctx, tx)
        tx[DiaryEntry].mark([each.id for each in periods], basis="")
    for entry in periods:
        diary_writing.summarise(ctx, tx, entry.namespace, days_of(entry.span, entry.label)[0])
