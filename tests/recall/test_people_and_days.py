import pytest

from remembrancer.recall.search import recall
from remembrancer.records.filters import Filter
from tests.support.filling import remember

OTHERS = ["The user lives in Ghent.", "The boiler was serviced.", "The user can't stand coriander.", "Tea is at four."]


def found(ctx, question):
    return [hit.item.content for hit in recall(ctx, question, Filter(), 20).hits]


def save(ctx, texts):
    for text in (*texts, *OTHERS):
        remember(ctx, text)


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        (
            "What do you know about my sister?",
            ["My sister is called Priya.", "Priya is a vegetarian.", "Priya Nair sings."],
        ),
        ("我妹妹的情况", ["用户的妹妹叫王丽。", "王丽吃素。", "王丽升职了。"]),
    ],
)
def test_a_role_finds_what_was_saved_under_the_name(sqlite_home, question, texts):
    ctx = sqlite_home.context()
    save(ctx, texts)
    assert set(found(ctx, question)[:3]) == set(texts)


def test_a_role_does_not_lead_to_a_namesake(ctx):
    save(ctx, ["My brother Tom Berg rows.", "Tom Berg keeps bees.", "My boss Tom Ruiz knits.", "Tom Ruiz keeps goats."])
    hits = found(ctx, "What animals does my brother keep?")
    assert hits[0] == "Tom Berg keeps bees."


def test_a_day_finds_the_plans_and_birthdays_that_fall_on_it(home, ctx):
    home.clock.set("2025-11-03T09:00Z")
    birthday, vet, move = "Ana's birthday is 2 June.", "The vet will see Miso on 2 June.", "I will help Noor on 6 June."
    save(ctx, [birthday, vet, move])
    home.clock.set("2026-06-01T09:00Z")

    assert set(found(ctx, "Do I have anything tomorrow?")[:2]) == {birthday, vet}
    assert found(ctx, "Am I busy on Saturday?")[0] == move


def test_a_list_of_ten_comes_whole(sqlite_home):
    ctx = sqlite_home.context()
    titles = ["Dune", "Emma", "Beloved", "Circe", "Stoner", "Sapiens", "Piranesi", "Ulysses", "Rebecca", "Dracula"]
    books = [f"The user {'finished reading' if at % 2 else 'read'} {title}." for at, title in enumerate(titles)]
    save(ctx, books)
    assert set(found(ctx, "Which books have I read?")) >= set(books)
