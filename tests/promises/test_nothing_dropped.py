"""Whatever is saved stays as a small model of the rules says, through all toolsets, sweeps, nightly passes and undo."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from remembrancer.errors import RemembrancerError
from remembrancer.memory import lifecycle, runs
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory
from tests.support.direct import Tools

# Close enough to tempt any guess at a repeat or a correction.
sentences = st.sampled_from(
    [
        *("I drink oolong", "Oolong is what I drink", "I never drink oolong"),
        *("My locker is number 17", "My locker is number 18", "我住在杭州", "我现在住在宁波"),
    ]
)
spellings = st.sampled_from([str, "{}!".format, " {} ".format])
picks = st.integers(0, 50)
has_memories = precondition(lambda self: self.expected)


@dataclass
class Expected:
    words: str
    namespace: str
    sweepable: bool
    used_on: int
    status: str = "active"
    status_on: int = 0
    forgotten: bool = False
    pinned: bool = False
    recalled: bool = False
    successor: str | None = None
    # The sweep that archived it, until anything else touches it.
    swept_by: str | None = None


class Rules(RuleBasedStateMachine):
    def __init__(self, ctx, clock, seen):
        super().__init__()
        self.ctx, self.clock, self.seen, self.tools = ctx, clock, seen, Tools(ctx)
        self.expected, self.undoable, self.today = {}, [], 0
        clock.offset = timedelta()

    def pick(self, number):
        memory_id = list(self.expected)[number % len(self.expected)]
        return memory_id, self.expected[memory_id]

    def saved(self, memory_id, words, namespace, sweepable):
        twins = [
            key
            for key, each in self.expected.items()
            if (each.words, each.namespace, each.status) == (words, namespace, "active")
        ]
        if twins:
            assert memory_id in twins
            self.expected[memory_id].sweepable &= sweepable
            self.expected[memory_id].used_on = self.today
        else:
            assert memory_id not in self.expected
            self.expected[memory_id] = Expected(words, namespace, sweepable, self.today)

    def erased(self, memory_id):
        gone = self.expected.pop(memory_id, None)
        if gone and gone.successor in self.expected:
            self.expected[gone.successor].swept_by = None
        for earlier in [key for key, each in self.expected.items() if each.successor == memory_id]:
            self.erased(earlier)

    def history_of(self, memory_id):
        for key, each in self.expected.items():
            if (each.successor, each.status) == (memory_id, "superseded"):
                yield each
                yield from self.history_of(key)

    @initialize(texts=st.lists(sentences, min_size=1, max_size=3))
    def store_something_to_sweep(self, texts):
        for words in texts:
            self.save("store", words, str, apart=False)

    @rule(
        tool=st.sampled_from(["remember", "memory_save", "store"]),
        words=sentences,
        spell=spellings,
        apart=st.booleans(),
    )
    def save(self, tool, words, spell, apart):
        elsewhere = {"agent_id": "scout"} if tool == "store" else {"namespace": "work"}
        namespace = "default" if not apart else "agent:scout" if tool == "store" else "work"
        memory_id = self.tools.call(tool, content=spell(words), **elsewhere if apart else {})["id"]
        self.saved(memory_id, words, namespace, sweepable=tool == "store")

    @has_memories
    @rule(number=picks, words=sentences)
    def replace(self, number, words):
        old_id, old = self.pick(number)
        try:
            reply = self.tools.remember(content=words, replaces=old_id)
        except RemembrancerError:
            assert old.status != "active"
            return
        self.saved(reply["id"], words, old.namespace, sweepable=False)
        assert reply["replaced"] == (old_id if old.status == "active" and reply["id"] != old_id else None)
        if reply["replaced"]:
            old.status, old.successor = "superseded", reply["id"]
            self.expected[reply["id"]].pinned |= old.pinned

    @has_memories
    @rule(number=picks, words=sentences)
    def edit(self, number, words):
        memory_id, memory = self.pick(number)
        if memory.status != "active":
            with pytest.raises(RemembrancerError):
                self.tools.memory_update(id=memory_id, content=words)
        elif words != memory.words:
            self.tools.memory_update(id=memory_id, content=words)
            memory.words, memory.used_on = words, self.today

    @has_memories
    @rule(number=picks, tool=st.sampled_from(["forget", "memory_delete", "workspace_forget"]))
    def forget(self, number, tool):
        memory_id, memory = self.pick(number)
        self.tools.call(tool, **{"memory_id" if tool == "workspace_forget" else "id": memory_id})
        if memory.status != "trashed":
            memory.status, memory.status_on = "archived" if tool == "forget" else "trashed", self.today
        memory.forgotten, memory.swept_by = True, None
        for each in self.history_of(memory_id):
            each.forgotten = True

    @has_memories
    @rule(number=picks)
    def erase(self, number):
        memory_id, _ = self.pick(number)
        self.tools.memory_delete(id=memory_id, hard=True)
        self.erased(memory_id)

    @has_memories
    @rule(number=picks)
    def restore(self, number):
        memory_id, memory = self.pick(number)
        lifecycle.restore(self.ctx, memory_id)
        if memory.status != "active":
            if memory.successor and (memory.forgotten or memory.status != "superseded"):
                memory.status = "superseded"
            else:
                current = self.expected.get(memory.successor)
                while current and current.status != "active":
                    current = self.expected.get(current.successor)
                if current:
                    current.status, current.successor = "superseded", memory_id
                    memory.pinned |= current.pinned
                memory.status, memory.successor = "active", None
            for each in self.history_of(memory_id) if memory.forgotten else ():
                each.forgotten = False
            memory.forgotten, memory.used_on, memory.swept_by = False, self.today, None

    @has_memories
    @rule(number=picks)
    def pin(self, number):
        memory_id, memory = self.pick(number)
        if memory.status == "active":
            self.tools.pin_memory(memory_id=memory_id)
            memory.pinned = True

    @rule(words=sentences)
    def recall(self, words):
        found = {hit["id"] for hit in self.tools.memory_search(query=words, namespace="default", limit=50)["hits"]}
        here = {
            key: each for key, each in self.expected.items() if (each.namespace, each.status) == ("default", "active")
        }
        assert {key for key, each in here.items() if each.words == words} <= found & self.expected.keys() <= here.keys()
        for memory_id in found & here.keys():
            here[memory_id].recalled, here[memory_id].used_on = True, self.today

    @rule(words=sentences)
    def chat(self, words):
        self.tools.log_conversation(messages=[{"role": "user", "content": words}])

    @rule(days=st.sampled_from([1, 29, 91, 366]), then=st.sampled_from(["sweep", "pass_a_night"]))
    def wait(self, days, then):
        self.today += days
        self.clock.advance(days=days)
        getattr(self, then)()

    def sweep(self):
        pruned, run_id = self.tools.decay_sweep()["pruned"], runs.latest(self.ctx)[0].id
        may_fade = [
            each for each in self.expected.values() if each.status == "active" and each.sweepable and not each.pinned
        ]
        idle = [each for each in may_fade if self.today - each.used_on > (365 if each.recalled else 90)]
        for memory in idle:
            memory.status, memory.swept_by = "archived", run_id
        assert pruned == len(idle)
        self.seen["swept"] += pruned
        self.undoable.append(run_id)

    def pass_a_night(self):
        if run_id := night.run(self.ctx).run_id:
            self.undoable.append(run_id)
        for memory_id, memory in list(self.expected.items()):
            if memory.status == "trashed" and self.today - memory.status_on >= 30:
                self.erased(memory_id)

    @precondition(lambda self: self.undoable)
    @rule(number=picks)
    def undo(self, number):
        run_id = self.undoable.pop(number % len(self.undoable))
        runs.undo(self.ctx, run_id)
        for memory in self.expected.values():
            if memory.swept_by == run_id:
                memory.status, memory.swept_by, memory.used_on = "active", None, self.today
                self.seen["brought back by undo"] += 1

    @invariant()
    def the_store_agrees(self):
        with self.ctx.read() as tx:
            stored = tx[Memory].find(derived=False)
        assert {
            each.id: (
                each.content.strip("!").lower(),
                each.namespace,
                each.status,
                each.forgotten,
                each.pinned,
                each.hidden and not each.forgotten,
            )
            for each in stored
        } == {
            key: (each.words.lower(), each.namespace, each.status, each.forgotten, each.pinned, False)
            for key, each in self.expected.items()
        }
        self.seen["steps checked"] += 1


def test_the_store_follows_the_rules(home, sized, record_property):
    ctx, users, seen = home.context(), count(), Counter()
    run_state_machine_as_test(
        lambda: Rules(ctx.acting_as(Caller(f"user{next(users)}")), home.clock, seen),
        settings=settings(max_examples=sized(25, 200), stateful_step_count=40),
    )
    assert (+seen).keys() == {"steps checked", "swept", "brought back by undo"}
    for figure in seen.items():
        record_property(*figure)
