"""Choosing what a day's entry quotes. This runs inside writes, so it reads only judgements that are stored."""

from collections.abc import Sequence

from remembrancer.memory.conversations.remarks import Remark, remarks
from remembrancer.memory.forgetting.asking import asks_to_forget
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.items import Message, Searchable
from remembrancer.storage.queries import night_queries
from remembrancer.storage.queries.night_queries import Stretch
from remembrancer.storage.transaction import Transaction
from remembrancer.text.dates import find_periods
from remembrancer.text.diary_entries import Quote, QuoteKind, shorten
from remembrancer.text.indexing.terms import terms
from remembrancer.text.secrets import MASK
from remembrancer.text.sentences import sentences
from remembrancer.text.spoken import own_words

MOST = {"said": 8, "asked": 3, "saved": 5, "kept": 3}
_QUOTE_BYTES = 400
_TOPIC_BYTES = 200
# A conversation shows what it is about within this many of the person's lines.
_OPENING_LINES = 3
_FULL_ENOUGH = 0.5
_REPEATED_SHARE = 0.8


def choose(tx: Transaction, day: Stretch, messages: Sequence[Message], old: DiaryEntry | None) -> list[Quote]:
    """The best of each kind that do not repeat each other, in their order."""
    quotes = [*_still_standing(tx, old, messages), *_said(tx, day, messages), *_saved(tx, day)]
    room = dict(MOST)
    chosen: dict[Quote, set[str]] = {}
    for quote in sorted(quotes, key=lambda quote: -quote.score):
        if room[quote.kind]:
            own = set(terms(quote.text))
            if not any(_repeats(own, held, quote.kind == other.kind) for other, held in chosen.items()):
                chosen[quote] = own
                room[quote.kind] -= 1
    return list(dict.fromkeys(quote for quote in quotes if quote in chosen))


def _repeats(one: set[str], other: set[str], same_kind: bool) -> bool:
    """A save is often made of a line, and then holds only a part of its words."""
    size = len(one | other) if same_kind else max(min(len(one), len(other)), 2)
    return len(one & other) >= _REPEATED_SHARE * size


def _still_standing(tx: Transaction, entry: DiaryEntry | None, messages: Sequence[Message]) -> list[Quote]:
    """Earlier quotes that cannot be chosen afresh: their messages await the judges, or retention has removed them."""
    if entry is None:
        return []
    quotes = [Quote(**each) for each in entry.quotes if each["kind"] in ("said", "asked")]
    ids = {quote.source_id for quote in quotes}
    removed = ids - set(tx[Message].ids(id=list(ids))) if entry.outlived else set()
    standing = removed | {each.id for each in messages if not each.judged}
    return [quote for quote in quotes if quote.source_id in standing]


def _said(tx: Transaction, day: Stretch, messages: Sequence[Message]) -> list[Quote]:
    found = [remark for message in messages for remark in remarks(tx, message)]
    told = [_quote(each, day) for each in found]
    if len(told) >= MOST["said"] // 2:
        return told
    # What was asked or talked over only fills out a day on which little was told.
    quoted = {each.message.id for each in found}
    conversations: dict[str, list[Message]] = {}
    for message in messages:
        conversations.setdefault(message.conversation_id, []).append(message)
    for lines in conversations.values():
        topics = [topic for each in lines[:_OPENING_LINES] if each.id not in quoted for topic in _topics(each)]
        if any(each.id in quoted for each in lines):
            # The conversation is in the entry already, so its greeting need not be.
            topics = [each for each in topics if each.score >= _FULL_ENOUGH]
        told += sorted(topics, key=lambda quote: -quote.score)[:1]
    return told


def _quote(remark: Remark, day: Stretch) -> Quote:
    message, text = remark.message, shorten(remark.text, _QUOTE_BYTES)
    # An entry follows only what becomes of its own day's lines.
    is_answer = remark.answers and day.start <= remark.answers.created_at < day.end
    # News comes with a date more often than a standing fact does, and it is what a diary is for.
    is_news = remark.is_decision or bool(find_periods(text, message.created_at))
    score = 2 + remark.chance + 0.5 * is_news + 0.2 * _fullness(text)
    told, at = f"({remark.prompt}) {text}" if is_answer else text, message.created_at.timestamp()
    return Quote(message.id, "said", message.name or "", told, score, at, message.project)


def _topics(message: Message) -> list[Quote]:
    if not message.judged or asks_to_forget(message):
        return []
    opening = [shorten(each, _TOPIC_BYTES) for each in sentences(own_words(message.content))[:3] if MASK not in each]
    # What follows the request is often pasted, and would read as the person's own words.
    telling, at = [text for text in opening if len(set(terms(text))) >= 2][:1], message.created_at.timestamp()
    return [Quote(message.id, "asked", "", text, _fullness(text), at, project=message.project) for text in telling]


def _fullness(text: str) -> float:
    return min(len(set(terms(text))), 8) / 8


def _saved(tx: Transaction, day: Stretch) -> list[Quote]:
    saves = sorted(night_queries.saves(tx, day, MOST["saved"]), key=lambda each: each.created_at)
    quotes = [_whole(each, "saved", 2.8 + each.importance)._replace(project=each.project) for each in saves]
    return quotes + [_whole(each, "kept", 5.0) for each in night_queries.moments(tx, day, MOST["kept"])]


def _whole(item: Searchable, kind: QuoteKind, score: float) -> Quote:
    return Quote(item.id, kind, "", shorten(item.content, _QUOTE_BYTES), score, item.created_at.timestamp())
