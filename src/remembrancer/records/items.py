"""What a person's memory holds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, get_args

from remembrancer.records.base import Record, digest

Status = Literal["active", "superseded", "archived", "trashed"]
Type = Literal[
    "fact", "event", "preference", "relationship", "boundary", "habit", "decision", "note", "goal", "insight", "other"
]
MemoryType = Literal["episodic", "semantic", "procedural", "prospective"]
Role = Literal["user", "assistant", "system", "tool"]
Kind = Literal["memory", "moment", "message"]
# Whether someone named the memory that was replaced, or the product chose it.
Replacement = Literal["named", "guessed"]

STATUSES: tuple[Status, ...] = get_args(Status)
TYPES: tuple[Type, ...] = get_args(Type)
MEMORY_TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
_JUDGED = ("judged", "type_is_guessed", "topic", "private", "sensitive", "need")


def label_key(field_name: str, value: str) -> str:
    """How one tag or entity appears inside `Memory.labels`."""
    return f"\n{field_name}:{value.casefold()}\n"


@dataclass(frozen=True, kw_only=True)
class Item(Record):
    """Something in a namespace that can be forgotten."""

    namespace: str
    created_at: datetime
    status: Status = "active"
    status_at: datetime | None = None
    # Where an import found it, so that importing again adds nothing.
    origin: str | None = None

    @property
    def is_forgotten(self) -> bool:
        """Put away on request. A kind that can be put away for other reasons too has a field that says so."""
        return bool(getattr(self, "forgotten", self.status != "active"))

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def version(self) -> str:
        """Stands for its text, so that an edit can say what it was based on."""
        return digest(self.text)


@dataclass(frozen=True, kw_only=True)
class Searchable(Item):
    kind: ClassVar[Kind]
    computed: ClassVar[tuple[str, ...]] = ("about_at",)

    content: str
    # Out of sight because something that it repeats was forgotten.
    hidden: bool = False
    # Whether the nightly pass has read it.
    digested: bool = False

    @property
    def text(self) -> str:
        return self.content

    @property
    def about_at(self) -> datetime:
        return self.created_at

    @property
    def is_current(self) -> bool:
        """Whether recall and lists give it by default."""
        return self.status == "active" and not self.hidden

    @property
    def in_sight(self) -> bool:
        """Whether its text may be shown, as current or as history."""
        return self.is_current

    @property
    def keywords(self) -> str:
        """Words that find the item although its text lacks them."""
        return ""


@dataclass(frozen=True, kw_only=True)
class Memory(Searchable):
    table = "memories"
    kind = "memory"
    computed = ("about_at", "labels")
    bookkeeping = ("hidden", "digested", "used_at", "last_recalled_at", "recall_count", "occurred_on", *_JUDGED)
    added_later = ("replaced_how",)

    updated_at: datetime
    # Idle time runs from here: the latest save, import, restore or recall.
    used_at: datetime
    words_digest: str
    type: Type = "fact"
    memory_type: MemoryType = "episodic"
    domain: str | None = None
    occurred_at: datetime | None = None
    # The ISO date, when no time of day was given. `occurred_at` is then its start in the user's time zone.
    occurred_on: str | None = None
    # When it was last said again with no event time.
    restated_at: datetime | None = None
    importance: float = 0.6
    confidence: float = 0.8
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    project: str = ""
    scope: str = ""
    language: str = ""
    source: str | None = None
    source_message_ids: tuple[str, ...] = ()
    fact_key: str | None = None
    authored_by: str | None = None
    response_tendency: str | None = None
    # Learned by the nightly pass, not deliberately saved.
    derived: bool = False
    sweepable: bool = False
    # Archived or trashed on request, not by fading.
    forgotten: bool = False
    pin_priority: int | None = None
    pin_label: str = ""
    supersedes_id: str | None = None
    superseded_by_id: str | None = None
    # None when that is not known, as for what another product or store format 1 replaced.
    replaced_how: Replacement | None = None
    # The time that its successor is about.
    valid_until: datetime | None = None
    reason: str | None = None
    last_recalled_at: datetime | None = None
    recall_count: int = 0
    # Whether the judges have read its present text. Until then it counts as private, and as not needed.
    judged: bool = False
    # Whether `memory_type` is the judges' to set, since nobody gave it.
    type_is_guessed: bool = False
    # As in `models.judging.judges.Judgement`.
    topic: str | None = None
    private: float = 1.0
    sensitive: float = 1.0
    need: float = 0.0

    @property
    def about_at(self) -> datetime:
        return self.occurred_at or self.created_at

    @property
    def in_sight(self) -> bool:
        return not (self.forgotten or self.hidden or self.status == "trashed")

    @property
    def pinned(self) -> bool:
        return self.pin_priority is not None

    @property
    def labels(self) -> str:
        tags = [label_key("tag", tag) for tag in self.tags]
        return "".join(tags + [label_key("entity", entity) for entity in self.entities])

    @property
    def keywords(self) -> str:
        return "\n".join(self.tags + self.entities)

    @property
    def depends_on(self) -> str | None:
        return self.superseded_by_id


@dataclass(frozen=True, kw_only=True)
class Moment(Searchable):
    table = "moments"
    kind = "moment"
    bookkeeping = ("hidden", "digested")
    added_later = ("forgotten",)

    context_message_ids: tuple[str, ...] = ()
    # Archived on request, and not merely no longer kept.
    forgotten: bool = False


@dataclass(frozen=True, kw_only=True)
class Message(Searchable):
    table = "messages"
    kind = "message"
    bookkeeping = ("hidden", "digested", "judged", "notable")
    added_later = ("forgotten",)

    conversation_id: str
    position: int
    role: Role
    name: str | None = None
    project: str = ""
    logged_at: datetime
    # Stands for speaker and words, to recognise a resent line. Empty once a sentence has been erased from it.
    line_digest: str
    # Whether `created_at` came from the sender.
    dated: bool = False
    # Archived on request, and not because the reply was asked for again.
    forgotten: bool = False
    judged: bool = False
    # The person's sentences that the judges found to be more than talk: see `memory.judging.sentences.Notable`.
    notable: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Word(Item):
    table = "words"

    term: str
    definition: str
    aliases: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    updated_at: datetime

    @property
    def text(self) -> str:
        return f"{self.term}: {self.definition}"

    @property
    def version(self) -> str:
        return digest(self.text, *self.aliases, "", *self.examples)

    @property
    def names(self) -> list[str]:
        """Those to look for in a text. One character would match nearly any Chinese sentence."""
        return [name for name in (self.term, *self.aliases) if len(name) > 1]


@dataclass(frozen=True, kw_only=True)
class Page(Item):
    table = "pages"
    added_later = ("status", "status_at", "origin")
    checksum_order = ("id", "namespace", "name", "content", "created_at", "updated_at", *added_later)

    name: str
    content: str
    updated_at: datetime

    @property
    def text(self) -> str:
        return f"{self.name}: {self.content}"

    @property
    def version(self) -> str:
        return digest(self.content)


@dataclass(frozen=True, kw_only=True)
class MemoryPart(Record):
    """A record that is deleted with its memory."""

    memory_id: str

    @property
    def depends_on(self) -> str | None:
        return self.memory_id


@dataclass(frozen=True, kw_only=True)
class Revision(MemoryPart):
    """A memory as it stood before an edit."""

    table = "revisions"

    replaced_at: datetime
    namespace: str
    content: str
    type: Type
    importance: float
    occurred_at: datetime | None
    tags: tuple[str, ...]
    entities: tuple[str, ...]
    metadata: dict[str, Any]
    project: str


@dataclass(frozen=True, kw_only=True)
class EarlierText(Record):
    """A moment, word or page as it read before a change."""

    table = "earlier_texts"

    namespace: str
    item_id: str
    replaced_at: datetime
    content: str
    # A word's aliases and examples, or the name of a page that was renamed.
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def depends_on(self) -> str | None:
        return self.item_id


@dataclass(frozen=True, kw_only=True)
class Alias(Record):
    """An id from another product that still names one of our items."""

    table = "aliases"

    item_id: str

    @property
    def depends_on(self) -> str | None:
        return self.item_id


@dataclass(frozen=True, kw_only=True)
class Erasure(Record):
    """The id or origin of something erased, so that no import, resend or backup brings it back. Never its words."""

    table = "erasures"
    added_later = ("by_retention",)

    namespace: str
    erased_at: datetime
    # Removed for its age. The backups then keep it.
    by_retention: bool = False
