"""What the other modules need to know about writing systems."""

import unicodedata
from typing import Literal

import regex

# Contents of a character class: the scripts that put no spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Korean has spaces, but joins particles to its words, so it too is matched by the character.
UNSEGMENTED = UNSPACED + r"\p{Hangul}"

_PILE_OF_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])")


def normalize(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Unicode normalisation in linear time: a grapheme joiner ends each pile of marks, whose sorting is quadratic."""
    if text.isascii():
        return text
    return unicodedata.normalize(form, _PILE_OF_MARKS.sub("\\g<0>\u034f", text))
