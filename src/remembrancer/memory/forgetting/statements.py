"""The sentences of something forgotten, and of the texts that may say it again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from remembrancer.models.judging.labels import LASTING
from remembrancer.records.base import digest
from remembrancer.records.items import EarlierText, Message, Revision, Searchable
from remembrancer.storage.transaction import Transaction
from remembrancer.text.indexing.passages import split_passages
from remembrancer.text.indexing.terms import same_words, terms
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentences
from remembrancer.text.sources import weight

# What memories call the person.
OWNER = frozenset(terms("user 用户"))
_MOST_SENTENCES = 200
# A text this short is also read as a whole, since a fact may be spread over its sentences.
_LONGEST_WHOLE = 300
# Forgetting "Good to hear from you!" must not hide every later greeting.
_LEAST_WEIGHT = 3
_LEAST_LASTING = 0.3
_TOKEN = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]{0,80}[A-Za-z0-9])?")


@dataclass(frozen=True)
class Statement:
    """One sentence of something forgotten. All but its text is digests and numbers, so that an erase can keep them."""

    cause_id: str
    # Empty when it was read from the store.
    text: str
    speaker: str
    # What marks an exact repeat: its words, and then each code in it.
    keys: Sequence[str]
    terms: Sequence[str]
    # Packed, once the model has read it. Only what is erased keeps the whole reading.
    vector: str = ""
    reading: dict[str, Any] | None = None

    def plain(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("cause_id", "text")}

    @classmethod
    def from_plain(cls, cause_id: str, values: dict[str, Any]) -> Self:
        return cls(cause_id, "", **values)


class Said(NamedTuple):
    """A sentence, or a short text whole, that may repeat a statement."""

    item_id: str
    # "" for the unnamed owner of the memory, and for an assistant.
    speaker: str
    text: str
    is_whole: bool = False


def wordings(tx: Transaction, items: Sequence[Searchable]) -> list[Searchable]:
    """The items as they stand, and with each text and namespace that they had before."""
    by_id = {item.id: item for item in items}
    earlier = [(each.memory_id, each.namespace, each.content) for each in tx[Revision].find(memory_id=list(by_id))]
    earlier += [(each.item_id, each.namespace, each.content) for each in tx[EarlierText].find(item_id=list(by_id))]
    distinct = dict.fromkeys([*((item.id, item.namespace, item.content) for item in items), *earlier])
    return [replace(by_id[item_id], namespace=namespace, content=text) for item_id, namespace, text in distinct]


def of(item: Searchable, cause_id: str) -> list[Statement]:
    """Those of its sentences that say enough to be known again."""
    said = said_in(item)
    said = said[:: len(said) // _MOST_SENTENCES + 1]
    lasting = _lasting(item) if isinstance(item, Message) else {each.text for each in said if len(said) == 1}
    return [
        Statement(cause_id, each.text, name_key(each.speaker), keys(each.text), sorted(marks(each.text)))
        for each in said
        if each.text in lasting or codes(each.text) or weight(terms(each.text)) >= _LEAST_WEIGHT
    ]


def said_in(item: Searchable, span: tuple[int, int] | None = None) -> list[Said]:
    """In the item, or in one passage of it."""
    speaker, words = unquote(item.content)
    if isinstance(item, Message):
        speaker, words = (item.name or "") if item.role == "user" else "", item.content
    return pieces(item.id, speaker, item.content[slice(*span)] if span and words == item.content else words)


def pieces(item_id: str, speaker: str, text: str) -> list[Said]:
    found = [Said(item_id, speaker, each) for each in dict.fromkeys(_short_sentences(text))]
    is_short = len(found) > 1 and len(text) <= _LONGEST_WHOLE
    return [Said(item_id, speaker, " ".join(text.split()), is_whole=True), *found] if is_short else found


def keys(text: str) -> list[str]:
    return [digest(same_words(text)), *(digest("code", each.lower()) for each in codes(text))]


def codes(text: str) -> list[str]:
    """Addresses, long numbers and the like, which give the fact away wherever they stand."""
    return [each for each in _TOKEN.findall(text) if len(each) > 6 and _is_code(each)]


def marks(text: str) -> set[str]:
    return {digest(term)[:6] for term in terms(text) if term not in OWNER}


def name_key(speaker: str) -> str:
    return speaker and digest(speaker.casefold())[:6]


def are_apart(statement: Statement, speaker: str) -> bool:
    """Whether two named people said them, so that "I" means another person in each."""
    return bool(statement.speaker and speaker) and statement.speaker != name_key(speaker)


def _is_code(token: str) -> bool:
    digits, letters = sum(map(str.isdigit, token)), sum(map(str.isalpha, token))
    is_address = "." in token.partition("@")[2]
    is_number = token.isdigit() and len(set(token)) > 3
    return is_address or is_number or (digits >= 3 and letters >= 3 and digits + letters >= 8)


def _lasting(message: Message) -> set[str]:
    return {
        " ".join(message.content[each["start"] : each["stop"]].split())
        for each in message.notable
        if sum(each["roles"].get(role, 0) for role in LASTING) >= _LEAST_LASTING
    }


def _short_sentences(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        yield from (sentence[start:stop] for start, stop in split_passages(sentence))
