import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.text.entities import entity_key, find_entities, mentions


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Yesterday I met Ines Okoro in New York. Dinner was good.", ["Ines Okoro", "New York"]),
        ("Ines drinks oolong, and Tomas's sister knows INES.", ["Tomas", "INES"]),
        ("See Dr. Lind on Monday at the Bank of England.", ["Dr. Lind", "Bank of England"]),
        ("Restart AuthService when JWTHelper fails.", ["AuthService", "JWTHelper"]),
        ("Put get_user in app.models, e.g. for the API or C++.", ["get_user", "app.models", "API", "C++"]),
        ('We read "The Sea of Stars" and call it "the brick".', ["The Sea of Stars", "the brick"]),
        ('She said "no, not today." Nobody likes that.', []),
        ("我的猫叫团子，爱看《三体》，用Redis。他叫我去吃饭。", ["团子", "三体", "Redis"]),
        ("王丽住在杭州，和张医生是邻居。谢谢，马上到。", ["王丽", "张医生"]),
        ("Emily Stone called.", ["Emily Stone"]),
    ],
)
def test_names(text, names):
    assert find_entities(text) == names


@pytest.mark.parametrize(
    ("text", "topic", "names"),
    [
        ("Priya is a vegetarian.", "people", ["Priya"]),
        ("Dinner with Priya was good.", "people", ["Priya"]),
        ("Rent is due.", "money", []),
        ("Handler owns the retry, and the Worker writes to Redis.", "project", ["Redis"]),
    ],
)
def test_the_topic_decides_what_form_leaves_open(text, topic, names):
    assert find_entities(text, topic=topic) == names


def test_known_words_count_only_where_they_occur():
    assert find_entities("the blob ate 小团子", ["Blob", "团子", "lob", ""]) == ["Blob", "团子"]


def test_spellings_share_a_key():
    assert entity_key(" Ｎｅｗ  York") == entity_key("new york") != entity_key("newyork")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Ann's bike", "ann", True),
        ("planning", "Ann", False),
        ("用Redis做缓存", "redis", True),
        ("我的小团子呢", "团子", True),
        ("knows C++", "C", False),
        ("knows C++.", "c++", True),
        ("get_user_id", "get_user", False),
        ("anything", " ", False),
    ],
)
def test_mentions(text, name, expected):
    assert mentions(text, name) is expected


@settings(derandomize=True, deadline=None)
@given(st.text("AaBb _.'\"`《》叫团子\n") | st.text())
def test_names_are_distinct_and_as_written(text):
    names = find_entities(text)
    assert all(name.strip() and name in text for name in names)
    assert len({entity_key(name) for name in names}) == len(names)
