"""What waits for the person's decision."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remembrancer.records.base import digest
from remembrancer.records.items import MemoryPart

# "merge" is one that the person made by hand.
ProposalKind = Literal["repeat", "outdated", "merge"]
Decision = Literal["pending", "approved", "rejected"]


@dataclass(frozen=True, kw_only=True)
class Proposal(MemoryPart):
    """That `memory_id` stays current and `other_id` becomes its history. It holds no text, and goes with either."""

    table = "proposals"

    namespace: str
    other_id: str
    kind: ProposalKind
    status: Decision = "pending"
    created_at: datetime
    decided_at: datetime | None = None


def proposal_id(first_id: str, second_id: str) -> str:
    """One for each pair, so that what was decided is never asked again."""
    return f"prop_{digest(*sorted((first_id, second_id)))}"
