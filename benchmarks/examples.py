"""Turns benchmark tasks into examples for `fit.py`: each question's candidates, with the signals that recall sees."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

import remembrancer
from benchmarks import tasks
from benchmarks.tasks import Entry, Question, Task
from remembrancer.recall.candidates import Candidates, gather
from remembrancer.recall.query import read_query
from remembrancer.recall.signals import Signals, measure
from remembrancer.records.filters import Filter
from remembrancer.storage.index.search import Search

LIMIT = 10
_TINY_STORES = 120
_STRAY_QUESTIONS = 15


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


def fitting_tasks(data: Path) -> list[Task]:
    """The benchmarks, and stores of other shapes made from them: tiny ones, and notes among transcripts."""
    chance = random.Random(0)
    sets = [tasks.everyday(tasks.HERE / f"{name}.json") for name in ("everyday", "everyday-extra")]
    unrelated = [question for each in sets for question in each.unrelated]
    silent = [question for question in unrelated if question.kind in tasks.SILENT]
    made = [replace(each, unrelated=chance.sample(silent, _STRAY_QUESTIONS)) for each in tasks.conversations(data)]
    transcripts = [each for each in made if each.benchmark == "sittings"]
    for each, other in zip(sets, transcripts, strict=False):
        made.append(replace(each, unrelated=list(dict.fromkeys(each.unrelated + silent))))
        made.append(replace(each, name=f"mixed-{each.name}", entries=other.entries[:8] + each.entries))
    for number in range(_TINY_STORES):
        whole = chance.choice(sets)
        entries = chance.sample(whole.entries, chance.choice([1, 1, 2, 3, 5, 10]))
        held = frozenset().union(*(entry.evidence for entry in entries))
        answered = [question for question in whole.questions if question.evidence & held]
        others = [Question(each.text, "unknown") for each in chance.sample(whole.questions, 2) if each not in answered]
        made.append(Task("everyday", f"tiny-{number}", entries, answered, others + chance.sample(silent, 2)))
    return made


def examples(task: Task, home: Path, **settings: str) -> Iterator[tuple[Example | None, Example | None]]:
    """For each question, an example with the model and one without. None stands for no candidates."""
    with remembrancer.open(home, namespace=f"{task.benchmark}-{task.name}", timezone="UTC", **settings) as memory:
        entry_of, ctx = _load(memory, task), memory.context
        memory.reindex()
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
        lines = [remembrancer.Line("user", each.text, each.speaker, date) for each in entries]
        entry_of |= {
            message.id: each for message, each in zip(memory.log(lines, str(date)).messages, entries, strict=True)
        }
    return entry_of
