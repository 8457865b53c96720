"""Putting out of sight what repeats something forgotten, and bringing it back. Deliberate saves are never hidden."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.errors import StorageError
from remembrancer.memory import meaning
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_reading import days_of
from remembrancer.memory.forgetting import citations, fingerprints
from remembrancer.memory.forgetting.fingerprints import Matcher, NamespaceMatcher, Sentence
from remembrancer.records.base import Record, digest
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation, Fingerprint, Hiding
from remembrancer.records.items import Memory, Message, Searchable
from remembrancer.storage.queries import lifecycle_queries, log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.quoting import unquote
from remembrancer.text.sources import sentence_spans

REWORDED_LIKENESS = 0.625
_MOST_UNSURE = 60


@dataclass(frozen=True)
class PossibleRepeat:
    """A sentence of a message that may say a forgotten one in other words."""

    message_id: str
    said: str
    forgotten: Sentence


def sentences_by_namespace(
    ctx: Context, tx: Transaction, items: Sequence[Searchable], cause_id: str
) -> dict[str, list[Sentence]]:
    """What the items say and once said, for each namespace that they have been in."""
    wordings = [each for each in fingerprints.wordings(tx, items) if ctx.caller.may_read(each.namespace)]
    found: dict[str, list[Sentence]] = defaultdict(list)
    for each in wordings:
        sentences = fingerprints.sentences_of(tx, each, cause_id)
        found[each.namespace] += [one for one in sentences if not fingerprints.is_saved_again(tx, each.namespace, one)]
    return found


def conceal(ctx: Context, tx: Transaction, items: Sequence[Searchable], cause_id: str) -> None:
    """Hide the messages that the items came from, and what repeats them."""
    own = {item.id for item in items}
    sources = [
        each for item in items for each in ([item] if isinstance(item, Message) else citations.cited_by(ctx, tx, item))
    ]
    for namespace, forgotten in sentences_by_namespace(ctx, tx, items, cause_id).items():
        matcher = Matcher(forgotten)
        near = tx[Message].find(id=fingerprints.candidates(tx, namespace, "message", forgotten))
        same = [each for each in near if matcher.causes(each.content, each.name)]
        learned = tx[Memory].find(id=fingerprints.candidates(tx, namespace, "memory", forgotten), derived=True)
        repeating = [each for each in learned if each.id not in own and _repeated_causes(matcher, each)]
        same += [message for memory in repeating for message in citations.cited_by(ctx, tx, memory)]
        same += [each for each in sources if each.namespace == namespace]
        _hide(ctx, tx, matcher, cause_id, [*same, *repeating], own)
        _screen_diary(tx, matcher, tx[DiaryEntry].find(namespace=namespace, span="day", outlived=True))
    cited = [each for item in items if isinstance(item, Memory) for each in item.source_message_ids]
    diary_writing.invalidate(ctx, tx, items, gone=cited)


def possible_repeats(ctx: Context, tx: Transaction, items: Sequence[Searchable], cause_id: str) -> list[PossibleRepeat]:
    """The messages in sight about which words alone leave a doubt, for `hide_reworded`."""
    unsure = []
    for namespace, forgotten in sentences_by_namespace(ctx, tx, items, cause_id).items():
        ids = fingerprints.candidates(tx, namespace, "message", forgotten)[: _MOST_UNSURE * 2]
        near = tx[Message].get_many(ids)
        unsure += _unsure(Matcher(forgotten), [near[each] for each in ids if near[each].is_current])
    return unsure[:_MOST_UNSURE]


def hide_new_repeats(
    ctx: Context, tx: Transaction, records: Sequence[Record], sparing: Callable[[str], bool] = lambda cause_id: False
) -> None:
    """Hide those of these new messages, learned memories and diary entries that repeat something forgotten."""
    tx = tx.for_run(None)
    by_namespace: dict[str, list[Message | Memory | DiaryEntry]] = defaultdict(list)
    for record in records:
        if isinstance(record, Message | DiaryEntry) or (isinstance(record, Memory) and record.derived):
            by_namespace[record.namespace].append(record)
    for namespace, new_records in by_namespace.items():
        if not (matcher := NamespaceMatcher(ctx, tx, namespace, sparing)):
            continue
        for item in (each for each in new_records if not isinstance(each, DiaryEntry)):
            for cause in _causes(tx, matcher, item):
                _hide(ctx, tx, matcher, cause, [item])
        entries = [each for each in new_records if isinstance(each, DiaryEntry)]
        _screen_diary(tx, matcher, [each for each in entries if each.span == "day"])
        if periods := [
            each for each in entries if each.span != "day" and matcher.causes(f"{each.title}\n{each.summary}")
        ]:
            diary_writing.rewrite_stale(ctx, tx)
            tx[DiaryEntry].mark([each.id for each in periods], basis="")
        for entry in periods:
            diary_writing.summarise(ctx, tx, namespace, days_of(entry.span, entry.label)[0])


def hide_reworded(ctx: Context, unsure: Sequence[PossibleRepeat], *, hurried: bool = False) -> None:
    """Ask the model, if there is one, about what words alone did not settle."""
    scores = meaning.likeness(ctx, [(each.said, each.forgotten.text) for each in unsure], hurried=hurried)
    if reworded := [repeat for repeat, score in zip(unsure, scores, strict=True) if score >= REWORDED_LIKENESS]:
        with ctx.write() as tx:
            for repeat in reworded:
                if _is_still_forgotten(tx, cause := repeat.forgotten.cause_id):
                    messages = tx[Message].find(id=repeat.message_id)
                    _hide(ctx, tx, Matcher([repeat.forgotten]), cause, messages, said=repeat.said)


def hide_new_rewordings(ctx: Context, messages: Sequence[Message], *, hurried: bool = False) -> None:
    """For messages of one namespace. What was erased has no text left to compare them with."""
    # They are logged by now, which must not be reported as failed.
    with suppress(StorageError):
        with ctx.read() as tx:
            if not messages or not (matcher := NamespaceMatcher(ctx, tx, messages[0].namespace)):
                return
            unsure = _unsure(matcher, tx[Message].find(id=[each.id for each in messages], hidden=False))
        hide_reworded(ctx, unsure, hurried=hurried)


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


def hidden_by(tx: Transaction, cause_ids: list[str]) -> list[Searchable]:
    return list(lifecycle_queries.searchable(tx, [each.item_id for each in tx[Hiding].find(cause_id=cause_ids)]))


def put(tx: Transaction, cause_id: str, items: Sequence[Searchable]) -> None:
    tx[Hiding].put(
        *(
            Hiding(id=digest(cause_id, item.id), namespace=item.namespace, item_id=item.id, cause_id=cause_id)
            for item in items
        )
    )
    for record_type in (Message, Memory):
        tx[record_type].mark([item.id for item in items], hidden=True)


def _hide(
    ctx: Context,
    tx: Transaction,
    matcher: Matcher,
    cause_id: str,
    items: Iterable[Searchable],
    own: Iterable[str] = (),
    said: str = "",
) -> None:
    """Hide them with the replies that echo them, and with what was learned from the sentences that say it."""
    found, own = {item.id: item for item in items}, {cause_id, *own}
    for message in [each for each in found.values() if isinstance(each, Message) and each.role == "user"]:
        found |= {
            each.id: each for each in log_queries.replies_to(tx, message) if cause_id in matcher.echoed(each.content)
        }
    messages = [each for each in found.values() if isinstance(each, Message)]
    for message in messages:
        for memory in citations.learned_from(tx, [message.id]):
            source = " ".join(message.content[slice(*span)] for span in citations.spans(tx, memory, message))
            is_all_of_it = message.id in own or len(sentence_spans(message.content)) == 1
            if (
                is_all_of_it
                or (said and said in " ".join(source.split()))
                or cause_id in matcher.causes(source, message.name)
            ):
                found[memory.id] = memory
    put(tx, cause_id, [each for each in found.values() if each.id not in own])
    diary_writing.invalidate(ctx, tx, [each for each in messages if not each.hidden])


def _is_still_forgotten(tx: Transaction, cause_id: str) -> bool:
    causes = lifecycle_queries.searchable(tx, [cause_id])
    return any(each.is_forgotten for each in causes) or tx[Fingerprint].first(cause_id=cause_id) is not None


def _causes(tx: Transaction, matcher: Matcher, item: Message | Memory) -> set[str]:
    if isinstance(item, Memory):
        return _repeated_causes(matcher, item)
    causes = matcher.causes(item.content, item.name)
    if item.role != "user" and (asked := log_queries.prompt_of(tx, item)) and not asked.is_current:
        behind = {asked.id, *(each.cause_id for each in tx[Hiding].find(item_id=asked.id))}
        causes |= behind & matcher.echoed(item.content)
    return causes


def _repeated_causes(matcher: Matcher, memory: Memory) -> set[str]:
    speaker, words = unquote(memory.content)
    return matcher.causes(words, speaker)


def _screen_diary(tx: Transaction, matcher: Matcher, entries: Sequence[DiaryEntry]) -> None:
    """For entries whose messages are not there to be hidden."""
    for entry in entries:
        spoken = [quote for quote in entry.quotes if quote["kind"] in ("said", "asked")]
        repeating = {quote["source_id"] for quote in spoken if matcher.causes(quote["text"], quote["speaker"])}
        if repeating or matcher.causes(f"{entry.title}\n{entry.summary}"):
            diary_writing.drop_quotes(tx, entry, repeating)


def _unsure(matcher: Matcher, messages: Sequence[Message]) -> list[PossibleRepeat]:
    unsure = [
        PossibleRepeat(message.id, said, forgotten)
        for message in messages
        for forgotten, said in matcher.unsure(message.content, message.name)
    ]
    return unsure[:_MOST_UNSURE]
