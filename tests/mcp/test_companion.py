import re

import pytest

from remembrancer import limits

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def contents(entries):
    return [entry["content"] for entry in entries]


def say(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def test_a_chinese_memory_is_found_from_an_english_question(companion):
    saved = companion.remember(content="我的猫叫团子")
    companion.remember(content="The staging database listens on port 5433.")

    [hit] = companion.recall(query="what is my cat called")["hits"]

    assert re.fullmatch("mem_[0-9a-f]{32}", saved["id"])
    assert (hit["id"], hit["content"], hit["kind"]) == (saved["id"], "我的猫叫团子", "memory")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", hit["recorded_date"])


def test_nothing_relevant_gives_no_hits(companion):
    companion.remember(content="Tomatoes need staking by midsummer.")
    found = companion.recall(query="what is my passport number?")
    assert (found["hits"], found["excerpts"]) == ([], [])


def test_asking_twice_gives_the_same_hits(companion):
    for instrument in ("cello", "violin", "squash", "chess"):
        companion.remember(content=f"Tomas plays {instrument}.")
    first = companion.recall(query="what does Tomas play")["hits"]
    assert len(first) == 4
    assert companion.recall(query="what does Tomas play")["hits"] == first


def test_the_same_words_are_one_memory_and_other_words_are_kept(companion):
    first = companion.remember(content="Ines drinks oolong", importance=0.9, tags=["tea"])
    again = companion.remember(content="ines drinks oolong!", tags=["drinks"])
    reworded = companion.remember(content="Oolong is what Ines drinks")
    denied = companion.remember(content="Ines never drinks oolong")

    assert (again["id"], again["created"]) == (first["id"], False)
    assert [each["id"] for each in reworded["similar"]] == [first["id"]]
    assert denied["created"]
    listed = companion.list_memories()["data"]
    assert len(listed) == 3
    assert (listed[0]["importance"], listed[0]["tags"]) == (0.9, ["tea", "drinks"])


def test_the_same_words_about_another_time_or_project_are_no_repeat(companion):
    places = [{"valid_as_of": "2024-05-01"}, {"valid_as_of": "2025-05-01"}, {"project": "club"}, {"namespace": "work"}]
    assert all(companion.remember(content="Ran the city marathon", **place)["created"] for place in places)


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_of_two_dentists_comes_first_and_as_of_gives_the_earlier(companion, order):
    for text, date in [("my dentist is Dr Okoro", "2025-01-10"), ("my dentist is now Dr Lind", "2025-06-10")][::order]:
        companion.remember(content=text, valid_as_of=date)

    assert contents(companion.recall(query="who is my dentist")["hits"])[0] == "my dentist is now Dr Lind"
    assert contents(companion.recall(query="who is my dentist", as_of="2025-03")["hits"]) == ["my dentist is Dr Okoro"]


def test_a_term_that_only_the_earlier_has_keeps_it_first(companion):
    companion.remember(content="locker 17 holds skates", valid_as_of="2025-01-01")
    companion.remember(content="locker 18 holds skates", valid_as_of="2025-02-01")
    assert contents(companion.recall(query="what is in locker 17")["hits"])[0] == "locker 17 holds skates"


def test_saying_something_again_makes_it_the_latest(companion):
    for city in ("Lyon", "Porto", "Lyon"):
        companion.remember(content=f"I live in {city}")
    assert contents(companion.recall(query="where do I live")["hits"])[0] == "I live in Lyon"


def test_a_question_about_an_earlier_time_finds_replaced_versions(companion):
    old = companion.remember(content="I live in Leeds", valid_as_of="2021-01-01")
    new = companion.remember(content="I live in York", valid_as_of="2023-01-01", replaces=old["id"])

    def found(query):
        return {hit["id"]: (hit.get("status"), hit.get("outdated_by")) for hit in companion.recall(query=query)["hits"]}

    for query in ("Where did I live before?", "Where did I live in 2021?", "我以前住在哪里？"):
        assert found(query) == {old["id"]: ("superseded", new["id"]), new["id"]: (None, None)}, query
    for query in ("Where do I live?", "Where did I live in 2024?", "Where do I live before the wedding?"):
        assert old["id"] not in found(query), query
    companion.forget(id=new["id"])
    assert not found("Where did I live before?")


def test_a_replaced_memory_is_history_and_hands_on_its_fields(companion):
    old = companion.remember(
        content="I work at Halden", valid_as_of="2023-01-01", type="habit", importance=0.9, tags="job"
    )
    new = companion.remember(content="I work at Brightwater", valid_as_of="2025-01-01", replaces=old["id"])

    [current] = companion.list_memories()["data"]
    assert new["replaced"] == current["supersedes_id"] == old["id"]
    assert (current["type"], current["importance"], current["tags"]) == ("habit", 0.9, ["job"])
    assert contents(companion.recall(query="where do I work")["hits"]) == ["I work at Brightwater"]
    assert len(companion.recall(query="where do I work", include_history=True)["hits"]) == 2
    assert contents(companion.recall(query="where do I work", as_of="2024-01-01")["hits"]) == ["I work at Halden"]
    assert new["id"] in companion.error("remember", content="I work at Osprey", replaces=old["id"])
    assert companion.remember(content="I work at Brightwater", replaces=old["id"])["id"] == new["id"]


def test_a_memory_never_supersedes_itself(companion):
    saved = companion.remember(content="The gate sticks")
    again = companion.remember(content="the gate sticks.", replaces=saved["id"])
    assert (again["id"], again["replaced"]) == (saved["id"], None)
    assert len(companion.list_memories()["data"]) == 1


def test_a_fact_key_replaces_within_its_project(companion):
    old = companion.remember(content="The port is 80", fact_key="port", project="a")
    assert companion.remember(content="The port is 81", fact_key="port", project="b")["replaced"] is None
    assert companion.remember(content="The port is 82", fact_key="port", project="a")["replaced"] == old["id"]


@pytest.mark.parametrize("question", ["where did I travel last March", "我去年三月去了哪里旅行"])
def test_a_date_in_the_question_picks_the_memory(home, companion, question):
    home.clock.set("2026-02-10T12:00Z")
    for city, date in [("Oslo", "2024-03-12"), ("Lisbon", "2025-03-15"), ("Vienna", "2025-10-02")]:
        companion.remember(content=f"I travelled to {city}", valid_as_of=date)
    assert contents(companion.recall(query=question)["hits"])[0] == "I travelled to Lisbon"


def test_dates_are_in_the_users_time_zone(home):
    home.clock.set("2026-03-09T11:20Z")
    companion = home.client(ctx=home.context(timezone="Pacific/Auckland"))
    companion.remember(content="The ferry was cancelled", valid_as_of="2026-03-08")
    [hit] = companion.recall(query="ferry")["hits"]
    assert (hit["recorded_date"], hit["event_date"]) == ("2026-03-10", "2026-03-08")


def test_bad_input_names_its_cause_and_changes_nothing(companion):
    for arguments, cause in [
        ({"content": "  "}, "content is required"),
        ({"content": "x" * (limits.CONTENT_CHARACTERS + 1)}, "500,000"),
        ({"content": f"my token is {TOKEN}"}, "credential"),
        ({"content": "a", "tags": [TOKEN]}, "credential"),
        ({"content": "a", "type": "rumour"}, "rumour"),
        ({"content": "a", "importance": 7}, "importance"),
        ({"content": "a", "valid_as_of": "soon"}, "valid_as_of"),
        ({"content": "a", "replaces": "mem_missing"}, "mem_missing"),
        ({"content": "a", "namespace": "agent:scout"}, "private"),
    ]:
        message = companion.error("remember", **arguments)
        assert cause in message
        assert TOKEN not in message
    assert "10,000" in companion.error("recall", query="x" * 10_001)
    assert companion.list_memories()["data"] == []


def test_arguments_are_taken_in_the_forms_that_models_send(companion):
    companion.remember(content='{"a":1}', tags='["bike","repair"]', type="NOTE", importance="0.9", reason=None)
    companion.remember(content=2031, tags="bike", importance=0.8)
    companion.remember(content="third", tags=None, importance=0.7)
    companion.remember(content="fourth")

    listed = companion.list_memories(limit="3", status="Active")["data"]

    assert [(each["content"], each["tags"]) for each in listed] == [
        ('{"a":1}', ["bike", "repair"]),
        ("2031", ["bike"]),
        ("third", []),
    ]
    assert companion.list_memories(limit=-5)["paging"] == {"limit": 1, "has_more": True, "next_offset": 1}


def test_moments_are_never_repeats_and_are_recalled(companion):
    first = companion.keep_moment(content="You are the first one I told about the baby.", context_message_ids=["m1"])
    second = companion.keep_moment(content="You are the first one I told about the baby.")

    assert first["context_message_ids"] == ["m1"]
    assert [each["id"] for each in companion.wake_up()["precious"]] == [first["id"], second["id"]]
    assert {hit["kind"] for hit in companion.recall(query="who did I tell about the baby")["hits"]} == {"moment"}


def test_a_word_is_replaced_whole_and_found_by_its_alias(companion):
    first = companion.learn_word(term="the ark", definition="Our van", aliases=["boat"], examples="Load it, please")
    second = companion.learn_word(term="the ark", definition="Our camper van", aliases=["方舟"])

    assert first["examples"] == ["Load it, please"]
    assert (second["id"], second["aliases"], second["examples"]) == (first["id"], ["方舟"], [])
    assert companion.recall(query="方舟在哪里")["glossary_hits"] == [
        {"term": "the ark", "definition": "Our camper van"}
    ]
    assert companion.recall(query="the boat in the arkansas")["glossary_hits"] == []


@pytest.mark.parametrize("permanent", [False, True])
def test_every_kind_of_item_can_be_forgotten(companion, permanent):
    ids = [
        companion.remember(content="Quokkas smile")["id"],
        companion.keep_moment(content="I saw a quokka today")["id"],
        companion.learn_word(term="quokka", definition="A good day")["id"],
        *companion.log_conversation(messages=say("Tell me about the quokka"))["message_ids"],
    ]
    for item_id in ids:
        assert companion.forget(id=item_id, permanent=permanent)["deleted" if permanent else "archived"]

    assert "quokka" not in (companion.text("recall", query="quokka") + companion.text("wake_up")).lower()
    assert len(companion.list_memories(status="archived")["data"]) == (0 if permanent else 1)
    assert companion.raw("forget", id=ids[0]).is_error == permanent


def test_logged_messages_come_back_as_dated_excerpts(companion):
    line = {"role": "USER", "name": "Ada", "content": "We adopted a greyhound", "created_at": "2025-04-01T09:00+02:00"}
    logged = companion.log_conversation(messages=[line, {"role": "assistant", "content": "The oven is on."}])

    excerpt = companion.recall(query="what dog did Ada adopt")["excerpts"][0]

    assert excerpt.pop("score") > 0
    assert excerpt == {
        "message_id": logged["message_ids"][0],
        "conversation_id": logged["conversation_id"],
        "role": "user",
        "name": "Ada",
        "content": "We adopted a greyhound",
        "created_at": "2025-04-01T07:00:00.000Z",
    }


def test_a_resent_stretch_is_skipped_but_a_second_yes_is_kept(companion):
    def log(*texts):
        logged = companion.log_conversation(messages=say(*texts), conversation_id="chat")
        return logged["saved"], logged["skipped"]

    assert log("yes", "Booked.") == (2, 0)
    assert log("yes", "Booked.") == (0, 2)
    assert log("yes", "Booked.", "and a taxi", "For eight?") == (2, 2)
    assert log("yes") == (1, 0)
    assert log("yes", "Booked.", "and a bus", "Which one?") == (2, 2)


def test_a_retry_without_an_id_joins_its_conversation(companion):
    first = companion.log_conversation(messages=say("hello", "Hi!"))
    retried = companion.log_conversation(messages=say("hello", "Hi!"))
    other = companion.log_conversation(messages=say("hello", "Good evening!"))
    assert (retried["conversation_id"], retried["saved"]) == (first["conversation_id"], 0)
    assert other["saved"] == 2


def test_an_erased_message_is_not_logged_again(companion):
    lines = say("my salary is 61k", "Noted.", "thanks", "Welcome.")
    logged = companion.log_conversation(messages=lines, conversation_id="chat")
    companion.forget(id=logged["message_ids"][0], permanent=True)
    assert companion.log_conversation(messages=lines, conversation_id="chat")["saved"] == 0


def test_a_bad_log_is_refused_whole(companion):
    assert "role" in companion.error("log_conversation", messages=[*say("kiwi"), {"role": "cat", "content": "b"}])
    assert "1,000" in companion.error("log_conversation", messages=say(*["kiwi"] * 1001))
    assert "nothing to log" in companion.error("log_conversation", messages=[])
    assert companion.recall(query="kiwi")["excerpts"] == []


def test_the_notebook(companion):
    assert companion.notebook(action="append", name=" to  read ", content="Emma") == {
        "name": "to read",
        "size": 4,
        "created": True,
    }
    companion.notebook(action="append", name="to read", content="红楼梦")

    assert companion.notebook(action="read", name="to read")["content"] == "Emma\n红楼梦"
    assert "to read" in companion.notebook(action="read", name="To Read")["note"]
    assert companion.wake_up()["notebook"] == ["to read"]
    assert companion.recall(query="Emma")["hits"] == []
    assert "20,000" in companion.error("notebook", action="append", name="to read", content="x" * 19_999)
    assert [page["size"] for page in companion.notebook(action="list")] == [8]
    assert companion.notebook(action="delete", name="to read")["deleted"]
    assert "no page" in companion.error("notebook", action="delete", name="to read")


def test_the_notebook_holds_fifty_pages(companion):
    for number in range(50):
        companion.notebook(action="write", name=f"page {number}", content="x")
    assert "full" in companion.error("notebook", action="write", name="one more", content="x")
    assert not companion.notebook(action="write", name="page 3", content="y")["created"]


def test_an_empty_diary(companion):
    saved = companion.remember(content="The kiln is fixed")
    assert companion.read_diary() == []
    assert companion.read_diary(date="2020-03-09") is companion.read_diary(week="2020-W11") is None
    assert companion.read_diary(memory_id=saved["id"])["source"]["reason"] == "no_sources"
    for name, value in [("date", "Monday"), ("week", "2026-W60"), ("month", "2026-13"), ("memory_id", "mem_0")]:
        assert value in companion.error("read_diary", **{name: value})


def test_namespaces_are_apart(companion):
    saved = companion.remember(content="The tender price is 90k", namespace="work")
    assert companion.recall(query="tender price")["hits"] == companion.wake_up()["core"] == []
    assert "No item" in companion.error("forget", id=saved["id"], namespace="home")
    assert len(companion.recall(query="tender price", namespace="work")["hits"]) == 1
