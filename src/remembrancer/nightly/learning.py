"""Storing facts: each as a new memory, or as a source of the deliberate save that already says it."""

from collections.abc import Sequence
from dataclasses import dataclass

from remembrancer.context import Context
from remembrancer.memory import saving
from remembrancer.memory.drafts import Draft
from remembrancer.memory.forgetting import hiding
from remembrancer.nightly import known
from remembrancer.nightly.facts import Fact
from remembrancer.records.base import digest
from remembrancer.records.forgetting import Citation
from remembrancer.records.items import Memory, Message
from remembrancer.storage.transaction import Transaction
from remembrancer.text import sources

SOURCE = "nightly"
# Below a deliberate save's.
_IMPORTANCE = 0.4
_CONFIDENCE = 0.6


@dataclass(frozen=True)
class Lesson:
    fact: Fact
    # Made of the fact and not yet stored, or else the memory that already says it.
    memory: Memory
    is_new: bool

    @property
    def lines(self) -> list[Message]:
        """Its sources, and the line that they answer."""
        answered = self.fact.remark and self.fact.remark.answers
        return [*self.fact.sources, *([answered] if answered and self.is_new else [])]


def sort_out(ctx: Context, facts: Sequence[Fact], unstored: Sequence[Memory] = ()) -> list[Lesson]:
    memories = [_memory(ctx, fact) for fact in facts]
    return [
        Lesson(fact, same or memory, is_new=same is None)
        for fact, memory, same in zip(facts, memories, known.find(ctx, memories, unstored), strict=True)
    ]


def store(ctx: Context, tx: Transaction, lessons: Sequence[Lesson], message_ids: list[str]) -> list[Memory]:
    """Store what these messages taught, unless it was forgotten or read by another pass meanwhile."""
    unread = set(tx[Message].ids(id=message_ids, digested=False))
    now = tx[Message].get_many(line.id for each in lessons for line in each.lines)
    lessons = [
        each
        for each in lessons
        if unread.issuperset(line.id for line in each.fact.sources)
        and all(
            line.id in now and now[line.id].is_current and now[line.id].content == line.content for line in each.lines
        )
    ]
    new = [each for each in lessons if each.is_new]
    tx[Memory].put(*(each.memory for each in new))
    # They go with their memory, so the journal need not know of them.
    tx.for_run(None)[Citation].put(*(_citation(each, line) for each in new for line in each.lines))
    hiding.hide_new_repeats(ctx, tx, [each.memory for each in new])
    _note_repeats(ctx, tx, [each for each in lessons if not each.is_new])
    tx[Message].mark(message_ids, digested=True)
    return [each.memory for each in new]


def _note_repeats(ctx: Context, tx: Transaction, lessons: Sequence[Lesson]) -> None:
    """That a line says the same is a guess. So it is not among the memory's own sources, which an erase cuts."""
    stored = tx[Memory].get_many(each.memory.id for each in lessons)
    saves = [each for each in lessons if each.memory.id in stored and not stored[each.memory.id].derived]
    cited = [_citation(each, line) for each in saves for line in each.lines]
    present = set(tx[Citation].ids(id=[each.id for each in cited]))
    tx[Citation].put(*(each for each in cited if each.id not in present))
    # What is said again is still in use, and should not expire.
    tx[Memory].mark([each.id for each in stored.values() if each.derived], used_at=ctx.now())


def _citation(lesson: Lesson, line: Message) -> Citation:
    remark = lesson.fact.remark
    if remark and line.id == remark.message.id:
        spans = list(remark.spans)
    else:
        spans = sources.source_spans(remark.prompt if remark else lesson.fact.content, line.content)
    memory_id = lesson.memory.id
    return Citation(id=digest(memory_id, line.id), memory_id=memory_id, message_id=line.id, spans=sources.flat(spans))


def _memory(ctx: Context, fact: Fact) -> Memory:
    first = fact.sources[0]
    draft = Draft(
        content=fact.content,
        namespace=first.namespace,
        project=first.project,
        type=fact.type,
        memory_type="prospective" if fact.is_ahead and fact.type != "decision" else None,
        occurred_at=fact.about_at,
        importance=_IMPORTANCE,
        confidence=_CONFIDENCE,
        source=SOURCE,
        source_message_ids=tuple(message.id for message in fact.sources),
        derived=True,
    )
    return saving.new_memory(ctx, draft)
