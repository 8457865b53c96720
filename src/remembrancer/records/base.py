"""What all stored records share."""

import hashlib
import uuid
from dataclasses import dataclass
from typing import ClassVar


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


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def digest(*parts: object) -> str:
    """32 hex digits that stand for these values."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=16).hexdigest()
