from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.text.claims import claim_of, repeats
from remembrancer.text.diary_entries import Quote, day_entry
from remembrancer.text.quoting import attribute, unquote
from remembrancer.text.remarks import remarks, topic
from remembrancer.text.worth import LASTING

MONDAY = datetime(2026, 3, 9, 10, tzinfo=UTC)
_WORDS = "I my not love went yesterday Oslo 17 it 我 喜欢 昨天 了 ， 。 . , ? ! - \n “ ” <a> </a> ``` Yeah, is 你"
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(_WORDS.split(" ")), max_size=14).map(" ".join)


def kept(message):
    return [remark.text for remark in remarks(message, LASTING)]


@pytest.mark.parametrize(
    "message",
    [
        "I'm allergic to peanuts.",
        "i live in lisbon",
        "My sister lives in Oslo.",
        "I have a cat. Her name is Miso.",
        "I'll be in Berlin next week.",
        "Remember that the spare key is under the fern.",
        "我姐姐在成都当护士。",
        "明天去上海开会。",
        "Ich wohne in Hamburg.",
        "私は猫が好きです。",
    ],
)
def test_facts_people_tastes_and_plans_are_kept(message):
    assert kept(message) == [message]


@pytest.mark.parametrize(
    ("message", "remark"),
    [
        ("Hi! How are you? Yeah, I'm allergic to peanuts.", "I'm allergic to peanuts."),
        ("I'm vegetarian, can you suggest a recipe?", "I'm vegetarian."),
        ("你好，我住在杭州，你知道哪里好玩吗？", "我住在杭州。"),
        ("I work as a nurse.\n```\nI live in Rome.\n```", "I work as a nurse."),
    ],
)
def test_only_the_telling_part_of_a_message_is_kept(message, remark):
    assert kept(message) == [remark]


@pytest.mark.parametrize(
    "message",
    [
        "Hello, how are you today?",
        "Do I live in Lisbon?",
        "If I had a dog I would call it Rex.",
        "Imagine I live in Paris. I work as a baker.",
        "I ran the script and it printed 42.",
        "I want you to refactor my parser.",
        "Translate this: I live in Rome and I have two kids.",
        "Please proofread this email.\n\nDear Sam,\nI moved to Berlin last week.",
        "> I moved to Berlin last week.",
        "My token is [secret] and I use it daily.",
        "如果我有一只狗，我会叫它旺财。",
        "帮我翻译：我住在罗马。",
    ],
)
def test_questions_suppositions_requests_and_pasted_text_are_left_out(message):
    assert kept(message) == []


@pytest.mark.parametrize(
    ("words", "resolved", "about"),
    [
        ("I ran last Friday.", "last Friday [6 March 2026].", 6),
        ("My exam is on Friday.", "Friday [13 March 2026].", 9),
        ("I'm moving next week.", "next week [16–22 March 2026].", 9),
        ("My birthday is on 3 May.", "on 3 May.”", 9),
        ("我昨天去了医院。", "昨天[2026年3月8日]去了", 8),
    ],
)
def test_days_are_resolved_against_the_messages_date(words, resolved, about):
    content, about_at = attribute(words, "Ines", MONDAY)

    assert resolved in content
    assert about_at.date() == date(2026, 3, about)
    assert unquote(content) == ("Ines", words)


@pytest.mark.parametrize(
    ("words", "resolved"),
    [
        ("My sister is getting married on February 12!", "[12 February 2027]"),
        ("我妹妹2月12日要结婚了", "[2027年2月12日]"),
        ("I start my new job on January 4.", "[4 January 2027]"),
        ("My lease ends in February.", "[February 2027]"),
        ("I bought a kayak on February 12.", "[12 February 2026]"),
        ("I booked the hall, and the party is on February 12.", None),
        ("My exam: February 12.", None),
    ],
)
def test_a_bare_date_takes_its_year_from_the_tense_or_gets_none(words, resolved):
    content, _ = attribute(words, None, MONDAY)

    assert resolved in content if resolved else words in content


def test_what_is_taken_back_at_once_is_no_remark():
    assert remarks("I love early trains. not.", LASTING) == remarks("I moved to Mars. Just kidding!", LASTING) == []


@pytest.mark.parametrize(
    ("forgotten", "said", "same"),
    [
        ("The user is allergic to peanuts", "I can't eat peanuts, I'm allergic.", True),
        ("The user is allergic to peanuts and carries an EpiPen", "I'm allergic to peanuts", True),
        ("The spare key is under the fern", "I hid the spare key beneath the fern by the door", True),
        ("The user has a cat named Miso", "My cat Miso knocked over a vase", True),
        ("The user does not eat meat", "I never eat meat.", True),
        ("The user loves jazz", "I really like jazz", True),
        ("用户对花生过敏", "我对花生过敏，不能吃。", True),
        ("Мы купили велосипеды", "Вчера мы купили велосипед", True),
        ("The user is allergic to peanuts", "I'm not allergic to peanuts, it's cashews.", False),
        ("The user does not eat meat", "I do eat meat.", False),
        ("The user lives in Lisbon", "I used to live in Lisbon", False),
        ("Tomas plays cello", "Tomas plays squash", False),
        ("locker 17 holds skates", "locker 18 holds skates", False),
        ("The user's favourite ice cream flavour is mint", "My favourite ice cream flavour is vanilla", False),
        ("用户对花生过敏", "我对海鲜过敏。", False),
        ("用户住在上海", "我不住在上海了。", False),
    ],
)
def test_saying_it_again_is_told_from_correcting_it(forgotten, said, same):
    assert repeats(claim_of(said), claim_of(forgotten)) == same


@given(TEXTS)
def test_any_text_can_be_read_quoted_and_put_in_a_diary(text):
    found = [remark.text for remark in remarks(text, -20)]
    for words in filter(None, [*found, topic(text), " ".join(text.split())]):
        attribute(words, None, MONDAY)
        assert day_entry(MONDAY.date(), [Quote("id", "said", "", words, 1)], "en").title


@given(TEXTS)
def test_a_sentence_with_any_term_repeats_itself(text):
    claim = claim_of(text)

    assert repeats(claim, claim) == bool(claim.terms)
