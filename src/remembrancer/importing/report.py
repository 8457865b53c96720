"""What an import says about itself."""

from collections import Counter
from dataclasses import dataclass, field

from remembrancer.text.clean import clean_text
from remembrancer.text.secrets import mask_secrets

# The commonest reasons for skipping.
KNOWN = "already there"
FORGOTTEN = "forgotten or erased earlier"
ERASED = "erased here earlier"
EMPTY = "empty"

_LINES_KEPT = 200


@dataclass
class Report:
    dry_run: bool = False
    formats: list[str] = field(default_factory=list)
    run_id: str | None = None
    # By kind, such as "memories".
    stored: Counter[str] = field(default_factory=Counter)
    # By reason.
    skipped: Counter[str] = field(default_factory=Counter)
    refused: int = 0
    # Where and why, for the first of those refused.
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def found(self, format_name: str) -> None:
        if format_name not in self.formats:
            self.formats.append(format_name)

    def store(self, kind: str, count: int = 1) -> None:
        if count:
            self.stored[kind] += count

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def refuse(self, where: object, cause: object) -> None:
        self.refused += 1
        if len(self.errors) < _LINES_KEPT:
            self.errors.append(mask_secrets(clean_text(f"{where}: {cause}")))

    def include(self, other: "Report") -> None:
        self.stored += other.stored
        self.skipped += other.skipped
        self.refused += other.refused
        self.errors = (self.errors + other.errors)[:_LINES_KEPT]

    def notice(self, text: str) -> None:
        if len(self.notices) < _LINES_KEPT and clean_text(text) not in self.notices:
            self.notices.append(clean_text(text))
