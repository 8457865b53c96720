"""Putting out of sight what repeats something forgotten, and bringing it back. Deliberate saves are never hidden."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.errors import StorageError
from remembrancer.memory import meaning
from remembrancer.memory.diary import diary_writing
from remembrancer.memory.diary.diary_reading import days_of
from remembrancer.memory.forgetting import fingerprints
from remembrancer.memory.forgetting.fingerprints import Matcher, Sentence
from remembrancer.records.base import Record, digest
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.forgetting import Citation, Fingerprint, Hiding
from remembrancer.records.items import Memory, Message, Moment, Searchable
from remembrancer.storage.queries import log_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text.quoting import unquote

REWORDED_LIKENESS = 0.625
_MOST_UNSURE = 60


@dataclass(frozen=True)
class PossibleRepeat:
    """A sentence of a message that may say a forgotten one in other words."""

    message_id: str
    said: str
    cause_id: str
    forgotten: str


@dataclass(frozen=True)
class Concealed:
    # Learned memories that say the same, as against those that only come from a hidden message.
    repeating: list[Memory]
    unsure: list[PossibleRepeat]


def conceal(ctx: Context, tx: Transaction, cause_id: str, item: Searchable) -> Concealed:
    """Hide what repeats an item or one version of it. The caller then has the diary rewritten."""
    forgotten = fingerprints.sentences_of(tx, item)
    fingerprints.leave(tx, item.namespace, cause_id, forgotten, ctx.now())
    matcher = Matcher(tx, item.namespace, cause_id)
    ids = fingerprints.candidates(tx, item.namespace, "message", forgotten)
    near = tx[Message].get_many(ids)
    same = {each.id: each for each in near.values() if matcher.causes(each.content, each.name)}
    same |= {each.id: each for each in ([item] if isinstance(item, Message) else cited_by(tx, item))}
    learned = tx[Memory].find(id=fingerprints.candidates(tx, item.namespace, "memory", forgotten), derived=True)
    repeating = [each for each in learned if _repeated_causes(matcher, each)]

    sources = [message for memory in repeating for message in cited_by(tx, memory)]
    hidden = _hide(tx, cause_id, [*same.values(), *repeating, *sources])
    diary_writing.invalidate(ctx, tx, [item, *hidden], gone=item.source_message_ids if isinstance(item, Memory) else ())
    _screen_diary(tx, matcher, tx[DiaryEntry].find(namespace=item.namespace, span="day", outlived=True))
    others = [near[each] for each in ids[: _MOST_UNSURE * 2] if each not in same]
    return Concealed(repeating, _unsure(matcher, others, {cause_id: forgotten}))


def hide_new_repeats(ctx: Context, tx: Transaction, records: Sequence[Record]) -> None:
    """Hide those of these new messages, learned memories and diary entries that repeat something forgotten."""
    tx = tx.for_run(None)
    by_namespace: dict[str, list[Message | Memory | DiaryEntry]] = defaultdict(list)
    for record in records:
        if isinstance(record, Message | DiaryEntry) or (isinstance(record, Memory) and record.derived):
            by_namespace[record.namespace].append(record)
    for namespace, new_records in by_namespace.items():
        if matcher := Matcher(tx, namespace):
            items = [each for each in new_records if not isinstance(each, DiaryEntry)]
            hidden = [
                each for item in items for cause in _causes(tx, matcher, item) for each in _hide(tx, cause, [item])
            ]
            diary_writing.invalidate(ctx, tx, [each for each in hidden if each.digested])
            entries = [each for each in new_records if isinstance(each, DiaryEntry)]
            _screen_diary(tx, matcher, [each for each in entries if each.span == "day"])
            if entries or hidden:
                diary_writing.rewrite_stale(ctx, tx)
            for entry in entries:
                if entry.span != "day" and matcher.causes(f"{entry.title}\n{entry.summary}"):
                    tx[DiaryEntry].mark([entry.id], basis="")
                    diary_writing.summarise(ctx, tx, namespace, days_of(entry.span, entry.label)[0])


def hide_reworded(ctx: Context, unsure: Sequence[PossibleRepeat], *, hurried: bool = False) -> None:
    """Ask the model, if there is one, about what words alone did not settle."""
    scores = meaning.likeness(ctx, [(each.said, each.forgotten) for each in unsure], hurried=hurried)
    if reworded := [repeat for repeat, score in zip(unsure, scores, strict=True) if score >= REWORDED_LIKENESS]:
        with ctx.write() as tx:
            # The cause may have been restored meanwhile.
            for repeat in (each for each in reworded if tx[Fingerprint].first(cause_id=each.cause_id)):
                diary_writing.invalidate(ctx, tx, _hide(tx, repeat.cause_id, tx[Message].find(id=repeat.message_id)))
            diary_writing.rewrite_stale(ctx, tx)


def hide_new_rewordings(ctx: Context, messages: Sequence[Message], *, hurried: bool = False) -> None:
    """For messages of one namespace. What was erased has no text left to compare them with."""
    # They are logged by now, which must not be reported as failed.
    with suppress(StorageError):
        with ctx.read() as tx:
            if not messages or not (matcher := Matcher(tx, messages[0].namespace)):
                return
            messages = tx[Message].find(id=[each.id for each in messages], hidden=False)
            causes = list({cause for each in messages for cause, _ in matcher.unsure(each.content, each.name)})
            forgotten = [each for kind in (Memory, Moment, Message) for each in tx[kind].find(id=causes)]
            known = {each.id: fingerprints.sentences_of(tx, each) for each in forgotten[:_MOST_UNSURE]}
            unsure = _unsure(matcher, messages, known)
        hide_reworded(ctx, unsure, hurried=hurried)


def reveal(ctx: Context, tx: Transaction, item: Searchable) -> None:
    """End the hiding that an item caused, and its own. What another cause hides stays hidden."""
    ended = tx[Hiding].find(cause_id=item.id) + tx[Hiding].find(item_id=item.id)
    tx[Hiding].delete(*(each.id for each in ended))
    tx[Fingerprint].delete(*tx[Fingerprint].ids(cause_id=item.id))
    ids = {item.id, *(each.item_id for each in ended)}
    freed = list(ids - {each.item_id for each in tx[Hiding].find(item_id=list(ids))})
    for record_type in (Message, Memory):
        tx[record_type].mark(freed, hidden=False)
    messages = tx[Message].find(id=freed)
    # The pass may have passed over them while they were hidden.
    cited = {each.message_id for each in tx[Citation].find(message_id=freed)}
    tx[Message].mark((each.id for each in messages if each.role == "user" and each.id not in cited), digested=False)
    diary_writing.invalidate(ctx, tx, [item, *messages])
    diary_writing.rewrite_stale(ctx, tx)


def count_messages(tx: Transaction, cause_id: str) -> int:
    return tx[Message].count(id=[each.item_id for each in tx[Hiding].find(cause_id=cause_id)])


def cited_by(tx: Transaction, item: Searchable) -> list[Message]:
    ids = list(item.source_message_ids) if isinstance(item, Memory) else []
    return [each for each in tx[Message].find(id=ids) if each.namespace == item.namespace]


def learned_from(tx: Transaction, message_ids: list[str]) -> list[Memory]:
    """Without those that the person has since edited, pinned or saved, and so made their own."""
    found = tx[Memory].find(id=[each.memory_id for each in tx[Citation].find(message_id=message_ids)])
    return [each for each in found if each.derived]


def _hide(tx: Transaction, cause_id: str, items: Iterable[Searchable]) -> list[Searchable]:
    """Hide them with the replies that echo them and what was learned from them, and return the messages."""
    found = {item.id: item for item in items}
    for message in [each for each in found.values() if isinstance(each, Message) and each.role == "user"]:
        replies = log_queries.replies_to(tx, message)
        found |= {
            each.id: each for each in replies if fingerprints.repeats_distinctive_term(tx, each.content, cause_id)
        }
    found |= {each.id: each for each in learned_from(tx, list(found))}
    found.pop(cause_id, None)
    tx[Hiding].put(
        *(
            Hiding(id=digest(cause_id, item.id), namespace=item.namespace, item_id=item.id, cause_id=cause_id)
            for item in found.values()
        )
    )
    for record_type in (Message, Memory):
        tx[record_type].mark(found, hidden=True)
    return [each for each in found.values() if isinstance(each, Message)]


def _causes(tx: Transaction, matcher: Matcher, item: Message | Memory) -> set[str]:
    if isinstance(item, Memory):
        inherited = tx[Hiding].find(item_id=list(item.source_message_ids))
        return _repeated_causes(matcher, item) | {each.cause_id for each in inherited}
    causes = matcher.causes(item.content, item.name)
    if item.role != "user" and (asked := log_queries.prompt_of(tx, item)):
        behind = [each.cause_id for each in tx[Hiding].find(item_id=asked.id)] if asked.hidden else []
        behind += [asked.id] if asked.status != "active" else []
        causes |= {cause for cause in behind if fingerprints.repeats_distinctive_term(tx, item.content, cause)}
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


def _unsure(matcher: Matcher, messages: Sequence[Message], known: dict[str, list[Sentence]]) -> list[PossibleRepeat]:
    unsure = [
        PossibleRepeat(message.id, said, cause, sentence.text)
        for message in messages
        for cause, said in sorted(matcher.unsure(message.content, message.name))
        for sentence in known.get(cause, ())[:3]
        if sentence.anchors
    ]
    return unsure[:_MOST_UNSURE]
