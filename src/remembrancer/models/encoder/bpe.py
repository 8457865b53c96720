"""The default model's tokenizer.

The `tokenizers` library needs a second and hundreds of megabytes to index this model's 413,000 merge rules. They
say no more than its vocabulary does: join the neighbours whose union has the lowest id. So this loads the vocabulary
alone, in a quarter of the time and a third of the memory that `tiktoken` takes.

Unlike the library, it reads a marker such as `<|return|>` in a text as ordinary characters.
"""

import json
import sys
from bisect import bisect_left
from collections.abc import Sequence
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
    tokens = sorted(ids)
    kept = {"pattern": pattern, "first": first, "last": last, "tokens": tokens, "ids": [ids[each] for each in tokens]}
    target.write_text(json.dumps(kept, separators=(",", ":")), encoding="utf-8")


class Tokenizer:
    def __init__(self, file: Path) -> None:
        kept = json.loads(file.read_bytes())
        self._words = regex.compile(kept["pattern"])
        # A sorted list is searched as it is, where a dictionary would have to be built at every start.
        self._tokens: list[str] = kept["tokens"]
        self._ids: list[int] = kept["ids"]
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

    def encode_parts(self, parts: Sequence[str], limit: int) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids of the parts as one text, and where each lies among them. The limit is for each part."""
        ids = [self._first]
        spans: list[tuple[int, int]] = []
        for part in parts:
            own = self.encode(f" {part}" if spans else part, limit)[1:-1]
            spans.append((len(ids), len(ids) + max(len(own), 1)))
            ids += own
        return [*ids, self._last], spans

    def _merge(self, word: str) -> list[int]:
        if (whole := self._id(word)) != _NO_TOKEN:
            return [whole]
        parts = [byte for byte in word if self._id(byte) != _NO_TOKEN]  # A few bytes, such as NUL, have none.

        def union(left: int) -> int:
            return self._id(parts[left] + parts[left + 1])

        unions = [union(left) for left in range(len(parts) - 1)]
        while (lowest := min(unions, default=_NO_TOKEN)) != _NO_TOKEN:
            at = unions.index(lowest)
            parts[at] += parts.pop(at + 1)
            del unions[at]
            for left in range(max(at - 1, 0), min(at + 1, len(unions))):
                unions[left] = union(left)
        return [self._id(part) for part in parts]

    def _id(self, token: str) -> int:
        at = bisect_left(self._tokens, token, hi=len(self._tokens) - 1)
        return self._ids[at] if self._tokens[at] == token else _NO_TOKEN
