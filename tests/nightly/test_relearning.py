from datetime import datetime

import pytest

from remembrancer.memory import editing, runs, saving
from remembrancer.memory.drafts import Details, Draft
from remembrancer.memory.forgetting import citations
from remembrancer.nightly import night, relearning, schedule
from remembrancer.records.items import Memory, Message
from remembrancer.records.runs import Run
from remembrancer.storage.queries import night_queries
from tests.support.nights import learned, rows, say

SAID_AT = "2025-06-01T10:00:00+00:00"
# What was said, as release 0.1.0 quoted it, and the day that it took it to be about.
EARLIER = [
    ("I am allergic to walnuts.", SAID_AT),
    ("I booked my flight for 20 June [20 June 2024]", "2024-06-20T00:00:00+00:00"),
    ("read a json file into a dataframe in pandas", SAID_AT),
    ("how to center a div in css", SAID_AT),
]
MENDED = ["“I am allergic to walnuts.”", "“I booked my flight for 20 June [20 June 2025]”"]


@pytest.fixture
def upgraded(ctx):
    memories = []
    for number, (words, about) in enumerate(EARLIER):
        [line] = say(ctx, words.partition(" [")[0], at=SAID_AT, conversation_id=str(number))
        content, when = f"The user said on 1 June 2025: “{words}”", datetime.fromisoformat(about)
        draft = Draft(content=content, occurred_at=when, source="nightly", source_message_ids=(line.id,), derived=True)
        memories.append(saving.new_memory(ctx, draft))
    with ctx.write() as tx:
        tx[Memory].put(*memories)
        citations.record(tx, memories)
        tx[Message].mark(tx[Message].ids(), digested=True)
        tx[Memory].mark(tx[Memory].ids(), digested=True)
        night_queries.set_relearning(tx, "")
    return memories


def test_junk_is_archived_and_dates_are_mended_once_in_a_run_that_can_be_undone(ctx, upgraded):
    edited = editing.edit(ctx, upgraded[3].id, Details(importance=0.9))
    before = learned(ctx)
    assert "1 would be archived" in night.run(ctx, dry_run=True).report()["note"]
    assert (learned(ctx), schedule.with_work_to_redo(ctx)) == (before, {"local"})

    night.run_if_free(ctx, lambda: False)

    [run] = rows(ctx, Run, kind="relearning")
    assert (learned(ctx), run.report) == (MENDED, {"archived": 1, "reworded": 2, "namespaces": ["default"]})
    assert editing.get(ctx, upgraded[1].id).about_at == datetime.fromisoformat(SAID_AT)
    assert editing.get(ctx, edited.id).content == edited.content
    assert runs.undo(ctx, run.id) == runs.Undone(restored=3)
    night.run(ctx)
    assert (learned(ctx), schedule.with_work_to_redo(ctx)) == (before, set())


def test_what_the_judge_only_doubts_is_kept(ctx, upgraded):
    [line] = rows(ctx, Message, content="I am allergic to walnuts.")
    with ctx.write() as tx:
        doubted = {"start": 0, "stop": len(line.content), "roles": {"fact": 0.2}}
        tx[Message].mark([line.id], judged=True, notable=(doubted,))

    night.run(ctx)

    assert learned(ctx) == MENDED


def test_it_carries_on_in_the_same_run_and_needs_no_messages(ctx, upgraded, monkeypatch):
    monkeypatch.setattr(relearning, "_BATCH", 1)
    with ctx.write() as tx:
        tx[Message].delete(*tx[Message].ids())

    night.run_if_free(ctx, lambda: True)
    [unfinished] = rows(ctx, Run, kind="relearning", finished_at=None)
    night.run(ctx)

    [run] = rows(ctx, Run, kind="relearning")
    assert (run.id, learned(ctx)) == (unfinished.id, MENDED)
    assert run.report == {"archived": 2, "reworded": 2, "namespaces": ["default"]}
