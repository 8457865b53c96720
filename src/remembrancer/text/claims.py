"""What a sentence claims, as far as its words show: enough to tell saying it again from correcting it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import regex

from remembrancer.text.entities import find_entities
from remembrancer.text.indexing.scripts import UNSEGMENTED
from remembrancer.text.indexing.terms import terms

_FILLER = re.compile(
    r"""\b(?:users?|really|actually|now|nowadays|currently|still|never|no\ longer|any\ ?more|these\ days|called|named
        |today|yesterday|tomorrow|please|remember|forget|yeah|yes|ok|okay|oh|hey|hi|btw|dr|mrs?|ms)\b(?:['’]s)?
      | 用户|现在|已经|其实|今天|昨天|明天|非常|特别|一[个只位名]|名字|叫做?|记住|忘[掉记]|对|再""",
    re.VERBOSE | re.IGNORECASE,
)
_LIKING = re.compile(r"\b(?:love|enjoy|adore|prefer)[sd]?\b", re.IGNORECASE)
_LIKING_TERMS = tuple(terms("like love enjoy adore prefer"))
_NEGATION = re.compile(
    r"""(?:\b(?:not|no\ longer|no(?=\ \w)|never|cannot|stopped|quit(?=\ \w+ing)
            |gave\ up|nicht|keine?n?|pas|nunca|не)\b|n['’]t\b
         | (?<![要是对会能好])不(?![错过少仅但管同])|没有?|戒[了掉]?)
       (?!\ ?(?:only|just|forget|remember|mention|tell|save|keep|store|believe|wait|要?[记提忘]))""",
    re.VERBOSE | re.IGNORECASE,
)
_LEFT_BEHIND = re.compile(
    r"\b(?:used to|instead of|rather than|(?:mov|switch|chang|reschedul)ed (?:\w+ ){0,2}from|replaced)\b"
    r"|以前|从(?=.{1,8}[搬换改])",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"""\b(?:now|nowadays|no\ longer|any\ ?more|these\ days|actually|correction|i\ meant?|wrong|instead|moved|switched
        |changed|rescheduled|replaced|quit|stopped|broke\ up)\b
      | 现在|已经|其实|改[成为到了]|换[成到了]|搬[到去]|调整|不再|错了""",
    re.VERBOSE | re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"\b(?:(?:that|this|it|i)(?:['’]s| is| was) (?:wrong|a mistake|not right)|my mistake|correction|i meant)\b"
    r"|[说记搞]错|不对",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|user)\b|我|用户", re.IGNORECASE)
_OWNER = regex.compile(r"\p{Lu}\p{Ll}+(?= ha[sd] )")
_CLAUSE_END = re.compile(r"[,;.，；。]|\bbut\b")
_UNSEGMENTED = regex.compile(rf"[{UNSEGMENTED}]")
_HAN = regex.compile(r"\p{Han}")
_NUMBER = re.compile(r"\d|^[二三四五六七八九十百千两]$")
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?!\d+00$)\d{4,}|(?=.*\d.*\d)(?=.*[a-z]{3}).{6,}")

# In words. A longer claim is seldom said twice in the same way.
_SHORT = 7

Terms = tuple[str, ...]


@dataclass(frozen=True)
class Claim:
    # In order, each once.
    terms: Terms
    names: Terms
    numbers: Terms
    # Numbers and tokens so particular that they give the claim away by themselves.
    codes: Terms
    # The name that it opens with, which its owner would say as "I".
    subject: Terms
    # Terms that directly follow "not", "used to" and the like.
    denied: Terms
    # Chinese characters, each about half a word.
    halves: Terms
    negative: bool
    announces_change: bool
    first_person: bool

    @cached_property
    def held(self) -> frozenset[str]:
        return frozenset(self.terms)

    def size(self, among: frozenset[str] | set[str] | None = None) -> float:
        """In words."""
        return sum(0.5 if term in self.halves else 1 for term in self.terms if among is None or term in among)

    def without(self, dropped: set[str]) -> Self:
        return self._changed(lambda each: tuple(term for term in each if term not in dropped)) if dropped else self

    def renamed(self, name: Callable[[str], str]) -> Self:
        return self._changed(lambda each: tuple(map(name, each)))

    def _changed(self, change: Callable[[Terms], Terms]) -> Self:
        values: dict[str, Any] = {key: change(each) for key, each in self.plain().items() if isinstance(each, tuple)}
        return replace(self, **values)

    def plain(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Self:
        typed: dict[str, Any] = {key: tuple(each) if isinstance(each, list) else each for key, each in values.items()}
        return cls(**typed)


def claim_terms(text: str) -> Terms:
    # The added word keeps `terms` from falling back on stop words.
    found = terms(_LIKING.sub("like", _FILLER.sub(" ", text)) + " 0")[:-1]
    return tuple(dict.fromkeys(filter(_is_unit, found)))


def indexed_as(term: str) -> Terms:
    """The index terms that a claim's term stands for."""
    return _LIKING_TERMS if term == "like" else (term,)


def claim_of(sentence: str) -> Claim:
    found, entities = claim_terms(sentence), find_entities(sentence)
    if (owner := _OWNER.match(sentence)) and claim_terms(owner[0]):
        entities.insert(0, owner[0])
    cues = [*_NEGATION.finditer(sentence), *_LEFT_BEHIND.finditer(sentence)]
    following = (claim_terms(_CLAUSE_END.split(sentence[cue.end() : cue.end() + 40])[0]) for cue in cues)
    return Claim(
        terms=found,
        names=tuple(dict.fromkeys(term for name in entities for term in claim_terms(name) if term in found)),
        numbers=tuple(filter(_NUMBER.search, found)),
        codes=tuple(filter(_CODE.fullmatch, found)),
        subject=claim_terms(entities[0]) if entities and sentence.startswith(entities[0]) else (),
        denied=tuple(each[0] for each in following if each),
        halves=tuple(filter(_HAN.match, found)),
        negative=_NEGATION.search(sentence) is not None,
        announces_change=_CHANGE.search(sentence) is not None,
        first_person=_FIRST_PERSON.search(sentence) is not None,
    )


def retraction(text: str) -> str:
    """What follows "that was wrong" and the like, if anything does."""
    cue = _RETRACTION.search(text)
    return text[cue.end() : cue.end() + 300] if cue else ""


def denies(said: Claim, claim: Claim) -> bool:
    if claim.negative:
        return not said.negative and not said.denied and not said.held.isdisjoint(claim.denied)
    return not claim.held.isdisjoint(set(said.denied) - set(claim.denied))


def differs(said: Claim, claim: Claim) -> bool:
    """Whether `said` denies the claim, or puts another name, number or ending in the place of its own."""
    missing, added = _expected(said, claim) - said.held, said.held - claim.held
    if denies(said, claim):
        return True
    if not missing or not added:
        return False
    if missing.intersection(claim.numbers) and added.intersection(said.numbers):
        return True
    if missing.intersection(claim.names) and added.intersection(said.names):
        return True
    if said.announces_change and not claim.announces_change:
        return True
    return _ends_otherwise(said, claim)


def repeats(said: Claim, claim: Claim) -> bool:
    """Whether `said` gives away all of the claim, or a part of it and little else."""
    shared = said.held & claim.held
    if shared.intersection(claim.codes):
        return not denies(said, claim) and not (said.announces_change and differs(said, claim))
    expected = _expected(said, claim)
    size, whole = claim.size(shared & expected), claim.size(expected)
    keys = set(claim.names + claim.numbers) - set(claim.subject)
    needed = 0.5 if (keys and keys <= shared) or whole > _SHORT else 0.7 if claim.halves else 0.6
    covers = size >= needed * whole and size >= min(whole, 2) and size > 0
    telling = claim.size(shared - set(claim.subject))
    is_part = telling >= max(2, 0.3 * whole) and claim.size(shared) >= 0.75 * said.size()
    return (covers or is_part) and not differs(said, claim)


def _expected(said: Claim, claim: Claim) -> frozenset[str]:
    speaks_for_itself = said.first_person and claim.size(claim.held - set(claim.subject)) >= 2
    return claim.held - set(claim.subject) if speaks_for_itself else claim.held


def _ends_otherwise(said: Claim, claim: Claim) -> bool:
    """As "plays squash" does "plays cello". The value of a fact mostly comes last."""
    keys = set(claim.names + claim.numbers) - set(claim.subject)
    if (keys and keys <= said.held) or claim.size() > _SHORT:
        return False
    shared = [term for term in claim.terms if term in said.held]
    # Two Chinese words often end in the same character.
    if len(shared) > 1 and shared[-1] == claim.terms[-1] in claim.halves and claim.terms[-2] not in said.held:
        shared.pop()
    if not shared or shared[-1] == claim.terms[-1]:
        return False
    after = said.terms[said.terms.index(shared[-1]) + 1 :]
    rest = claim.terms[claim.terms.index(shared[-1]) + 1 :]
    return bool(after) and after[0] not in claim.held and claim.size(set(rest)) <= 2


def _is_unit(term: str) -> bool:
    """Words, Chinese characters and, in the other scripts without spaces, pairs of letters."""
    if _HAN.search(term):
        return len(term) == 1
    return len(term) > 1 or not _UNSEGMENTED.match(term)
