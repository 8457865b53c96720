"""Through every change of state or text: what no call named is still there, and nothing derived tells of the rest."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from remembrancer.errors import RemembrancerError
from remembrancer.memory import editing, glossary, lifecycle, moments, notebook, review, runs, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.nightly import night
from remembrancer.records.caller import Caller
from remembrancer.records.diary import DiaryEntry
from remembrancer.records.graph import Mention
from remembrancer.records.items import Memory, Message, Moment
from remembrancer.upkeep import account
from tests.support.exports import exported, upload
from tests.support.nights import everything, rows, say

picks = st.integers(0, 50)
FRAMES = ("My dentist is Dr {}.", "My daughter is called {}.", "I live in {}.")


@dataclass
class Saved:
    """One item. Each text holds a name of its own, by which it is followed through the store."""

    id: str
    kind: str
    # The latest last.
    names: list[str]
    # What it replaced by name.
    earlier: list["Saved"] = field(default_factory=list)
    # Whether a call has asked to put it away, and whether one has asked to destroy it.
    named: bool = False
    doomed: bool = False
    run_id: str | None = None

    def line(self):
        found, waiting = {}, [self]
        while waiting:
            if (each := waiting.pop()).id not in found:
                found[each.id] = each
                waiting += each.earlier
        return found.values()


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, ctx, clock, seen):
        super().__init__()
        self.ctx, self.clock, self.seen = ctx, clock, seen
        self.saved, self.numbers, self.erased, self.archive = [], count(), set(), None
        clock.offset = timedelta()

    def name(self):
        number = next(self.numbers)
        return f"Zor{'bcdfghjklm'[number // 10 % 10]}a{'bcdfghjklm'[number % 10]}ok{'aiu'[number // 100]}x"

    def pick(self, number, *kinds):
        found = [each for each in self.saved if each.kind in kinds or not kinds]
        return found[-1 - number % len(found)] if found else None

    def attempt(self, what, act, *arguments, **options):
        """A call may be refused, as for an item that is gone. It must then have changed nothing."""
        try:
            done = act(self.ctx, *arguments, **options)
        except RemembrancerError:
            return None
        self.seen[what] += 1
        return done

    def add(self, item, kind, name):
        self.saved.append(Saved(item.id, kind, [name]))
        return self.saved[-1]

    @initialize()
    def begin(self):
        self.chat()
        self.save(FRAMES[0], "overwrite", 0)
        self.save(FRAMES[0], "overwrite", 0)

    @rule(
        frame=st.sampled_from(FRAMES),
        how=st.sampled_from(["new", "replaces", "overwrite", "key", "old key"]),
        number=picks,
    )
    def save(self, frame, how, number):
        name, old = self.name(), self.pick(number, "memory")
        details = {
            "replaces": {"replaces": old and old.id},
            "overwrite": {"overwrite": True, "sweepable": True},
            "key": {"fact_key": "k"},
            "old key": {"fact_key": "k", "occurred_at": self.ctx.now() - timedelta(days=4000 + number)},
        }.get(how, {})
        if done := self.attempt("saved", saving.save, Draft(content=frame.format(name), **details)):
            new = self.add(done.memory, "memory", name)
            if done.replaced and how == "overwrite":
                self.seen["overwritten"] += 1
            elif done.replaced:
                new.earlier = [each for each in self.saved if each.id == done.replaced.id]
            for each in self.saved:
                each.earlier += [new] * (each.id == done.memory.superseded_by_id)

    @rule()
    def chat(self):
        """Each sentence of the line becomes a memory, and its words must outlast whatever befalls the others."""
        names = [self.name() for _ in FRAMES]
        say(self.ctx, " ".join(map(str.format, FRAMES, names)), at=None)
        night.run(self.ctx)
        for memory in sorted(rows(self.ctx, Memory, derived=True), key=lambda each: each.content):
            # A sentence that seems to lean on the one before shares its memory.
            if held := [name for name in names if name in memory.content]:
                self.saved.append(Saved(memory.id, "learned", held))

    @rule(kind=st.sampled_from(["moment", "word", "page"]))
    def write(self, kind):
        name = self.name()
        if kind == "moment":
            item = moments.keep(self.ctx, f"We danced until dawn at {name}.")
        else:
            item = (
                glossary.learn(self.ctx, "blip", name) if kind == "word" else notebook.write(self.ctx, "List", name)[0]
            )
        if old := next((each for each in self.saved if each.id == item.id), None):
            old.names.append(name)
            old.named = old.doomed = False
        else:
            self.add(item, kind, name)

    @rule(number=picks, moves=st.booleans())
    def edit(self, number, moves):
        item, name = self.pick(number, "memory", "moment"), self.name()
        if item.kind == "moment":
            done = self.attempt("edited", moments.edit, item.id, f"We sang all night at {name}.")
        else:
            details = Details(content=f"My boat is called {name}.", namespace="work" if moves else None)
            done = self.attempt("edited", editing.edit, item.id, details)
        item.names += [name] * bool(done)

    @rule(number=picks, how=st.sampled_from(["archived", "trashed", "erased"]))
    def put_away(self, number, how):
        item = self.pick(number)
        arguments = (lifecycle.erase, item.id) if how == "erased" else (lifecycle.forget, item.id, how)
        if self.attempt(how, *arguments):
            for each in item.line():
                each.named, each.doomed = True, each.doomed or how != "archived"
                self.erased.update(each.names if how == "erased" and each.kind != "learned" else ())

    @rule()
    def delete_the_page(self):
        if page := self.attempt("deleted", notebook.delete, "List"):
            next(each for each in self.saved if each.id == page.id).doomed = True

    @rule(number=picks)
    def restore(self, number):
        item = self.pick(number)
        before = {each.id for each in rows(self.ctx, Memory, status="active")}
        if (done := self.attempt("restored", lifecycle.restore, item.id)) and done.status == "active":
            retired = before - {each.id for each in rows(self.ctx, Memory, status="active")}
            for each in self.saved:
                each.earlier = [one for one in each.earlier if one is not item]
            item.earlier += [each for each in self.saved if each.id in retired]

    @rule()
    def approve(self):
        for proposed in review.proposals(self.ctx)[:1]:
            if self.attempt("approved", review.approve, proposed.proposal.id):
                for kept in (each for each in self.saved if each.id == proposed.keep.id):
                    kept.earlier += [each for each in self.saved if each.id == proposed.retire.id]

    @rule(number=picks, deletes=st.booleans())
    def bring_an_export(self, number, deletes):
        """From another product: a new record, or an earlier one that has since been deleted there."""
        old, name = self.pick(number, "imported") if deletes else None, self.name()
        record = {
            "id": old.id if old else f"mem_{next(self.numbers):032x}",
            "content": f"My cat is called {old.names[0] if old else name}.",
            "status": "deleted" if old else "active",
            "updated_at": self.ctx.now().isoformat(),
        }
        report = upload(self.ctx, [record])
        self.seen["imported"] += 1
        if old:
            for each in old.line():
                each.named = each.doomed = True
        else:
            self.saved.append(Saved(record["id"], "imported", [name], run_id=report.run_id))

    @rule(number=picks)
    def undo_an_import(self, number):
        if (item := self.pick(number, "imported")) and (done := self.attempt("undone", runs.undo, item.run_id)):
            item.doomed |= item.id not in done.left
            for each in self.saved if item.id not in done.left else ():
                each.earlier = [] if each is item else each.earlier

    @rule()
    def take_or_load_an_archive(self):
        if self.archive:
            upload(self.ctx, self.archive, "archive.jsonl")
        self.archive = None if self.archive else exported(self.ctx)

    @rule(zone=st.sampled_from(["America/Los_Angeles", "Asia/Tokyo"]))
    def travel(self, zone):
        account.set_timezone(self.ctx, zone)

    @rule(days=st.sampled_from([0, 1, 31]))
    def wait(self, days):
        self.clock.advance(days=days)
        night.run(self.ctx)

    @invariant()
    def what_no_call_named_is_still_there(self):
        held = everything(self.ctx)
        memories = {each.id: each for each in rows(self.ctx, Memory)}
        for item in (each for each in self.saved if not each.doomed):
            assert all(name in held for name in item.names), item
            if item.kind in ("memory", "imported", "learned") and not item.named:
                # What was only learned may be hidden as a likely repeat of something forgotten.
                assert memories[item.id].in_sight or (item.kind == "learned" and memories[item.id].hidden), item
        assert not [name for name in self.erased if name.lower() in held.lower()]

    @invariant()
    def nothing_derived_tells_of_what_is_out_of_sight(self):
        memories = rows(self.ctx, Memory)
        shown = [each for each in memories + rows(self.ctx, Moment) + rows(self.ctx, Message) if each.in_sight]
        in_sight = " ".join(each.content for each in shown)
        ids = [each.id for each in shown]
        derived = repr(rows(self.ctx, DiaryEntry) + rows(self.ctx, Mention, memory_id=ids))
        assert not [name for each in self.saved for name in each.names if name in derived and name not in in_sight]
        for item in (each for each in self.saved if each.id in {memory.id for memory in memories if memory.forgotten}):
            assert item.names[-1] not in in_sight, item


def test_only_what_was_named_goes_and_what_is_derived_follows(home, sized):
    ctx, users, seen = home.context(), count(), Counter()
    run_state_machine_as_test(
        lambda: Lifecycle(ctx.acting_as(Caller(f"user{next(users)}")), home.clock, seen),
        settings=settings(max_examples=sized(8, 100), stateful_step_count=30, phases=[Phase.generate]),
    )
    assert seen.keys() >= {"saved", "overwritten", "edited", "trashed", "erased", "restored", "imported"}
