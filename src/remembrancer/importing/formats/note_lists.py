"""Files that hold many notes. What was taken out of a list becomes history, but only if it is the same list."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath

from remembrancer.errors import InvalidInput
from remembrancer.importing import note_drafts, note_storing
from remembrancer.importing.formats.note_files import Emptied
from remembrancer.importing.job import RECORD_WEIGHT, Job
from remembrancer.importing.lists import Listed
from remembrancer.importing.note_drafts import Defaults, Drafted
from remembrancer.importing.note_sources import LIST, Outdated, Source, left_its_file, version_of
from remembrancer.importing.report import EMPTY, FORGOTTEN, KNOWN
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.records.base import new_id
from remembrancer.records.items import Memory
from remembrancer.storage.transaction import Transaction

NAME = "list of notes"


def read(
    job: Job, path: PurePath, entries: Iterable[tuple[int, Listed]], defaults: Defaults, unit: str = "entry"
) -> None:
    source, refused_before = Source.of(job, path, defaults.scope), job.report.refused
    notes: list[tuple[str, Drafted]] = []
    for number, entry in entries:
        job.check_time()
        with job.attempt(where := f"{path}, {unit} {number}"):
            if isinstance(entry, InvalidInput):
                raise entry
            if entry:
                notes.append((where, note_drafts.from_entry(job, path, entry, defaults)))
            else:
                job.report.skip(EMPTY)
    # An entry that could not be read has not left the list.
    is_whole = job.report.refused == refused_before
    versions = {note.version for _, note in notes}
    earlier = _same_list(job, source, versions)
    name = earlier[0].metadata.get(LIST) if earlier else new_id("list")
    left = {memory.id for memory in earlier if is_whole and version_of(memory) not in versions}
    for where, note in notes:
        metadata = (note.draft.metadata or {}) | {LIST: name}
        draft = replace(note.draft, origin=source.path_key + note.version, metadata=metadata)
        job.add(where, _Entry(source, draft, left))
    job.add(str(path), _Left(source, left))
    if notes and is_whole and path.suffix.lower() != ".json":
        # It may have been imported whole before, without --each-line.
        job.add(str(path), Emptied(source))


def _same_list(job: Job, source: Source, versions: set[str]) -> list[Memory]:
    """The current entries of the earlier list at this path that this one continues, if there is one.

    It does if it holds most of that list's entries, or some of them and nothing else.
    """
    lists: dict[str, list[Memory]] = defaultdict(list)
    with job.ctx.read() as tx:
        for memory in source.memories(tx, source.path_key):
            if memory.is_current:
                lists[str(memory.metadata.get(LIST))].append(memory)
    kept = {name: sum(version_of(each) in versions for each in entries) for name, entries in lists.items()}
    continued = [name for name, count in kept.items() if 2 * count > len(lists[name]) or 0 < count == len(versions)]
    if lists and not continued:
        job.report.notice(f"{source.path} is another list than before. What the earlier one brought is kept.")
    return lists[max(continued, key=kept.__getitem__)] if continued else []


@dataclass(frozen=True)
class _Entry:
    source: Source
    draft: Draft
    # The ids of the entries that have left the list, which all its entries share.
    left: set[str]

    @property
    def weight(self) -> int:
        return len(self.draft.content) + 2 * RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        draft = self.draft
        if known := [each for each in tx[Memory].find(origin=draft.origin) if not left_its_file(tx, each)]:
            job.report.skip(FORGOTTEN if known[0].forgotten else KNOWN)
        elif reason := note_storing.kept_out(job, tx, draft):
            job.report.skip(reason)
        else:
            # Only where the words are the same is it known which old entry a new one stands for.
            repeat = saving.find_repeat(tx, saving.new_memory(job.ctx, draft)) if self.left else None
            old = repeat if repeat and repeat.id in self.left else None
            note_storing.save(job, tx, self.source.path, draft, old)
            self.left.discard(old.id if old else "")


@dataclass(frozen=True)
class _Left:
    source: Source
    ids: set[str]
    weight: int = RECORD_WEIGHT

    def store(self, job: Job, tx: Transaction) -> None:
        for memory_id in sorted(self.ids):
            Outdated(self.source.path, memory_id).store(job, tx)
