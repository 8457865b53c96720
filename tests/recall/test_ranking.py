"""What recall finds, and in which order."""

import math
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer import Line, Remembrancer
from remembrancer.memory import glossary, saving
from remembrancer.memory.drafts import Draft
from remembrancer.recall.search import Hit, _without_tail, recall
from remembrancer.records.filters import Filter
from tests.support.home import NO_MODEL

NOTES = [
    "The user's beagle is called Pretzel.",
    "Invoices are numbered per calendar year.",
    "Error Q7731 means that the lease expired.",
    "My aunt restores church organs in Ghent.",
    "我每周三晚上去游泳。",
]


def found(memory, query, **options):
    return [hit.item.content for hit in memory.recall(query, **options).hits]


def fill(ctx, drafts):
    with ctx.write() as tx:
        for draft in drafts:
            saving.save_checked(ctx, tx, draft)


@pytest.mark.parametrize("model", [{}, {"embedding_model": "Xenova/all-MiniLM-L6-v2"}], ids=["default", "MiniLM"])
def test_scores_and_similarity_hold_under_any_model(sqlite_home, model):
    memory = Remembrancer(sqlite_home.context(**model))
    memory.reindex()
    for note in NOTES:
        assert memory.remember(note).similar == []

    assert found(memory, "what is my dog's name?")[0] == NOTES[0]
    assert found(memory, "Q7731") == NOTES[2:3]
    assert found(memory, "How do volcanoes form?") == []
    assert [each.content for each in memory.remember("The user's beagle is named Pretzel.").similar] == NOTES[:1]


def test_meaningless_vectors_leave_the_choice_to_keywords(sqlite_home, endpoint):
    memory = Remembrancer(sqlite_home.context(embedding_url=endpoint.url))
    memory.reindex()
    for note in NOTES:
        assert memory.remember(note).similar == []

    assert found(memory, "how are invoices numbered") == NOTES[1:2]
    assert found(memory, "游泳") == NOTES[4:]
    assert found(memory, "volcanoes") == []


def test_the_signals_add_up_to_the_score(local):
    for note in NOTES:
        local.remember(note)

    hits = recall(local.context, "What does error Q7731 mean?", Filter(), min_score=0).hits

    assert len(hits) == len(NOTES)
    assert hits[0].signals["keywords"] > 0 < hits[0].signals["meaning"]
    for hit in hits:
        assert 1 / (1 + math.exp(-sum(hit.signals.values()))) == pytest.approx(hit.score)


def test_another_namespace_never_changes_a_score(memory):
    for note in NOTES:
        memory.remember(note)
    before = memory.recall("who restores organs?").hits

    for number in range(10):
        memory.remember(f"Organ {number} was restored.", namespace="other")

    assert [hit.score for hit in memory.recall("who restores organs?").hits] == [hit.score for hit in before] != []


def test_the_reply_to_a_question_is_found_by_the_question(memory):
    memory.log([Line("user", f"The {thing} needs cleaning.", "Bo") for thing in ("oven", "car", "loft")], "chores")
    # Logged apart, as a gateway does.
    memory.log([Line("user", "Bo, where did you go on holiday?", "Ana")], "chat")
    memory.remember("Something else in between.")
    memory.log([Line("user", "Two weeks on Naxos with my parents.", "Bo")], "chat")

    assert memory.recall("Where did Bo go on holiday?").excerpts[0].item.content.startswith("Two weeks on Naxos")


def test_of_lines_far_behind_the_best_each_conversation_gives_one(local):
    texts = [
        "I have started to learn the guitar.",
        "I tuned it.",
        "I bought picks.",
        "My sister sings.",
        "She is good.",
    ]
    lines = [local.log([Line("user", text)], chat).messages[0] for text, chat in zip(texts, "aaabb", strict=True)]
    hits = [Hit(line, (0, 1), score, {}) for line, score in zip(lines, (0.9, 0.5, 0.2, 0.2, 0.2), strict=True)]

    assert [hit.item.content for hit in _without_tail(hits, 0.9)] == [texts[0], texts[1], texts[3]]


