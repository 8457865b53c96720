"""Which project a working folder belongs to."""

from dataclasses import dataclass

from remembrancer.records.base import Record


@dataclass(frozen=True, kw_only=True)
class Checkout(Record):
    """A clone, a worktree or a plain folder that was worked in. The fields are those of `repositories.Place`."""

    table = "checkouts"

    project: str
    folder: str
    repository: str = ""
    remote: str = ""
    first_commit: str = ""
