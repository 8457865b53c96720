"""Which known name a misspelt one was meant to be."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LEAST_LIKENESS = 0.75


def meant(name: str, known: Iterable[str]) -> str | None:
    """For a slip of case, punctuation or a few letters, a word cut short, or one word too many or too few."""
    from difflib import SequenceMatcher

    words = _words(name[:100])
    likeness = {each: SequenceMatcher(None, "".join(words), "".join(_words(each))).ratio() for each in known}
    near = [each for each in likeness if likeness[each] >= _LEAST_LIKENESS or _is_reworded(words, _words(each))]
    return max(near, key=likeness.__getitem__, default=None)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_reworded(one: list[str], other: list[str]) -> bool:
    if len(one) == len(other):
        return len(one) > 1 and all(re.match(".*".join(short), full) for short, full in zip(one, other, strict=True))
    fewer, more = sorted((one, other), key=len)
    return len(more) - len(fewer) == 1 and fewer[:1] == more[:1] and set(fewer) <= set(more)