def test_one_good_hit_does_not_carry_unrelated_ones_with_it(local):
    for note in NOTES:
        local.log([Line("user", note), Line("assistant", "Noted.")], "chat")
    local.log([Line("user", "我最近在学吉他，每天练半小时。")], "chat")

    excerpts = local.recall("what instrument am I learning").excerpts

    assert excerpts[0].item.content.startswith("我最近在学吉他")
    assert len(excerpts) <= 4
    assert "Noted." not in [hit.item.content for hit in excerpts]


def test_a_date_finds_what_happened_then_and_what_names_it(home, memory):
    home.clock.set("2026-06-17T12:00:00+00:00")
    start = datetime(2026, 1, 1, tzinfo=UTC)
    fill(memory.context, (Draft(content=f"What happened: chore {n}.", occurred_at=start) for n in range(60)))
    memory.remember("Repainted the hallway.", occurred_at=datetime(2026, 6, 16, 9, tzinfo=UTC))
    memory.remember("The piano tuner comes on 25 June 2026.", occurred_at=start)

    assert found(memory, "what happened yesterday?")[0] == "Repainted the hallway."
    assert found(memory, "anything planned next week?")[0] == "The piano tuner comes on 25 June 2026."


def test_a_private_word_finds_memories_that_use_its_other_names(local):
    for note in [*NOTES, "Zorblat needs new tyres before winter."]:
        local.remember(note)
    assert "Zorblat needs new tyres before winter." not in found(local, "old faithful")

    glossary.learn(local.context, "Zorblat", "The family's estate car", aliases=["old faithful"])

    assert found(local, "old faithful")[0] == "Zorblat needs new tyres before winter."


def test_the_latest_of_many_corrections_comes_first(local):
    day = datetime(2026, 1, 1, tzinfo=UTC)
    for months, rent in enumerate([840, 860, 875, 915, 990]):
        local.remember(f"My rent is £{rent} a month.", occurred_at=day + timedelta(days=40 * months))

    assert found(local, "How much is my rent?")[0] == "My rent is £990 a month."
    assert found(local, "when was the rent 860?")[0] == "My rent is £860 a month."


@pytest.mark.parametrize(
    ("earlier", "later", "query"),
    [
        ("房租每月三千二。", "房租涨到每月三千六了。", "房租每月多少？"),
        ("The dentist is on 25 June 2026 at nine.", "The dentist is on 25 June 2026 at four.", "dentist next week"),
    ],
)
def test_neither_wording_nor_a_shared_date_singles_out_what_was_corrected(sqlite_home, local, earlier, later, query):
    sqlite_home.clock.set("2026-06-17T12:00:00+00:00")
    local.remember(earlier)
    local.remember(later)

    assert found(local, query) == [later, earlier]


def test_what_was_derived_ranks_below_what_was_saved(local):
    local.remember("The user keeps bees on the roof.")
    local.remember("The user keeps bees on a roof.", derived=True)

    assert [hit.item.derived for hit in local.recall("bees").hits] == [False, True]


def test_long_texts_and_narrow_filters_crowd_nothing_out(home):
    ctx = home.context(**NO_MODEL)
    fill(ctx, [Draft(content=f"Roses by gate {number}.", project="old") for number in range(5)])
    fill(ctx, (Draft(content=f"{number} " + "Roses need sun. " * 5_000, project="new") for number in range(7)))

    assert len(recall(ctx, "roses", Filter(), limit=20).hits) == 12
    assert len(recall(ctx, "roses", Filter(projects=("old",))).hits) == 5


