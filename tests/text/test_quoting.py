from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.text.dates import find_periods
from remembrancer.text.diary_entries import Quote, day_entry
from remembrancer.text.quoting import attribute, unquote

MONDAY = datetime(2026, 3, 9, 10, tzinfo=UTC)
FIRST_OF_JUNE = datetime(2026, 6, 1, 10, tzinfo=UTC)
_WORDS = "I my not love went yesterday Friday Oslo 17 June for 我 喜欢 昨天 了 ， 。 . , ? ! - \n “ ” → said: is 你"
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(_WORDS.split(" ")), max_size=14).map(" ".join)


@pytest.mark.parametrize(
    ("words", "resolved", "about", "named"),
    [
        ("I ran last Friday.", "last Friday [6 March 2026].", 6, 6),
        ("My exam is on Friday.", "Friday [13 March 2026].", 9, 13),
        ("I'm moving next week.", "next week [16 March–22 March 2026].", 9, 16),
        ("Mum's birthday is tomorrow.", "tomorrow [10 March 2026].", 9, 10),
        ("我昨天去了医院。", "昨天[2026年3月8日]去了", 8, 8),
        ("我下周要出差。", "下周[2026年3月16日–2026年3月22日]要", 9, 16),
    ],
)
def test_days_are_resolved_against_the_messages_date_and_read_back(words, resolved, about, named):
    content, about_at, is_ahead = attribute(words, "Ines", MONDAY)

    assert resolved in content
    assert (about_at.date(), is_ahead) == (date(2026, 3, about), named > 9)
    assert unquote(content) == ("Ines", words)
    years_later = datetime(2031, 8, 1, tzinfo=UTC)
    assert [each.start.date() for each in find_periods(content, years_later)] == [date(2026, 3, named)]


@pytest.mark.parametrize(
    ("words", "resolved"),
    [
        ("I booked my flight for 20 June", "[20 June 2026]"),
        ("We moved my surgery to 14 January", "[14 January 2027]"),
        ("They postponed the hearing to October.", "[October 2026]"),
        ("I got tickets for Friday", "[5 June 2026]"),
        ("手术改到1月14日了", "[2027年1月14日]"),
        ("我订了6月20日的机票", "[2026年6月20日]"),
        ("My sister is getting married on February 12!", "[12 February 2027]"),
        ("我妹妹2月12日要结婚了", "[2027年2月12日]"),
        ("My lease ends in February.", "[February 2027]"),
        ("I booked the hall, and the party is on February 12.", "[12 February 2027]"),
        ("Dentist, 9 June.", "[9 June 2026]"),
        ("I bought a kayak on February 12.", "[12 February 2026]"),
        ("I'm vegan since February.", "[February 2026]"),
        ("They had moved the exam to 28 May.", "[28 May 2026]"),
        ("My exam: February 12.", None),
        ("I found a flight on 20 June.", None),
        ("My birthday is on 3 May.", None),
    ],
)
def test_a_bare_date_takes_its_year_from_the_grammar_or_gets_none(words, resolved):
    content = attribute(words, None, FIRST_OF_JUNE).content

    assert resolved in content if resolved else content == f"“{words}”"


def test_what_is_judged_a_plan_lies_ahead_and_names_its_day():
    assert "[20 June 2026]" in attribute("I found a flight on 20 June.", None, FIRST_OF_JUNE, is_plan=True).content
    assert "[1 June 2026]" in attribute("Dinner with Ana tonight", None, FIRST_OF_JUNE, is_plan=True).content


@pytest.mark.parametrize(
    ("content", "speaker", "words"),
    [
        ("The user said on 10 March 2026: “I ran yesterday [9 March 2026].”", "", "I ran yesterday."),
        ("小林在2026年3月9日说：“我明天[2026年3月10日]出差。”", "小林", "我明天出差。"),
        ("Jörg, 2026-03-09: “Ich wohne in Hamburg.”", "Jörg", "Ich wohne in Hamburg."),
        ("“Any luck with the flat?” → Ines said: “Signed!”", "Ines", "Any luck with the flat? Signed!"),
        ("Motto: “less, but better”", "", "Motto: “less, but better”"),
    ],
)
def test_each_form_that_was_ever_learned_is_read(content, speaker, words):
    assert unquote(content) == (speaker, words)


@given(TEXTS)
def test_any_text_can_be_quoted_and_put_in_a_diary(text):
    if words := " ".join(text.split()):
        assert unquote(attribute(words, "Ines", MONDAY).content).words
        assert day_entry(MONDAY.date(), [Quote("id", "said", "", words, 1)], "en").title
