"""Turns benchmark tasks into examples for `fit.py`: each question's candidates, with the signals that recall sees."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

import remembrancer
from benchmarks.tasks import Entry, Question, Task
from remembrancer.recall.candidates import Candidates, gather
from remembrancer.recall.query import read_query
from remembrancer.recall.signals import Signals, measure
from remembrancer.records.caller import Caller
from remembrancer.records.filters import Filter
from remembrancer.storage.index.search import Search

LIMIT = 10


@dataclass(frozen=True)
class Example:
    task: Task
    question: Question
    found: Candidates
    signals: Signals
    # What each candidate passage is part of.
    entries: list[Entry]

    @property
    def answers(self) -> np.ndarray:
        return np.array([bool(entry.evidence & self.question.evidence) for entry in self.entries])


def examples(task: Task, opened: remembrancer.Remembrancer) -> Iterator[tuple[Example | None, Example | None]]:
    """For each question, an example with the model and one without. None stands for no candidates."""
    ctx = opened.context.acting_as(Caller(preferred_namespace=f"{task.benchmark}-{task.name}"))
    entry_of = _load(remembrancer.Remembrancer(ctx), task)
    while ctx.embeddings.embed_batch(ctx.caller.user):
        pass
    wanted = Filter(namespaces=(ctx.caller.namespace(None),))

    def example(question: Question, with_model: bool) -> Example | None:
        query = read_query(question.text, ctx.now())
        embedded = ctx.embeddings.embed_query(ctx.caller.user, query.text) if with_model else None
        with ctx.read() as tx:
            search = Search(tx, wanted, ["message" if task.benchmark == "turns" else "memory"])
            found = gather(search, query, embedded, {}, LIMIT)
        entries = [entry_of[passage.item_id] for passage in found.passages]
        return Example(task, question, found, measure(found), entries) if entries else None

    for question in task.questions + task.unrelated:
        yield example(question, True), example(question, False)


def _load(memory: remembrancer.Remembrancer, task: Task) -> dict[str, Entry]:
    if task.benchmark != "turns":
        return {memory.remember(each.text, occurred_at=each.date).memory.id: each for each in task.entries}
    entry_of = {}
    for date, group in groupby(task.entries, lambda entry: entry.date):
        entries = list(group)
        lines = [remembrancer.Line(each.role, each.text, each.speaker, date) for each in entries]
        logged = memory.log(lines, str(date)).messages
        entry_of |= {message.id: each for message, each in zip(logged, entries, strict=True)}
    return entry_of
