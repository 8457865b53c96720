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
_CHARACTERS_QUOTED = 80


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
    # Every file that was not read, by reason.
    unread: dict[str, list[str]] = field(default_factory=dict)
    # How many memories became history because their file changed, and the file and first words of the first of them.
    outdated: int = 0
    outdated_texts: list[str] = field(default_factory=list)

    def found(self, format_name: str) -> None:
        if format_name not in self.formats:
            self.formats.append(format_name)

    def store(self, kind: str, count: int = 1) -> None:
        if count:
            self.stored[kind] += count

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def leave_out(self, path: object, reason: str) -> None:
        self.skip(reason := clean_text(reason))
        self.unread.setdefault(reason, []).append(clean_text(str(path)))

    def unread_lines(self, names: int) -> list[str]:
        """A line for each reason, with the first few of its files."""
        return [
            f"{reason}: {', '.join(paths[:names])}" + f" and {len(paths) - names:,} more" * (len(paths) > names)
            for reason, paths in self.unread.items()
        ]

    def outdate(self, where: object, text: str) -> None:
        self.outdated += 1
        if len(self.outdated_texts) < _LINES_KEPT:
            opening = " ".join(text[:_CHARACTERS_QUOTED].split()) + "…" * (len(text) > _CHARACTERS_QUOTED)
            self.outdated_texts.append(clean_text(f"{where}: {opening}"))

    def sum_up(self) -> None:
        """Put first the notices that nobody should miss."""
        if self.outdated:
            verb = "would become" if self.dry_run else "became"
            self.notices.insert(0, f"Memories that {verb} history, since their files changed: {self.outdated:,}.")
        if self.skipped[ERASED]:
            self.notices.insert(0, "What was erased here stays out. To bring it back, import with --include-erased.")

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
