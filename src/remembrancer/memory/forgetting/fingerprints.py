"""Recognising what was forgotten when it is said again.

What is forgotten is read from its own text. What is erased has none, and is known by its fingerprints for two days.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from remembrancer.context import Context
from remembrancer.records.base import digest, new_id
from remembrancer.records.forgetting import FINGERPRINT_LIFE, Fingerprint
from remembrancer.records.items import EarlierText, Kind, Memory, Message, Revision, Searchable
from remembrancer.storage.conditions import equal, where
from remembrancer.storage.queries import lifecycle_queries, night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import claims
from remembrancer.text.claims import Claim
from remembrancer.text.indexing.passages import split_passages
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentences
from remembrancer.text.worth import worth

_MOST_SENTENCES = 200
_MOST_ANCHORS = 12
_MOST_COMPARED = 30
_LONGEST_SPREAD = 500
_LEAST_SPREAD = 6
_LONGEST_UNSURE = 2_500
# A longer text is a document, which may hold a forgotten sentence unnoticed.
_LONGEST_RELEASING = 2_500
# A term is distinctive while no more passages than this hold it.
_FEW_HOLDERS = 30
_KINDS: tuple[Kind, ...] = ("message", "memory")
_GOES_ON = re.compile(r"(?:it|its|he|his|she|her|they|their|that)\b|[他她它那]", re.IGNORECASE)


@lru_cache(maxsize=4096)
def mark(term: str) -> str:
    return digest(term)[:6]


@dataclass(frozen=True)
class Sentence:
    """One sentence of something forgotten. The terms of its claim are digests, so that an erase can keep them."""

    cause_id: str
    # Empty once it is erased.
    text: str
    claim: Claim
    distinctive: tuple[str, ...]
    # Whether it says enough to be known again. If not, it only marks out the replies to it.
    stands: bool
    # When it was forgotten. None for what is being erased without having been.
    since: datetime | None
    # Plain terms to look for it by, rarest first, and the codes among them.
    anchors: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()


def says_again(said: Claim, forgotten: Sentence) -> bool:
    """The one judgement of whether a sentence says that forgotten thing."""
    return claims.repeats(said, forgotten.claim)


def wordings(tx: Transaction, items: Sequence[Searchable]) -> list[Searchable]:
    """The items as they stand, and with each text and namespace that they had before."""
    by_id = {item.id: item for item in items}
    earlier = [(each.memory_id, each.namespace, each.content) for each in tx[Revision].find(memory_id=list(by_id))]
    earlier += [(each.item_id, each.namespace, each.content) for each in tx[EarlierText].find(item_id=list(by_id))]
    distinct = dict.fromkeys([*((item.id, item.namespace, item.content) for item in items), *earlier])
    return [replace(by_id[item_id], namespace=namespace, content=text) for item_id, namespace, text in distinct]


def sentences_of(tx: Transaction, item: Searchable, cause_id: str) -> list[Sentence]:
    texts = list(_pieces(unquote(item.content).words))
    texts = texts[:: len(texts) // _MOST_SENTENCES + 1]
    found = {text: claims.claim_of(text) for text in texts}
    holders = night_queries.holders(
        tx, item.namespace, _KINDS, [term for each in found.values() for term in each.terms]
    )
    result = []
    for text, claim in found.items():
        rare = {term for term in claim.terms if holders[term] <= _FEW_HOLDERS}
        claim = replace(claim, codes=tuple(code for code in claim.codes if code in rare))
        keys = {*claim.names, *claim.numbers, *claim.terms[-1:]}
        telling = tuple(mark(term) for term in claim.terms if term in keys or (term in rare and _is_weighty(term)))
        anchors = sorted(claim.terms, key=lambda term: (term not in claim.codes, holders[term] <= 1, holders[term]))
        stands = (len(found) == 1 and not isinstance(item, Message)) or _says_something(text, claim, item)
        stands &= bool(anchors)
        sentence = Sentence(
            cause_id, text, claim.renamed(mark), telling, stands, item.status_at if item.is_forgotten else None
        )
        result.append(
            replace(sentence, anchors=tuple(anchors[:_MOST_ANCHORS]), codes=claim.codes) if stands else sentence
        )
    return result


def leave(tx: Transaction, namespace: str, erased: Sequence[Sentence], now: datetime) -> None:
    tx[Fingerprint].put(
        *(
            Fingerprint(
                id=new_id("trace"),
                namespace=namespace,
                cause_id=each.cause_id,
                anchor=mark(each.anchors[0]) if each.stands else "",
                claim=each.claim.plain() | {"distinctive": each.distinctive},
                created_at=now,
            )
            for each in erased
        )
    )


def candidates(tx: Transaction, namespace: str, kind: Kind, forgotten: Sequence[Sentence]) -> list[str]:
    """Ids of the items that share enough terms to be worth reading."""
    found: list[str] = []
    for sentence in forgotten:
        least = min(len(sentence.anchors), 4 if sentence.claim.halves else 2)
        found += night_queries.sharing(tx, namespace, kind, sentence.anchors, least)
        rarest = [*sentence.anchors[:1], *sentence.codes]
        found += night_queries.sharing(tx, namespace, kind, rarest, 1)
    return list(dict.fromkeys(found))


class Matcher:
    """Compares texts with some forgotten sentences."""

    def __init__(self, forgotten: Iterable[Sentence] = ()) -> None:
        self._by_term: dict[str, list[Sentence]] = defaultdict(list)
        self._add(forgotten)

    def causes(self, text: str, speaker: str | None = None) -> set[str]:
        """The ids of the forgotten items that the text says again."""
        repeated = [(each, piece) for each, said, piece in self._pairs(text, speaker, 2) if says_again(said, each)]
        instead = set(map(mark, claims.claim_terms(claims.retraction(text)))) if repeated else set()
        return {each.cause_id for each, piece in repeated if instead <= each.claim.held and self._holds(each, piece)}

    def unsure(self, text: str, speaker: str | None = None) -> list[tuple[Sentence, str]]:
        """Forgotten sentences with text, each with a sentence that shares a term with it and does not correct it."""
        worth_asking = len(text) <= _LONGEST_UNSURE and not claims.retraction(text)
        return [
            (each, piece)
            for each, said, piece in (self._pairs(text, speaker, least=1) if worth_asking else ())
            if each.text and not claims.differs(said, each.claim) and self._holds(each, piece)
        ]

    def echoed(self, text: str) -> set[str]:
        """The ids of the forgotten items of which the text repeats a distinctive term."""
        held = self._marks(text)
        return {each.cause_id for each in self._near(held) if each.claim.size(held & set(each.distinctive)) >= 1}

    def _pairs(self, text: str, speaker: str | None, least: int) -> Iterator[tuple[Sentence, Claim, str]]:
        """Each sentence with each forgotten one that it shares at least so many terms with, or all, or a code."""
        marks = {piece: self._marks(piece) for piece in dict.fromkeys(_windows(text))}
        # A long claim may be spread over a whole message.
        spread = {text: set().union(*marks.values())} if len(marks) > 1 and len(text) <= _LONGEST_SPREAD else {}
        for piece, held in (spread | marks).items():
            near = [each for each in self._near(held) if piece in marks or each.claim.size() >= _LEAST_SPREAD]
            if near := [each for each in near if each.stands and _touches(held, each.claim, least - bool(speaker))]:
                said = claims.claim_of(piece).renamed(mark)
                yield from ((each, _spoken_by(said, speaker, each.claim), piece) for each in near)

    def _add(self, forgotten: Iterable[Sentence]) -> None:
        for sentence in forgotten:
            for term in sentence.claim.terms:
                self._by_term[term].append(sentence)

    def _near(self, held: set[str]) -> list[Sentence]:
        return list({id(each): each for term in sorted(held) for each in self._by_term.get(term, ())}.values())

    def _marks(self, text: str) -> set[str]:
        return set(map(mark, claims.claim_terms(text)))

    def _holds(self, forgotten: Sentence, piece: str) -> bool:
        return True


class NamespaceMatcher(Matcher):
    """Compares texts with all that is forgotten in a namespace, reading an item once a text shares a term with it."""

    def __init__(
        self, ctx: Context, tx: Transaction, namespace: str, sparing: Callable[[str], bool] = lambda cause_id: False
    ) -> None:
        recent = where("created_at > ?", ctx.now() - FINGERPRINT_LIFE) & equal(namespace=namespace)
        super().__init__(
            _from_fingerprint(each) for each in tx[Fingerprint].select(recent) if not sparing(each.cause_id)
        )
        self._tx, self._namespace = tx, namespace
        self._unread: dict[str, set[str]] = defaultdict(set)
        self._read: set[str] = set()
        passages = [each for each in lifecycle_queries.forgotten_terms(tx, namespace) if not sparing(each[0])]
        for item_id, words in passages:
            for term in words.split():
                self._unread[term].add(item_id)
        # The index does not know how they read before.
        ids = list({item_id for item_id, _ in passages})
        edited = [each for (each,) in tx[Revision].values("memory_id", equal(memory_id=ids))] if ids else []
        edited += [each for (each,) in tx[EarlierText].values("item_id", equal(item_id=ids))] if ids else []
        self._read_items(set(edited))

    def __bool__(self) -> bool:
        return bool(self._by_term or self._unread)

    def _marks(self, text: str) -> set[str]:
        terms = claims.claim_terms(text)
        self._read_items(
            {item for term in terms for each in claims.indexed_as(term) for item in self._unread.get(each, ())}
        )
        return set(map(mark, terms))

    def _read_items(self, ids: set[str]) -> None:
        if unread := sorted(ids - self._read):
            self._read.update(unread)
            for item in wordings(self._tx, list(lifecycle_queries.searchable(self._tx, unread))):
                self._add(sentences_of(self._tx, item, item.id))

    def _holds(self, forgotten: Sentence, piece: str) -> bool:
        return not is_saved_again(self._tx, self._namespace, forgotten, piece)


def is_saved_again(tx: Transaction, namespace: str, forgotten: Sentence, piece: str = "") -> bool:
    """Whether the same sentence was saved on purpose after it was forgotten, which ends the hiding of new messages."""
    if forgotten.since is None:
        return False
    terms = forgotten.anchors or claims.claim_terms(piece)
    ids = night_queries.sharing(tx, namespace, "memory", terms, 1, limit=_MOST_COMPARED)
    later = [
        each for each in tx[Memory].find(id=ids, derived=False) if each.is_current and each.updated_at > forgotten.since
    ]
    said = (
        claims.claim_of(piece).renamed(mark)
        for each in later
        if len(each.content) <= _LONGEST_RELEASING
        for piece in _pieces(each.content)
    )
    return any((each.terms, each.negative) == (forgotten.claim.terms, forgotten.claim.negative) for each in said)


def _touches(held: set[str], claim: Claim, least: int) -> bool:
    return len(held & claim.held) >= min(least, len(claim.held)) or not held.isdisjoint(claim.codes)


def _from_fingerprint(fingerprint: Fingerprint) -> Sentence:
    values = dict(fingerprint.claim)
    distinctive = tuple(values.pop("distinctive"))
    claim = Claim.from_plain(values)
    return Sentence(fingerprint.cause_id, "", claim, distinctive, bool(fingerprint.anchor), fingerprint.created_at)


def _spoken_by(said: Claim, speaker: str | None, claim: Claim) -> Claim:
    """A named speaker's "I" is that name, and no other."""
    if not speaker:
        return said
    name = tuple(each for each in map(mark, claims.claim_terms(speaker)) if each not in said.held)
    stands_in = said.first_person and not said.held.issuperset(claim.subject)
    name = name if stands_in or not claim.held.isdisjoint(name) else ()
    return replace(said, terms=name + said.terms, names=name + said.names, first_person=False)


def _pieces(text: str) -> Iterator[str]:
    for sentence in sentences(text):
        yield from (sentence[start:stop] for start, stop in split_passages(sentence))


def _windows(text: str) -> Iterator[str]:
    """Each sentence, and each with the one before if it goes on from it."""
    before = ""
    for piece in _pieces(text):
        yield piece
        if before and _GOES_ON.match(piece):
            yield f"{before} {piece}"
        before = piece


def _is_weighty(term: str) -> bool:
    return len(term) >= 5 or not term.isascii()


def _says_something(text: str, claim: Claim, item: Searchable) -> bool:
    """Forgetting "Good to hear from you!" must not hide every later greeting."""
    enough = 2 if worth(text).score >= 2 else 3 if claim.names or not isinstance(item, Message) else 4
    return bool(claim.codes) or claim.size() >= enough
