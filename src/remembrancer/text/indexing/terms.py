"""Turn text into the terms that keyword search matches, and into the form under which two saves are repeats."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

from remembrancer.text.indexing.scripts import UNSEGMENTED, UNSPACED, normalize
from remembrancer.text.indexing.stopwords import COMMON_CHARACTERS, NAMES, PARTICLES, STOP_WORDS, WORDS_WITH_PARTICLES

MAX_TERM_LENGTH = 40

_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSEGMENTED}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_TOKEN = regex.compile(
    rf"""(?P<run>(?:[[{UNSEGMENTED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*+)++)
       | [A-Za-z](?:\+\+|\#)(?![A-Za-z])                     # C++, F#
       | (?:[A-Za-z]{{1,2}}-(?=[A-Za-z]{{2}}))?              # x-ray, Wi-Fi
         {_LETTERS}(?:(?:_++|'){_LETTERS})*+""",
    regex.VERBOSE | regex.V1,
)
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_HAN = regex.compile(r"\p{Han}")
_SOUND = regex.compile(r"[^\p{Han}\p{Hangul}]\p{M}*")
_INVISIBLE = regex.compile(r"[\u00ad\u034f\u0640\u200c\u200d\u2060\p{Variation_Selector}]")
_CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)$", re.IGNORECASE)
_JOINT = regex.compile(r"[_'-]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_DIGITS = re.compile(r"([0-9]+)")
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
_DIGIT = re.compile(r"\d")
_OTHER_ASCII = re.compile(r"[^a-z0-9\x80-\U0010ffff]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})

# The script is all that one word tells of its language, so each script gets its most used stemmer.
_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}

_WIDE_OR_NARROW = re.compile("[\uff00-\uffef]+")
_IDLE_SPACE = regex.compile(
    rf"(?<=[{UNSPACED}、。]) | (?=[{UNSPACED}、。])|(?<=\D[,;:!?]|\() |(?<=[,;:!?]) (?=\D)| (?=[,;:!?)])"
)
_CASED = regex.compile(rf"[^\s,;{UNSPACED}、。]+")
_ORDINARY_WORD = regex.compile(r"(?P<letters>\p{L}[\p{L}\p{M}']*)[.!?]?")
_FINAL_PUNCTUATION = " .!?,;。、…~।؟"


def terms(text: str) -> list[str]:
    """The index terms of a text, in order and with repeats. Stop words count only where there is nothing else."""
    return _terms(text, query=False)


def query_terms(text: str) -> list[str]:
    """The distinct terms to search for, in order."""
    return list(dict.fromkeys(_terms(text, query=True)))


def same_words(text: str) -> str:
    """The text without its case, spacing, width and final punctuation. Repeats share this, and `same_case` too."""
    return _plainly(text, folded=True)


def same_case(first: str, second: str, *, strict: bool = False) -> bool:
    """For two texts with the same words: whether their letter case can only be a matter of style.

    That is so for the capital that opens an ordinary word, and for a whole text in capitals. It is never so in a
    code, flag, path or unit. With `strict`, only the first word may differ.
    """
    first, second = _plainly(first, folded=False), _plainly(second, folded=False)
    is_shouted = first.isupper() or second.isupper()
    ones, others = _CASED.findall(first), _CASED.findall(second)
    return len(ones) == len(others) and all(
        one == other or (not (strict and before) and _is_style(one, other, before, is_shouted and len(ones) > 2))
        for before, one, other in zip(["", *ones], ones, others, strict=False)
    )


def _is_style(one: str, other: str, before: str, is_shouted: bool) -> bool:
    word = _ORDINARY_WORD.fullmatch(one)
    if word is None or before[-1:].isdigit():
        return False
    if is_shouted:
        return all(each.isupper() or each[1:] == each[1:].lower() for each in (one, other))
    # A lone letter within a sentence is a name or a symbol, as in "drive C".
    return one[1:] == other[1:] == one[1:].lower() and (len(word["letters"]) > 1 or not before or one in "Ii")


def _plainly(text: str, *, folded: bool) -> str:
    # Not NFKC throughout, which would make 10² into 102.
    text = normalize("NFD", _WIDE_OR_NARROW.sub(lambda wide: normalize("NFKC", wide[0]), text))
    text = normalize("NFC", text.casefold() if folded else text).replace("’", "'")
    text = _IDLE_SPACE.sub("", " ".join(text.split()))
    return text.rstrip(_FINAL_PUNCTUATION) or text


def _terms(text: str, *, query: bool) -> list[str]:
    text = normalize("NFKC", _INVISIBLE.sub("", text)).replace("’", "'")
    found: list[str] = []
    for token in _TOKEN.finditer(text):
        found += _run_terms(token[0], query=query) if token["run"] else _word_terms(token[0])
    if not found:
        found = [_fold(token[0]) for token in _TOKEN.finditer(text)]
    return [term[:MAX_TERM_LENGTH] for term in found if term]


def _run_terms(run: str, *, query: bool) -> Iterator[str]:
    """Single characters and pairs, which find words of any length without a dictionary."""
    characters = _CHARACTER.findall(_plain_digits(run))
    for character, following in pairwise([*characters, ""]):
        # One kana or Thai letter is only a sound, and would match nearly every text in its script.
        vague = query and len(characters) > 1 and _SOUND.fullmatch(character)
        if character not in COMMON_CHARACTERS and not vague:
            yield character
        if following and _may_be_word(character, following):
            yield character + following


def _may_be_word(first: str, second: str) -> bool:
    if first in PARTICLES or second in PARTICLES:
        return first + second in WORDS_WITH_PARTICLES
    # Two common sounds can still spell a word, as in すし.
    return not (first in COMMON_CHARACTERS and second in COMMON_CHARACTERS and _HAN.match(first))


@lru_cache(maxsize=8192)
def _word_terms(word: str) -> tuple[str, ...]:
    """The whole word and, for snake_case, CamelCase and the like, its parts."""
    if word.lower().endswith("n't"):
        return ()
    word = _CLITIC.sub("", word).replace("++", "pp").replace("#", "sharp")
    parts = [piece for part in _JOINT.split(word) for piece in _split_number(part)]
    forms = [word, *parts] if len(parts) > 1 else [word]
    return tuple(_stem(_fold(form)) for form in forms if form in NAMES or form.lower() not in STOP_WORDS)


def _split_number(word: str) -> list[str]:
    """Split "75mg" and "iPhone15", but not a hash, whose pieces mean nothing."""
    pieces = [piece for piece in _DIGITS.split(word) if piece]
    return pieces if len(pieces) <= 2 else [word]


def _fold(word: str) -> str:
    word = word.casefold()
    if not word.isascii():
        word = normalize("NFC", _ACCENTS.sub("", normalize("NFD", word)))
        word = _plain_digits(word.translate(_PLAIN_LETTERS))
    return _OTHER_ASCII.sub("", word)


def _plain_digits(text: str) -> str:
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _stem(word: str) -> str:
    if not word or len(word) > MAX_TERM_LENGTH:
        return word
    language = _LANGUAGES.get(unicodedata.name(word[-1], "").partition(" ")[0])
    # A stemmer is not thread-safe, and one without a cache takes under a microsecond to make.
    return (Stemmer.Stemmer(language, 0).stemWord(word) or word) if language else word
