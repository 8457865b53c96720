"""Judgements are stored with an item, follow its text, and say which fact is current."""

import io
from datetime import UTC, datetime

import pytest

from remembrancer import Line, Remembrancer
from remembrancer.importing import importer
from remembrancer.memory import review, runs
from remembrancer.records.caller import Caller
from remembrancer.records.items import Memory, Message
from remembrancer.settings import load_settings
from remembrancer.upkeep.opening import open_context
from tests.support.nights import rows

EARLIER, LATER = (datetime(year, 3, 1, tzinfo=UTC) for year in (2024, 2025))


@pytest.fixture
def memory(sqlite_home):
    return Remembrancer(sqlite_home.context())


def found(memory, query, **options):
    return [hit.item.content for hit in memory.recall(query, **options).hits]


def test_judgements_follow_the_text_and_leave_a_given_type_alone(home):
    memory = Remembrancer(home.context())
    guessed = memory.remember("I plan to renew my passport next month.").memory
    given = memory.remember("I plan to repaint the fence next spring.", memory_type="semantic").memory
    memory.log([Line("user", "Morning! I'm allergic to penicillin.")])
    assert (guessed.judged, guessed.private) == (False, 1)

    memory.recall("passport")

    assert [memory.get(each.id).memory_type for each in (guessed, given)] == ["prospective", "semantic"]
    [line] = rows(memory.context, Message)
    facts = [
        line.content[each["start"] : each["stop"]].strip()
        for each in line.notable
        if each["roles"].get("fact", 0) > 0.5
    ]
    assert facts == ["I'm allergic to penicillin."]

    memory.edit(guessed.id, content="The API is formatted with ruff before every commit.")
    memory.recall("ruff")
    assert memory.get(guessed.id).private < 0.5 < memory.get(given.id).private


def test_without_the_judges_a_save_waits_for_them(sqlite_home, tmp_path):
    bare = Remembrancer(open_context(load_settings(sqlite_home.path, cache=tmp_path), Caller(), download=False))
    with bare:
        saved = bare.remember("I take lithium every evening.").memory
        assert (found(bare, "lithium"), bare.get(saved.id).judged) == ([saved.content], False)

    memory = Remembrancer(sqlite_home.context())
    memory.reindex()
    assert memory.get(saved.id).topic == "health"


def test_being_judged_is_no_edit_that_would_stop_an_undo(memory):
    notes = io.BytesIO(b'[{"content": "I will see the dentist next Friday."}]')
    report = importer.import_upload(memory.context, notes, "notes.json")
    memory.reindex()
    assert [each.judged for each in rows(memory.context, Memory)] == [True]

    assert runs.undo(memory.context, report.run_id).left == []
    assert rows(memory.context, Memory) == []


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "the earlier saved last"])
def test_the_current_fact_comes_first_until_the_link_is_rejected(home, order):
    memory = Remembrancer(home.context())
    facts = [("I live in Ghent.", EARLIER), ("I moved to Porto.", LATER)]
    ids = {text: memory.remember(text, occurred_at=when).memory.id for text, when in facts[::order]}
    ghent, porto = (text for text, _ in facts)

    hits = memory.recall("Where do I live?").hits

    assert [(hit.item.content, hit.outdated_by) for hit in hits] == [(porto, None), (ghent, ids[porto])]
    assert [hit.item.content for hit in memory.choose("Where do I live?")] == [porto]
    assert ghent in found(memory, "Where did I live before?")
    assert [(hit.item.content, hit.outdated_by) for hit in memory.recall("Where do I live?", as_of=EARLIER).hits] == [
        (ghent, None)
    ]
    assert {memory.get(each).status for each in ids.values()} == {"active"}

    [link] = review.proposals(memory.context)
    review.reject(memory.context, link.proposal.id)
    assert not any(hit.outdated_by for hit in memory.recall("Where do I live?").hits)


@pytest.mark.parametrize(
    ("answer", "look_alike", "query"),
    [
        ("I am allergic to peanuts.", "My son is allergic to eggs.", "what am I allergic to"),
        ("Priya is a radiographer.", "Priya is a vegetarian.", "what is Priya's job"),
        ("我在杭州工作。", "我姐姐在成都工作。", "我在哪里工作？"),
    ],
)
def test_a_later_look_alike_is_no_correction(memory, answer, look_alike, query):
    memory.remember(answer, occurred_at=EARLIER)
    memory.remember(look_alike, occurred_at=LATER)

    first = memory.recall(query).hits[0]

    assert (first.item.content, first.outdated_by) == (answer, None)


def test_replacing_a_memory_outdates_what_was_learned_to_the_same_effect(memory):
    old = memory.remember("The user works at Halden Bank.", occurred_at=EARLIER).memory
    copy = memory.remember("I work at Halden Bank.", occurred_at=EARLIER, derived=True).memory
    new = memory.remember("The user teaches pottery at a college.", replaces=old.id).memory

    hits = memory.recall("where do I work").hits

    assert [(hit.item.id, hit.outdated_by) for hit in hits] == [(new.id, None), (copy.id, new.id)]
