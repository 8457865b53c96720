"""Files that are each one note: plain folders, Obsidian, Logseq, basic-memory and documents.

A changed file replaces its earlier version, also after its folder has moved.
"""

from dataclasses import dataclass, replace
from pathlib import PurePath

from remembrancer.importing import note_drafts, note_storing
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.note_drafts import Defaults, Drafted
from remembrancer.importing.note_moves import Moves
from remembrancer.importing.note_sources import Outdated, Source, file_is_gone, left_its_file, version_of
from remembrancer.importing.notes import Note
from remembrancer.importing.report import EMPTY, ERASED, FORGOTTEN, KNOWN
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.lifecycle import notes
from remembrancer.records.base import digest
from remembrancer.records.items import Alias, Memory
from remembrancer.storage.transaction import Transaction

NAME = "notes"


class NoteFiles:
    """The notes of one import."""

    def __init__(self, job: Job, defaults: Defaults) -> None:
        self._job = job
        self._defaults = defaults
        self.moves = Moves()
        # Notes that may be later versions of these memories. Only the rest of the folder can tell.
        self.waiting: list[tuple[_Version, Memory]] = []

    def add(self, path: PurePath, note: Note, project: str = "") -> None:
        job, source = self._job, Source.of(self._job, path, self._defaults.scope)
        if note.body or note.fields:
            job.add(str(path), _Version(self, source, note_drafts.from_file(job, path, note, self._defaults, project)))
        else:
            job.report.skip(EMPTY)
            job.add(str(path), Emptied(source))

    def finish(self) -> None:
        self._job.flush()
        for version, earlier in self.waiting:
            has_moved = self.moves.confirms(earlier, version.source) and self._job.meet(earlier.id)
            self._job.add(str(version.source.path), _Arrival(version, earlier.id if has_moved else None, is_guess=True))


@dataclass(frozen=True)
class Emptied:
    """A file that is no longer the note that it was."""

    source: Source
    weight: int = RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        source = self.source
        if source.is_on_disk:
            for memory in source.as_one_note(tx):
                Outdated(source.path, memory.id).store(job, tx)


@dataclass(frozen=True)
class _Version:
    """One note as it now stands."""

    files: NoteFiles
    source: Source
    note: Drafted

    @property
    def weight(self) -> int:
        return len(self.note.draft.content) + 2 * RECORD_WEIGHT

    @property
    def draft(self) -> Draft:
        return replace(self.note.draft, origin=self.source.note_key + self.note.version)

    @property
    def if_moved(self) -> str:
        """An alias that finds this version in any folder."""
        return digest(self.source.name_key, self.note.version, self.note.draft.project)

    @property
    def if_renamed(self) -> str:
        """An alias that finds this text under any name in its folder."""
        draft, bare = self.note.draft, self.note.bare
        place = (self.source.path.parent, draft.namespace, draft.project, draft.scope)
        return digest(*place, bare.content, bare.metadata, draft.occurred_at)

    def store(self, job: Job, tx: Transaction) -> None:
        source = self.source
        earlier = source.as_one_note(tx)
        same = self._same(job, tx, earlier)
        outdated = [each for each in earlier if each.is_current and each != same and source.is_on_disk]
        if same:
            self._meet_again(job, tx, same)
        elif reason := self._kept_out(job, tx, is_in_store=bool(outdated)):
            job.report.skip(reason)
        elif outdated:
            _Arrival(self, outdated.pop().id).store(job, tx)
        elif renamed := self._before_renaming(job, tx):
            _Arrival(self, renamed.id, is_guess=True).store(job, tx)
        elif suspect := self.files.moves.suspect(tx, source, self.draft.content):
            self.files.waiting.append((self, suspect))
        else:
            _Arrival(self).store(job, tx)
        for memory in outdated:
            Outdated(source.path, memory.id).store(job, tx)

    def _same(self, job: Job, tx: Transaction, earlier: list[Memory]) -> Memory | None:
        """The memory that was made from this version, here or elsewhere."""
        found = [each for each in earlier if version_of(each) == self.note.version]
        found += filter(None, [_aliased(tx, self.if_moved)])
        if same := next((each for each in found if not left_its_file(tx, each)), None):
            return same
        # Store format 1 kept no path, so after a move only the words are left to go by.
        twin = saving.find_repeat(tx, saving.new_memory(job.ctx, self.note.bare))
        if twin and version_of(twin) == self.note.version and self.source.is_format_1(twin):
            return twin if twin.entities in ((), self.draft.entities) and not job.has_met(twin.id) else None
        return None

    def _meet_again(self, job: Job, tx: Transaction, memory: Memory) -> None:
        job.report.skip(FORGOTTEN if memory.forgotten else KNOWN)
        if not job.meet(memory.id) or not memory.is_current:
            return
        draft = self.draft
        if self.source.is_format_1(memory) and memory.content == self.note.bare.content:
            job.report.notice("Notes from an earlier import get their titles and properties, under the same ids.")
            if not job.dry_run:
                notes.restate(tx, memory, draft, job.ctx.now())
                self.leave_aliases(tx, memory.id)
        elif file_is_gone(memory):
            self.files.moves.saw_unchanged(memory, self.source)
            if memory.origin != draft.origin and not job.dry_run:
                notes.relocate(tx, memory, draft)
                self.leave_aliases(tx, memory.id)

    def _kept_out(self, job: Job, tx: Transaction, *, is_in_store: bool) -> str | None:
        if (twin := _aliased(tx, self.if_renamed)) and twin.forgotten:
            return FORGOTTEN
        draft = self.draft
        untitled = replace(draft, content=draft.content.partition("\n\n")[2] or draft.content, origin=None)
        in_format_1 = replace(self.note.bare, origin=self.source.path_key + self.note.version)
        reason = note_storing.kept_out(job, tx, draft, untitled, in_format_1)
        # What was erased is known only by its length, which a later edit of a note that is here may have too.
        return None if reason == ERASED and is_in_store else reason

    def _before_renaming(self, job: Job, tx: Transaction) -> Memory | None:
        twin = _aliased(tx, self.if_renamed) if self.source.is_on_disk else None
        return twin if twin and twin.is_current and file_is_gone(twin) and job.meet(twin.id) else None

    def leave_aliases(self, tx: Transaction, memory_id: str) -> None:
        tx[Alias].put(*(Alias(id=each, item_id=memory_id) for each in (self.if_moved, self.if_renamed)))


@dataclass(frozen=True)
class _Arrival:
    """A version that the store does not have yet."""

    version: _Version
    replaces: str | None = None
    is_guess: bool = False

    @property
    def weight(self) -> int:
        return self.version.weight

    def store(self, job: Job, tx: Transaction) -> None:
        old = tx[Memory].get(self.replaces or "")
        old = old if old and old.is_current else None
        path, draft = self.version.source.path, self.version.draft
        if memory := note_storing.save(job, tx, path, draft, old, is_guess=self.is_guess):
            job.meet(memory.id)
            self.version.leave_aliases(tx, memory.id)


def _aliased(tx: Transaction, alias_id: str) -> Memory | None:
    alias = tx[Alias].get(alias_id)
    return tx[Memory].get(alias.item_id) if alias else None
