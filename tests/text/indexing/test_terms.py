import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remembrancer.text.indexing.terms import query_terms, same_words, terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我的猫周五去做Xray检查", "猫"),
        ("我的猫周五去做Xray检查", "检查"),
        ("我的猫周五去做Xray检查", "xray"),
        ("她在学吉他", "吉他"),
        ("金曜日に猫をレントゲン検査に連れて行く", "レントゲン"),
        ("きのうすしをたべた", "すし"),
        ("แมวของฉันไปหาหมอวันศุกร์", "หมอ"),
        ("고양이가 병원에 갔다", "고양이"),
        ("Мы купили велосипеды", "велосипед"),
        ("Treffen in der Mühlenstraße", "muhlenstrasse"),
        ("Moved to Łódź", "lodz"),
        ("She was painting fences", "paints a fence"),
        ("call get_user_by_id", "user id"),
        ("the HTTPServer class", "http server"),
        ("the AuthService class", "authservice"),
        ("had an X-ray", "xray"),
        ("port ９３１２", "9312"),
        ("take 75mg", "75 mg"),
        ("Imogen’s cat", "imogen"),
        ("Lunch with Will", "Will"),
        ("The Who", "the who"),
    ],
)
def test_every_term_of_the_query_is_in_the_text(text, query):
    wanted = set(query_terms(query))
    assert wanted
    assert wanted <= set(terms(text))


@pytest.mark.parametrize(
    ("text", "query"),
    [("knows C++", "C#"), ("कम", "काम"), ("แมวของฉัน", "หมอ"), ("这是我的书", "你的猫是什么"), ("I don't swim", "Don")],
)
def test_different_words_share_no_term(text, query):
    assert not set(query_terms(query)) & set(terms(text))


def test_terms_keep_order_and_repeats_and_queries_do_not_repeat():
    assert terms("The dog saw 2 dogs") == ["dog", "saw", "2", "dog"]
    assert query_terms("The dog saw 2 dogs") == ["dog", "saw", "2"]
    assert query_terms("我的猫是什么？") == ["猫"]


def test_threads_agree():
    texts = [f"running велосипеды {number} paintings" for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms, texts)) == [terms(text) for text in texts]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("aB_'-+#1é́猫のกั한ßİﷺ \x00\ud800"))
def test_terms_are_safe_to_index(text):
    found = terms(text)
    assert all(re.fullmatch(r"(?:[a-z0-9]|[^\x00-\x7f\s]){1,40}", term) for term in found)
    assert set(query_terms(text)) <= set(found)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ines drinks oolong", "  ines  drinks\noolong!"),
        ("port ９３１２．", "Port 9312"),
        ("我的 手机是 Pixel 8。", "我的手机是pixel 8"),
        ("红色, 蓝色", "红色，蓝色。"),
        ("cafe\u0301 isn’t open", "CAFÉ isn't open"),
    ],
)
def test_repeats(first, second):
    assert same_words(first) == same_words(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("1 5", "15"), ("C++", "C"), ("5%", "5"), ("10²", "102"), ("1, 5", "1,5"), ("-5", "5"), ("sí", "si"), ("?", "!")],
)
def test_not_repeats(first, second):
    assert same_words(first) != same_words(second)