def test_any_query_gives_ordered_scores_and_the_same_hits_twice(local):
    for note in NOTES:
        local.remember(note)
    local.log([Line("user", note, "Ana") for note in NOTES])
    pieces = st.sampled_from([*" ".join(NOTES).split(), "yesterday", "in 1066", "上周", "?"]) | st.text(max_size=8)

    @settings(max_examples=40)
    @given(st.lists(pieces, max_size=6))
    def check(words):
        query = " ".join([*words, "!"])
        first, second = (recall(local.context, query, Filter(), min_score=0, excerpts=5) for _ in range(2))
        for hits, again in ((first.hits, second.hits), (first.excerpts, second.excerpts)):
            scores = [hit.score for hit in hits]
            assert scores == sorted(scores, reverse=True)
            assert all(0 <= score <= 1 for score in scores)
            assert [(hit.item.id, hit.score) for hit in again] == [(hit.item.id, hit.score) for hit in hits]

    check()


def test_a_bare_acknowledgement_is_no_excerpt_but_a_short_answer_is(local):
    turns = ["I'm allergic to latex gloves.", "Noted.", "Where did you go on holiday?", "Lisbon!", "Great."]
    local.log([Line("assistant" if at % 2 else "user", text) for at, text in enumerate(turns)])

    def excerpts(query):
        return {hit.item.content for hit in local.recall(query).excerpts}

    assert excerpts("what am I allergic to") & {turns[0], "Noted.", "Great."} == {turns[0]}
    assert excerpts("where was the holiday") & {"Lisbon!", "Noted.", "Great."} == {"Lisbon!"}


def test_an_answer_in_another_language_is_not_crowded_out_by_one_with_the_keywords(local):
    answers = ["用户对花粉过敏。", "The user is allergic to latex."]
    for note in NOTES + answers:
        local.remember(note)

    assert found(local, "我对什么过敏")[:2] == answers


def test_exact_things_are_found_exactly(local):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    trace = "The upload broke:\n```\nKeyError: 'tenant_slug' in resolve_bucket\n```\nA missing header caused it."
    notes = [
        *NOTES,
        *(f"PR {number} changes the retry logic." for number in range(3695, 3703)),
        f"Reverted {commit}.",
        trace,
    ]
    for note in notes:
        local.remember(note)

    assert found(local, "PR 3699")[0] == "PR 3699 changes the retry logic."
    assert found(local, "what was 9fceb02?")[0] == found(local, commit)[0] == f"Reverted {commit}."
    assert found(local, "seen this?\n```\nKeyError: 'tenant_slug'\n```")[0] == trace


def test_one_word_finds_its_translation(local):
    for note in [*NOTES, "The user's tortoise is called Nelson.", "我买了一把小提琴。"]:
        local.remember(note)

    assert found(local, "乌龟")[0] == "The user's tortoise is called Nelson."
    assert found(local, "violin")[0] == "我买了一把小提琴。"


def test_a_part_of_a_day_is_a_time(sqlite_home, local):
    sqlite_home.clock.set("2026-06-18T12:00:00+00:00")
    local.remember("The evening bus leaves from the square.", occurred_at=datetime(2026, 1, 5, tzinfo=UTC))
    local.remember("Repainted the hallway.", occurred_at=datetime(2026, 6, 16, 19, tzinfo=UTC))

    assert found(local, "what did I do Tuesday evening?")[0] == "Repainted the hallway."


def test_a_question_after_a_long_preamble_is_still_the_question(local):
    for note in NOTES:
        local.remember(note)
    preamble = "We went over the invoices, the lease and the calendar for the whole of the coming year. " * 25

    assert found(local, f"{preamble}Anyway, what is my dog's name?")[0] == NOTES[0]


def test_a_long_excerpt_is_trimmed_to_the_part_that_matters(local):
    filler = "Water the beds early, and mulch them well before the summer. "
    local.log(
        [
            Line("user", "Any garden tips?"),
            Line("assistant", f"{filler * 9}Prune the wisteria in February. {filler * 3}"),
        ]
    )

    [excerpt, *_] = local.recall("when should the wisteria be pruned").excerpts

    assert "Prune the wisteria in February." in excerpt.passage
    assert len(excerpt.passage) < 400
