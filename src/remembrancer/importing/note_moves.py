"""Tells a note that changed while its folder moved from another note that merely has the same name."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePath

import regex

from remembrancer.importing.note_sources import Source, file_is_gone, path_of
from remembrancer.records.items import Memory
from remembrancer.storage.transaction import Transaction

# From one folder to another, each as the parts of its path.
_Move = tuple[tuple[str, ...], tuple[str, ...]]

_WORD = regex.compile(r"\p{Han}|[\w--\p{Han}]+", regex.V1)
# The share of words that two versions of a note have in common. More is asked where no file is seen to be gone.
_ALIKE_ON_DISK = 0.6
_ALIKE_UPLOADED = 0.8


@dataclass
class Moves:
    """A folder has moved if its files are gone, and at least half of those found again are the same or nearly."""

    # By name key, and then by each ending of their path: the notes whose file is gone.
    _orphans: dict[str, dict[tuple[str, ...], list[Memory]]] = field(default_factory=dict)
    _found: Counter[_Move] = field(default_factory=Counter)
    _alike: Counter[_Move] = field(default_factory=Counter)

    def saw_unchanged(self, memory: Memory, source: Source) -> None:
        self._count(memory, source, is_alike=True)

    def suspect(self, tx: Transaction, source: Source, text: str) -> Memory | None:
        """The note that this one is a later version of, if its folder turns out to have moved."""
        if source.name_key not in self._orphans:
            self._orphans[source.name_key] = _by_ending(source.memories(tx, source.name_key))
        closest = next(filter(None, map(self._orphans[source.name_key].get, _endings(source.path))), [])
        if len(closest) != 1:
            return None
        self._count(closest[0], source, is_alike=_is_alike(closest[0], source, text))
        return closest[0]

    def confirms(self, memory: Memory, source: Source) -> bool:
        move = _move(memory, source)
        return 2 * self._alike[move] >= self._found[move]

    def _count(self, memory: Memory, source: Source, *, is_alike: bool) -> None:
        move = _move(memory, source)
        self._found[move] += 1
        self._alike[move] += is_alike


def _by_ending(memories: list[Memory]) -> dict[tuple[str, ...], list[Memory]]:
    found = defaultdict(list)
    for memory in memories:
        if memory.is_current and (path := path_of(memory)) and file_is_gone(memory):
            for ending in _endings(path):
                found[ending].append(memory)
    return found


def _endings(path: PurePath) -> Iterator[tuple[str, ...]]:
    """Longest first."""
    return (path.parts[start:] for start in range(len(path.parts)))


def _move(memory: Memory, source: Source) -> _Move:
    old, new = (path_of(memory) or source.path).parts, source.path.parts
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _is_alike(memory: Memory, source: Source, text: str) -> bool:
    if not source.is_on_disk and path_of(memory) != source.path:
        return False
    name = set(_WORD.findall(source.path.stem))
    old, new = ([word for word in _WORD.findall(each) if word not in name] for each in (memory.content, text))
    return SequenceMatcher(None, old, new).quick_ratio() > (_ALIKE_ON_DISK if source.is_on_disk else _ALIKE_UPLOADED)
