"""Whether what a chat model wrote rests on what was said. These checks are of form, so no model can talk past them."""

import re
from collections.abc import Sequence

import regex

from remembrancer.text.entities import find_entities
from remembrancer.text.indexing.scripts import UNSEGMENTED
from remembrancer.text.indexing.terms import terms

_FACT_SUPPORT = 0.5
_ENTRY_SUPPORT = 0.25
# The model is told to call the speaker this.
_THE_USER = re.compile(r"\busers?\b(?:['’]s)?|用户", re.IGNORECASE)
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
_OPENING_NAME = regex.compile(r"\p{Lu}\p{Ll}+(?= ha[sd] )")
_CLAUSE_END = re.compile(r"[,;.，；。]|\bbut\b")
_NUMBER = re.compile(r"\d|^[二三四五六七八九十百千两]$")
_HAN = regex.compile(r"\p{Han}")
_UNSEGMENTED = regex.compile(rf"[{UNSEGMENTED}]")


def supports_entry(material: str, summary: str) -> bool:
    own = set(_units(summary))
    return len(own.intersection(_units(material))) >= max(1, _ENTRY_SUPPORT * len(own))


def supports_fact(lines: Sequence[tuple[str, str]], fact: str) -> bool:
    """Whether the lines, each a speaker and their words, hold half of its terms and all of its names and numbers."""
    source = " ".join(f"{speaker}: {words}" for speaker, words in lines)
    held, own = set(_units(source)), _units(fact)
    speakers = {unit for speaker, _ in lines for unit in _units(speaker)}
    told = [unit for unit in own if unit not in speakers]
    if not told or _size([unit for unit in told if unit in held]) < _FACT_SUPPORT * _size(told):
        return False
    names = {unit for name in (*find_entities(fact), *_OPENING_NAME.findall(fact)) for unit in _units(name)}
    if not held.issuperset(unit for unit in own if unit in names or _NUMBER.search(unit)):
        return False
    if _NEGATION.search(fact):
        return _NEGATION.search(source) is not None
    return _denied(source).isdisjoint(told[:1])


def _denied(text: str) -> set[str]:
    """The terms that directly follow "not", "used to" and the like. An adverb may stand between, so two of each."""
    cues = [*_NEGATION.finditer(text), *_LEFT_BEHIND.finditer(text)]
    return {unit for cue in cues for unit in _units(_CLAUSE_END.split(text[cue.end() : cue.end() + 40])[0])[:2]}


def _units(text: str) -> list[str]:
    """In order and each once: words, Chinese characters and, in the other scripts without spaces, pairs of letters."""
    # The added word keeps `terms` from falling back on stop words.
    found = dict.fromkeys(terms(_THE_USER.sub(" ", text) + " 0")[:-1])
    return [
        each
        for each in found
        if (len(each) == 1 if _HAN.search(each) else len(each) > 1 or not _UNSEGMENTED.match(each))
    ]


def _size(units: Sequence[str]) -> float:
    """In words, of which a Chinese character is about half."""
    return sum(0.5 if _HAN.match(each) else 1 for each in units)
