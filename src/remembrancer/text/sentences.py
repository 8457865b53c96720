"""Sentences, and the language that they are in."""

from itertools import pairwise
from typing import Literal

import regex

from remembrancer.text.indexing.stopwords import STOP_WORDS

# "" is any other language.
Language = Literal["en", "zh", ""]

_END = regex.compile(
    r"""(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|vs|approx|e\.g|i\.e|\p{Lu}\.\p{Lu}|[ap]\.m))[.!?…।؟]++["'”’)]?+(?=\s)
      | [。！？]++[”’」』）]?+ | [!?]++(?=\p{Han}) | \n""",
    regex.VERBOSE,
)
_QUESTION_MARKS = ("?", "？")
_HAN = regex.compile(r"\p{Han}")
_KANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_WORD = regex.compile(r"[\p{L}--\p{Han}]+", regex.V1)
_ENGLISH = frozenset(word for word in STOP_WORDS if word.isascii()) - {"a", "an", "am", "do", "in", "me", "no", "so"}
_NOT_ENGLISH = """
ich und ist nicht mein meine der das ein eine habe bin je suis le les une est et mon pas des avec yo mi el los las una
es y en con que soy tengo estoy la de eu meu minha não um uma com sono il di che ho ik het een mijn
"""
_FOREIGN = frozenset(_NOT_ENGLISH.split())


def sentence_spans(text: str) -> list[tuple[int, int]]:
    cuts = [0, *(end.end() for end in _END.finditer(text)), len(text)]
    return [(start, stop) for start, stop in pairwise(cuts) if any(map(str.isalnum, text[start:stop]))]


def sentences(text: str) -> list[str]:
    return [" ".join(text[start:stop].split()) for start, stop in sentence_spans(text)]


def holds_question(text: str) -> bool:
    return any(mark in text for mark in _QUESTION_MARKS)


def ends_in_question(text: str) -> bool:
    return text.rstrip().endswith(_QUESTION_MARKS)


def language_of(text: str) -> Language:
    text = text[:2_000]
    if _KANA_OR_HANGUL.search(text):
        return ""
    words = [word.lower() for word in _WORD.findall(text)]
    if len(_HAN.findall(text)) > len(words):
        return "zh"
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return "en" if foreign <= sum(word in _ENGLISH for word in words) else ""
