import pytest
from hypothesis import given
from hypothesis import strategies as st

from remembrancer.text.people import short_name, spoken_of


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("My younger sister Priya lives in Porto.", [("Priya", "sister", "")]),
        ("Priya Nair is the user's sister.", [("Priya Nair", "sister", "")]),
        ("The user's mother, Ileana, died in May.", [("Ileana", "mother", "")]),
        ("I have a cat called Miso.", [("Miso", "cat", "")]),
        ("Uncle Bartek is a vegetarian.", [("Bartek", "uncle", "")]),
        ("My sister-in-law Ana rang.", [("Ana", "sister-in-law", "")]),
        ("Yolanda is Casimir's girlfriend.", [("Yolanda", "partner", "casimir")]),
        ("Saw Dr. Okoro today.", [("Dr. Okoro", "", "")]),
        ("My name is Maya.", [("Maya", "self", "")]),
        ("我妹妹王丽住在杭州。", [("王丽", "younger sister", "")]),
        ("王丽华是用户的同事。", [("王丽华", "colleague", "")]),
        ("用户养了一只叫煤球的黑猫。", [("煤球", "cat", "")]),
        ("用户的儿子乐乐三岁了。", [("乐乐", "son", "")]),
        ("My wife is French.", []),
        ("In Porto, my sister works nights.", []),
        ("I called my sister, Tom was out.", []),
        ("Isolde lost her husband Tom.", []),
        ("My sister's husband Tom cooks.", []),
        ("我妹妹周六要来，妈妈马上就到。", []),
    ],
)
def test_what_form_alone_states(text, stated):
    assert [each[:3] for each in spoken_of(text) if each.basis == "stated"] == stated


@pytest.mark.parametrize(
    ("name", "short"), [("Priya Nair", "priya"), ("Dr. Okoro", "okoro"), ("王丽华", "丽华"), ("王丽", "王丽"), ("", "")]
)
def test_short_names(name, short):
    assert short_name(name) == short


@given(st.lists(st.sampled_from([*"我的叫是王丽猫,.'(", " ", "my ", "sister", " is ", "Ana", "Dr ", "'s ", "妹妹"])))
def test_every_name_is_in_the_text(pieces):
    text = "".join(pieces)
    assert all(each.name in text and (each.name or each.role) for each in spoken_of(text, ["王丽"]))
