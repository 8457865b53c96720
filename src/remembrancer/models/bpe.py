"""The default model's tokenizer.

The `tokenizers` library needs a second and hundreds of megabytes to index this model's 413,000 merge rules. They
say no more than its vocabulary does: join the neighbours whose union has the lowest id. So this loads the vocabulary
alone. Unlike the library, it reads a marker such as `<|return|>` in a text as ordinary characters.
"""

import json
import sys
from itertools import count
from pathlib import Path

import regex

# Merging is quadratic, so an unbroken run of more bytes than this is taken in pieces.
_LONGEST_WORD = 512
_NO_TOKEN = sys.maxsize

# Byte-level vocabularies spell each byte as a printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_SPELLING = dict(zip(sorted(set(range(256)).difference(_PRINTABLE)), count(256)))


def convert(source: Path, target: Path, first: int, last: int) -> None:
    """Keep what `Tokenizer` needs of a `tokenizer.json`. Every text is put between the ids `first` and `last`."""
    original = json.loads(source.read_bytes())
    ids = original["model"]["vocab"]
    pattern = original["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    kept = {"pattern": pattern, "first": first, "last": last, "tokens": sorted(ids, key=ids.get)}
    target.write_text(json.dumps(kept, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")


class Tokenizer:
    def __init__(self, file: Path) -> None:
        kept = json.loads(file.read_bytes())
        self._words = regex.compile(kept["pattern"])
        self._ids: dict[str, int] = dict(zip(kept["tokens"], count()))
        self._first: int = kept["first"]
        self._last: int = kept["last"]

    def encode(self, text: str, limit: int) -> list[int]:
        """At most `limit` token ids. Text past the limit is not read."""
        ids = [self._first]
        for match in self._words.finditer(text):
            word = match[0].encode().decode("latin-1").translate(_SPELLING)
            for start in range(0, len(word), _LONGEST_WORD):
                ids += self._merge(word[start : start + _LONGEST_WORD])
                if len(ids) >= limit:
                    return [*ids[: limit - 1], self._last]
        return [*ids[: limit - 1], self._last]

    def _merge(self, word: str) -> list[int]:
        if word in self._ids:
            return [self._ids[word]]
        parts = list(word)

        def union(left: int) -> int:
            return self._ids.get(parts[left] + parts[left + 1], _NO_TOKEN)

        unions = [union(left) for left in range(len(parts) - 1)]
        while (lowest := min(unions, default=_NO_TOKEN)) != _NO_TOKEN:
            at = unions.index(lowest)
            parts[at] += parts.pop(at + 1)
            del unions[at]
            for left in range(max(at - 1, 0), min(at + 1, len(unions))):
                unions[left] = union(left)
        return [self._ids[part] for part in parts]
