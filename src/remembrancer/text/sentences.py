"""Sentences, the language that they are in, and which of them a person wrote rather than pasted."""

import re
from itertools import pairwise
from typing import Literal

import regex

from remembrancer.text.stopwords import STOP_WORDS

# "" is any other language.
Language = Literal["en", "zh", ""]

# Nobody types more than this into a chat. Of a longer message, only the opening and the close are their own.
_LONGEST_TYPED = 2_500
_OWN_EDGE = 500

_END = regex.compile(
    r"""(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|vs|approx|e\.g|i\.e|\p{Lu}\.\p{Lu}|[ap]\.m))[.!?…।؟]++["'”’)]?+(?=\s)
      | [。！？]++[”’」』）]?+ | [!?]++(?=\p{Han}) | \n""",
    regex.VERBOSE,
)
_BLOCK = re.compile(r'```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<([A-Za-z][\w-]{0,40})[^<>]{0,200}>.*?(?:</\1>|\Z)', re.DOTALL)
_PASTED_LINE = re.compile(
    r"""^(?:\ {4}|\t|\s*(?:>|\||\#{1,6}\ |\$\ |//|\[?\d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT|(?:From|To|Subject|Cc):))
      | [{};]\s*$ | \w\(.*\)\s*:\s*$ | \ (?:==|=>|:=|=)\ """,
    re.VERBOSE,
)
_LONG_QUOTATION = re.compile(r'"[^"\n]{60,}"|“[^“”]{60,}”|[“「](?=[^“”「」]*[我，。])[^“”「」a-z]{12,}[”」]')
# What follows such a request is its material.
_HANDS_OVER = re.compile(
    r"""(?:\b(?:translate|summari[sz]e|proofread|rewrite|rephrase|reword|polish|edit|correct|fix|check|review|improve
              |reply\ to|respond\ to|make\ of|wrote|writes|says|sent\ me|the\ following)\b[^.:\n]{0,80}
        | \b(?:here(?:'s|\ is|\ are)|this|these)\ (?:\w+\ ){0,3}
          (?:e-?mail|letter|article|text|essay|story|draft|post|poem|passage|transcript|log|message|review|lyrics)s?\b
          [^.:\n]{0,60}
        | (?:翻译|总结|润色|改写|修改|校对|概括|如下|以下|下面|这段|这篇|这封|写道)[^。：:\n]{0,30})
       (?::\s|：|:(?=[^\x00-\x7f])|[.?。？]?\n)""",
    re.VERBOSE | re.IGNORECASE,
)
_HAN = regex.compile(r"\p{Han}")
_KANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_WORD = regex.compile(r"[\p{L}--\p{Han}]+", regex.V1)
_ENGLISH = frozenset(word for word in STOP_WORDS if word.isascii()) - {"a", "an", "am", "do", "in", "me", "no", "so"}
_NOT_ENGLISH = """
ich und ist nicht mein meine der das ein eine habe bin je suis le les une est et mon pas des avec yo mi el los las una
es y en con que soy tengo estoy la de eu meu minha não um uma com sono il di che ho ik het een mijn
"""
_FOREIGN = frozenset(_NOT_ENGLISH.split())


def sentences(text: str) -> list[str]:
    cuts = [0, *(end.end() for end in _END.finditer(text)), len(text)]
    pieces = (" ".join(text[start:stop].split()) for start, stop in pairwise(cuts))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def own_words(message: str) -> str:
    """The message without code, quotations, tagged blocks and the documents that it hands over."""
    text = _BLOCK.sub("\n", message)
    if len(text) > _LONGEST_TYPED:
        paragraphs = text.strip().split("\n\n")
        text = "\n".join(each for each in dict.fromkeys((paragraphs[0], paragraphs[-1])) if len(each) <= _OWN_EDGE)
    if handing := _HANDS_OVER.search(text):
        text = text[: handing.end()]
    lines = (line for line in text.splitlines() if not _PASTED_LINE.search(line))
    return _LONG_QUOTATION.sub("[…]", "\n".join(lines)).strip()


def language_of(text: str) -> Language:
    text = text[:2_000]
    if _KANA_OR_HANGUL.search(text):
        return ""
    words = [word.lower() for word in _WORD.findall(text)]
    if len(_HAN.findall(text)) > len(words):
        return "zh"
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return "en" if foreign <= sum(word in _ENGLISH for word in words) else ""
