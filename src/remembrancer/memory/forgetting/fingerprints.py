"""Recognising what was forgotten when it is said again, without keeping its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from remembrancer.records.base import digest
from remembrancer.records.forgetting import Fingerprint
from remembrancer.records.items import Kind, Memory, Message, Searchable
from remembrancer.storage.queries import night_queries
from remembrancer.storage.transaction import Transaction
from remembrancer.text import claims
from remembrancer.text.claims import Claim
from remembrancer.text.indexing.passages import split_passages
from remembrancer.text.quoting import unquote
from remembrancer.text.sentences import sentences
from remembrancer.text.worth import worth

_MOST_SENTENCES = 200
_MOST_ANCHORS = 12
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
    """One sentence of a forgotten item, while its text is still at hand."""

    text: str
    claim: Claim
    # Rarest first. With none, it is too slight to be known again, and only marks out the replies to it.
    anchors: Sequence[str]
    distinctive: Sequence[str]


def sentences_of(tx: Transaction, item: Searchable) -> list[Sentence]:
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
        telling = [term for term in claim.terms if term in keys or (term in rare and _is_weighty(term))]
        anchors = sorted(claim.terms, key=lambda term: (term not in claim.codes, holders[term] <= 1, holders[term]))
        stands = (len(found) == 1 and not isinstance(item, Message)) or _says_something(text, claim, item)
        result.append(Sentence(text, claim, anchors[:_MOST_ANCHORS] if stands else (), telling))
    return result


def leave(tx: Transaction, namespace: str, cause_id: str, forgotten: Sequence[Sentence], now: datetime) -> None:
    fingerprints = []
    for sentence in forgotten:
        marked = sentence.claim.renamed(mark)
        claim = marked.plain() | {"distinctive": list(map(mark, sentence.distinctive))}
        if sentence.anchors and tx[Fingerprint].get(_fingerprint_id(namespace, cause_id, marked.terms)):
            continue  # It was released.
        for anchor in list(map(mark, sentence.anchors)) or [""]:
            key = _fingerprint_id(namespace, cause_id, marked.terms, anchor)
            fingerprints.append(
                Fingerprint(id=key, namespace=namespace, cause_id=cause_id, anchor=anchor, claim=claim, created_at=now)
            )
    tx[Fingerprint].put(*fingerprints)


def release(tx: Transaction, saved: Memory) -> None:
    """Stop recognising the sentences that were deliberately saved again. What they hid so far stays hidden.

    Each keeps a fingerprint with no anchor, so that emptying the trash does not leave its fingerprints afresh.
    """
    if len(saved.content) > _LONGEST_RELEASING or not tx[Fingerprint].first(namespace=saved.namespace):
        return
    for piece in _pieces(saved.content):
        said = claims.claim_of(piece).renamed(mark)
        for fingerprint in tx[Fingerprint].find(namespace=saved.namespace, anchor=list(said.terms)):
            if (claim := _claim(fingerprint)).terms == said.terms and claim.negative == said.negative:
                tx[Fingerprint].delete(fingerprint.id)
                tx[Fingerprint].put(
                    replace(
                        fingerprint,
                        id=_fingerprint_id(fingerprint.namespace, fingerprint.cause_id, claim.terms),
                        anchor="",
                    )
                )


def _fingerprint_id(namespace: str, cause_id: str, terms: claims.Terms, anchor: str = "") -> str:
    return digest(namespace, cause_id, terms, anchor)


def candidates(tx: Transaction, namespace: str, kind: Kind, forgotten: Sequence[Sentence]) -> list[str]:
    """Ids of the items that share enough terms to be worth reading."""
    found: list[str] = []
    for sentence in forgotten:
        least = min(len(sentence.anchors), 4 if sentence.claim.halves else 2)
        found += night_queries.sharing(tx, namespace, kind, sentence.anchors, least)
        rarest = [*sentence.anchors[:1], *sentence.claim.codes]
        found += night_queries.sharing(tx, namespace, kind, rarest, 1)
    return list(dict.fromkeys(found))


def repeats_distinctive_term(tx: Transaction, text: str, cause_id: str) -> bool:
    held = set(map(mark, claims.claim_terms(text)))
    return any(
        _claim(each).size(held & set(each.claim["distinctive"])) >= 1
        for each in tx[Fingerprint].find(cause_id=cause_id)
    )


class Matcher:
    """Compares texts with the fingerprints of one namespace, or with those of one cause."""

    def __init__(self, tx: Transaction, namespace: str, cause_id: str | None = None) -> None:
        self._fingerprints = tx[Fingerprint]
        self._among = {"namespace": namespace} | ({"cause_id": cause_id} if cause_id else {})
        self._has_fingerprints = self._fingerprints.first(**self._among) is not None
        self._by_anchor: dict[str, list[tuple[str, Claim]]] = {}

    def __bool__(self) -> bool:
        return self._has_fingerprints

    def causes(self, text: str, speaker: str | None = None) -> set[str]:
        """The ids of the forgotten items that the text says again."""
        instead = set(map(mark, claims.claim_terms(claims.retraction(text)))) if self else set()
        return {
            cause
            for cause, claim, said, _ in self._pairs(text, speaker, least=2)
            if claims.repeats(said, claim) and instead <= claim.held
        }

    def unsure(self, text: str, speaker: str | None = None) -> set[tuple[str, str]]:
        """Causes, each with a sentence that shares a term with it and does not correct it."""
        worth_asking = self and len(text) <= _LONGEST_UNSURE and not claims.retraction(text)
        pairs = self._pairs(text, speaker, least=1) if worth_asking else ()
        return {(cause, piece) for cause, claim, said, piece in pairs if not claims.differs(said, claim)}

    def _pairs(self, text: str, speaker: str | None, least: int) -> Iterator[tuple[str, Claim, Claim, str]]:
        """Each sentence with each claim that it shares at least so many terms with, or all, or a code."""
        if not self:
            return
        marks = {piece: set(map(mark, claims.claim_terms(piece))) for piece in dict.fromkeys(_windows(text))}
        self._load(held_in_all := set().union(*marks.values()))
        # A long claim may be spread over a whole message.
        spread = {text: held_in_all} if len(marks) > 1 and len(text) <= _LONGEST_SPREAD else {}
        for piece, held in (spread | marks).items():
            near = {each for anchor in held for each in self._by_anchor[anchor]}
            near = {each for each in near if piece in marks or each[1].size() >= _LEAST_SPREAD}
            if near := {each for each in near if _touches(held, each[1], least - bool(speaker))}:
                said = claims.claim_of(piece).renamed(mark)
                yield from ((cause, claim, _spoken_by(said, speaker, claim), piece) for cause, claim in near)

    def _load(self, anchors: set[str]) -> None:
        if unknown := [anchor for anchor in anchors if anchor not in self._by_anchor]:
            found = defaultdict(list)
            for fingerprint in self._fingerprints.find(anchor=unknown, **self._among):
                found[fingerprint.anchor].append((fingerprint.cause_id, _claim(fingerprint)))
            self._by_anchor |= {anchor: found[anchor] for anchor in unknown}


def _touches(held: set[str], claim: Claim, least: int) -> bool:
    return len(held & claim.held) >= min(least, len(claim.held)) or not held.isdisjoint(claim.codes)


def _claim(fingerprint: Fingerprint) -> Claim:
    return Claim.from_plain({key: value for key, value in fingerprint.claim.items() if key != "distinctive"})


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
