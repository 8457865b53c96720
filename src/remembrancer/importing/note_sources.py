"""Which memories came from a file, so that importing it again adds only what changed."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.memory.lifecycle import versions
from remembrancer.records.base import digest
from remembrancer.records.items import Memory
from remembrancer.storage.queries import memory_queries
from remembrancer.storage.transaction import Transaction

# The key in the metadata of a list's entry that tells apart the lists which one path has held.
LIST = "imported_list"

_KEY_LENGTH = 32


@dataclass(frozen=True)
class Source:
    """A file, and where its notes go. A memory's origin is one of the keys, followed by a digest of the note."""

    path: PurePath
    namespace: str
    # Stands for the whole path. Lists use it, as did all notes in store format 1.
    path_key: str
    # Stands for the file's name alone, by which a note is found after its folder has moved.
    name_key: str

    @classmethod
    def of(cls, job: Job, path: PurePath, scope: str) -> Self:
        place = (job.namespace, job.project, scope)
        return cls(path, job.namespace, digest(path, *place), digest(path.name, *place)[: _KEY_LENGTH // 2])

    @property
    def note_key(self) -> str:
        return self.name_key + self.path_key[_KEY_LENGTH // 2 :]

    @property
    def is_on_disk(self) -> bool:
        """Only there does a path stand for one file over time. Any two uploads or zips may share a name."""
        return isinstance(self.path, Path)

    def is_format_1(self, memory: Memory) -> bool:
        """Whether a note with this file's name was stored before titles and paths were."""
        return not (memory.origin or "").startswith(self.name_key) and LIST not in memory.metadata

    def as_one_note(self, tx: Transaction) -> list[Memory]:
        """The memories that were made of the whole file."""
        return [each for each in self.memories(tx, self.note_key, self.path_key) if LIST not in each.metadata]

    def memories(self, tx: Transaction, *keys: str) -> list[Memory]:
        found = (memory for key in keys for memory in memory_queries.from_source(tx, key))
        return [memory for memory in found if memory.namespace == self.namespace]


def version_of(memory: Memory) -> str:
    return (memory.origin or "")[_KEY_LENGTH:]


def path_of(memory: Memory) -> PurePath | None:
    path = memory.metadata.get("path")
    return PurePath(path) if isinstance(path, str) and version_of(memory) else None


def file_is_gone(memory: Memory) -> bool:
    """An upload or a member of a zip counts as gone, since it cannot be looked at again."""
    path = path_of(memory)
    return path is not None and not (path.is_absolute() and os.path.lexists(path))


def left_its_file(tx: Transaction, memory: Memory) -> bool:
    """Whether it was superseded by a change to its file, which may change back, and not by a person."""
    if memory.status != "superseded":
        return False
    successor = tx[Memory].get(memory.superseded_by_id or "")
    return memory.superseded_by_id is None or (successor is not None and successor.origin is not None)


@dataclass(frozen=True)
class Outdated:
    """A memory whose text is no longer in its file. It becomes history."""

    where: PurePath | str
    memory_id: str
    weight: int = RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        if (memory := tx[Memory].get(self.memory_id)) and memory.is_current:
            job.report.outdate(self.where, memory.content)
            if not job.dry_run:
                versions.supersede(tx, memory, None, since=job.ctx.now(), now=job.ctx.now())
