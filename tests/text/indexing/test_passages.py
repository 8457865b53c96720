import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.text.indexing.passages import split_passages

SENTENCE = "The ferry leaves the north pier at nine and calls at both of the islands on its way. "


def passages(text):
    return [text[start:end] for start, end in split_passages(text)]


@pytest.mark.parametrize("text", ["Hi", "猫" * 600, f"Name: {SENTENCE}\nRoute: {SENTENCE}\nNote: {SENTENCE}"])
def test_short_text_is_one_passage(text):
    assert passages(text) == [text]


def test_prose_splits_at_paragraphs_before_sentences():
    paragraph = SENTENCE * 7 + "\n\n"
    assert passages(paragraph * 3) == [paragraph] * 3


@pytest.mark.parametrize(("sentence", "longest"), [(SENTENCE, 1000), ("渡轮九点从北码头出发，途经两座小岛。", 600)])
def test_a_long_paragraph_splits_at_sentences(sentence, longest):
    assert all(part.endswith(sentence) and len(part) <= longest for part in passages(sentence * 100))


@pytest.mark.parametrize("labels", [("Ann: ", "Bo Li: "), ("**User:** ", "**Assistant:** "), ("小王：", "小李：")])
def test_a_transcript_splits_between_turns_and_keeps_its_preamble(labels):
    lines = [f"{label}{SENTENCE}\n" for label in ("", *labels, *labels)]
    assert passages("".join(lines)) == lines


def test_a_short_turn_stays_with_its_answer():
    exchange = f"Ann: When?\nBo: {SENTENCE}\n"
    assert passages(exchange * 2) == [exchange] * 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Ann: ", "Bo: ", "\n", "\r\n\r\n", SENTENCE, "猫" * 333, "x" * 999, "。", "\ud800"])))
def test_passages_cover_the_text_exactly(pieces):
    text = "".join(pieces)
    assert "".join(passages(text)) == text
    assert all(0 < len(part) <= 1000 for part in passages(text))
