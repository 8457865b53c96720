"""What all stored records share."""

import hashlib
import uuid
from dataclasses import dataclass
from typing import ClassVar

STEM_DIGITS = 6


@dataclass(frozen=True, kw_only=True)
class Record:
    table: ClassVar[str]
    # Properties that are stored as columns too, for filtering and sorting.
    computed: ClassVar[tuple[str, ...]] = ()
    # Fields that move by themselves, so a change in them is no edit and does not stop an undo.
    bookkeeping: ClassVar[tuple[str, ...]] = ()
    # Fields that store format 1 lacked. Its journal's checksums still hold while these have their defaults.
    added_later: ClassVar[tuple[str, ...]] = ()
    # The order of the fields in those checksums, if it is no longer the order in which they are declared.
    checksum_order: ClassVar[tuple[str, ...]] = ()

    id: str

    @property
    def depends_on(self) -> str | None:
        """The item whose fate this record shares when a run is undone."""
        return None


def new_id(prefix: str, stem: str = "") -> str:
    """Ids with one stem lie together in an index, so storing many of them changes only a few of its pages."""
    return f"{prefix}_{stem}{uuid.uuid4().hex[len(stem) :]}"


def new_stem() -> str:
    """Random, since an id outlives an erase and must not tell when it was made."""
    return uuid.uuid4().hex[:STEM_DIGITS]


def digest(*parts: object) -> str:
    """32 hex digits that stand for these values."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=16).hexdigest()
