"""Format 1 kept digests of erased words among the ids of what was erased. This tells them apart."""

import re
from collections.abc import Iterable

from remembrancer.records.base import digest

_DIGEST = re.compile("(?:[0-9a-f]{32}){1,2}")


class WordDigests:
    """Is shown erasures in the order of their ids, at once or in batches."""

    def __init__(self) -> None:
        # A memory that was imported without an id got one made from its origin, and that from its words.
        self._made_from_words: set[str] = set()

    def among(self, erasures: Iterable[tuple[str, str]]) -> list[str]:
        """Of these ids, each with its namespace, those against which guessed words could be tested."""
        found = []
        for key, namespace in erasures:
            if _DIGEST.fullmatch(key) and key != digest("namespace", namespace):
                self._made_from_words.add(f"mem_{digest(key)}")
                found.append(key)
            elif key in self._made_from_words:
                found.append(key)
        return found
