"""Which items a search, list or count covers."""

from dataclasses import dataclass
from datetime import datetime

from remembrancer import limits
from remembrancer.records.items import MemoryType, Status, Type

AGENT_PREFIX = "agent:"


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Fields combine with AND, and the values of one field with OR. An item without the field does not match."""

    # None means every namespace that the caller may read.
    namespaces: tuple[str, ...] | None = None
    # Whether "every namespace" takes in the agents' private ones.
    with_agents: bool = False
    statuses: tuple[Status, ...] = ("active",)
    types: tuple[Type, ...] = ()
    memory_type: MemoryType | None = None
    # "" stands for "no project".
    projects: tuple[str, ...] = ()
    scope: str | None = None
    language: str | None = None
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    pinned: bool | None = None
    derived: bool | None = None
    about_from: datetime | None = None
    about_to: datetime | None = None
    # Only what held at this time, superseded since or not.
    as_of: datetime | None = None

    def __post_init__(self) -> None:
        for name, labels in (("tags", self.tags), ("entities", self.entities)):
            limits.check_size(name, labels, limits.LABELS_PER_ITEM, "entries")
            limits.check_size(f"An entry of {name}", max(labels, key=len, default=""), limits.LABEL_CHARACTERS)
        # Labels are looked for with the spacing that they are stored with.
        for name in ("projects", "tags", "entities"):
            object.__setattr__(self, name, tuple(" ".join(each.split()) for each in getattr(self, name)))
        for name in ("scope", "language"):
            if label := getattr(self, name):
                object.__setattr__(self, name, " ".join(label.split()))

    def covers(self, namespace: str) -> bool:
        if self.namespaces is None:
            return self.with_agents or not namespace.startswith(AGENT_PREFIX)
        return namespace in self.namespaces


@dataclass(frozen=True)
class Allowance:
    """Judgements that let a memory through."""

    topics: tuple[str, ...]
    # Chances, so the default is no limit.
    private_below: float = 2.0
    sensitive_below: float = 2.0

    def admits(self, topic: str | None, private: float, sensitive: float) -> bool:
        return topic in self.topics and private < self.private_below and sensitive < self.sensitive_below
