import pytest

from remembrancer.text import cues
from remembrancer.text.indexing.passages import speakers, split_passages


@pytest.mark.parametrize("text", ["Thanks a lot!", "ok, go on", "hahaha", "好的，谢谢你", "👍", "", "Merci"])
def test_pleasantries_are_small_talk(text):
    assert cues.is_small_talk(text)


@pytest.mark.parametrize(
    "text", ["thanks, and my dentist?", "茶", "Go 1.23", "E4172", "银行", "Hugo", "Hui", "Go", "IT"]
)
def test_a_topic_is_not_small_talk(text):
    assert not cues.is_small_talk(text)


@pytest.mark.parametrize("text", ["Where is it?", "write a poem", "can you fix this", "我的猫叫什么", "帮我订票"])
def test_questions_and_orders_are_not_statements(text):
    assert not cues.is_statement(text)


def test_each_passage_of_a_transcript_has_its_main_speaker():
    long = "I spent the whole of last week rebuilding the garden wall with my neighbour and his son."
    transcript = f"Ana: Hi!\nBo: {long}\nAna: {long}\nBo: {long}"
    assert speakers(transcript, split_passages(transcript)) == ["Bo", "Ana", "Bo"]
    assert set(speakers(long * 30, split_passages(long * 30))) == {None}
