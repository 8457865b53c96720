import pytest

from tests.support.home import NO_MODEL

FOUND_BY = {
    "我的猫周五去做Xray检查": ["猫", "检查", "xray"],
    "私の犬は月曜日にMRI診察を受けます": ["犬", "診察", "mri"],
    "แมวของฉันไปตรวจสุขภาพวันศุกร์": ["แมว", "สุขภาพ"],
    "Мы купили велосипеды": ["велосипед"],
    "Treffen in der Mühlenstraße": ["muhlenstrasse"],
    "मेरी बिल्ली का नाम मिष्टी है": ["बिल्ली"],
}


@pytest.fixture
def keywords_only(home):
    return home.client(ctx=home.context(**NO_MODEL))


def test_keywords_alone_find_text_in_any_script(keywords_only):
    for text in FOUND_BY:
        keywords_only.remember(content=text)

    for text, queries in FOUND_BY.items():
        for query in queries:
            assert [hit["content"] for hit in keywords_only.recall(query=query)["hits"]][:1] == [text]


@pytest.mark.parametrize("query", ["don't", 'a-b "c', "NEAR(x y) OR *", "'; DROP TABLE memories; --", "%s ? $1", "🦊"])
def test_a_query_is_never_syntax(keywords_only, query):
    keywords_only.remember(content="The gate sticks")
    assert keywords_only.recall(query=query, project=query)["hits"] == []
    assert keywords_only.recall(query=f"gate sticks {query}", min_score=0)["hits"]
