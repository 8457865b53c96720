"""A quick, seeded check of each judge. The floors lie a little below the figures in docs/model.md."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import judges as measure
from remembrancer.models.embedding.embedder import load_encoder
from remembrancer.models.judging.judges import Judges
from training import corpus


@pytest.fixture(scope="module")
def judges(configure):
    return Judges(load_encoder(configure()))


def sample(lines, count):
    return random.Random(0).sample(lines, count)


def below(figures, **floors):
    return {name: value for name, value in figures.items() if value < floors.get(name.replace(" ", "_"), 0)}


def test_pairs(judges):
    figures = measure.pairs(judges, sample(corpus.facts("test"), 80))
    assert below(figures, same_found=0.65, updates_found=0.5, distinct_spared=0.85) == {}


def test_sentences(judges):
    figures = measure.sentences(judges, sample(corpus.messages("test"), 200))
    assert below(figures, lasting_precision=0.8, lasting_recall=0.8, forget_precision=0.8, forget_recall=0.75) == {}


def test_memories(judges):
    figures = measure.memories(judges, sample(measure.labelled(corpus.facts("test")), 100))
    assert below(figures, topic=0.6, type=0.7, domain=0.7, private_found=0.9, work_spared=0.75) == {}


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("haha ok, thanks", "small_talk"),
        ("Explain how tides work", "general"),
        ("我上次说的那家餐厅叫什么？", "recall"),
    ],
)
def test_a_query_gets_its_intent_and_its_vector_in_one_pass(judges, text, intent):
    found, reading = judges.query(text)
    assert getattr(found, intent) == max(found)
    assert reading.vector @ judges.encoder.embed([text])[0] > 0.999


def test_any_text_gets_probabilities_whatever_it_is_judged_beside(judges):
    @settings(max_examples=12)
    @given(st.lists(st.text(max_size=40) | st.just("I keep bees. " * 60), min_size=1, max_size=15))
    def check(texts):
        [roles] = judges.sentences([texts])
        assert [sum(each.values()) for each in roles] == pytest.approx([1] * len(texts), abs=1e-3)
        pairs = [(texts[0], each) for each in texts[:3]]
        assert judges.pairs(pairs)[-1] == pytest.approx(judges.pairs(pairs[-1:])[0], abs=0.05)
        assert all(0 <= each.private <= 1 and 0 <= each.need <= 1 for each in judges.memories(texts[:3]))

    check()
