"""What is added to a prompt unasked."""

import time

import pytest

from remembrancer import Line, Remembrancer

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def chosen(memory, prompt, **options):
    return [hit.item.content for hit in memory.choose(prompt, **options)]


def test_only_what_bears_on_the_prompt_is_chosen_and_it_does_not_count_as_used(memory):
    saved = memory.remember("The user is allergic to walnuts.").memory
    memory.remember("The build server is called Hopper.")

    assert chosen(memory, "Am I allergic to any nuts?") == [saved.content]
    assert chosen(memory, "Am I allergic to any nuts?", exclude=[saved.id]) == []
    for prompt in ("thanks!", "好的，谢谢", "   ", "How far away is Neptune?"):
        assert chosen(memory, prompt) == []
    assert memory.get(saved.id).recall_count == 0


@pytest.mark.parametrize(
    ("line", "prompt"),
    [
        ("My favourite colour is teal.", "What is my favourite colour?"),
        ("I'm vegetarian and I hate mushrooms. Any dinner ideas?", "Which foods do I hate?"),
        ("我女儿叫朵朵，今年五岁。", "我女儿叫什么名字？"),
    ],
)
def test_what_the_person_said_is_chosen_before_the_night_but_not_what_they_asked(memory, line, prompt):
    [said, *_] = memory.log([Line("user", line), Line("assistant", f"Noted: {line}")], "one").messages
    memory.log([Line("user", prompt)], "two")

    assert chosen(memory, prompt) == [line]
    assert chosen(memory, prompt, exclude=[said.id]) == []
    assert chosen(memory, line) == []


def test_a_line_that_a_memory_repeats_is_left_out(local):
    local.log([Line("user", "My bike lock is a red Abus.")])
    local.remember("The user's bike lock is a red Abus.")

    assert chosen(local, "Which bike lock do I have?") == ["The user's bike lock is a red Abus."]


def test_a_question_after_a_long_paste_is_understood(local):
    local.remember("The thumbnail service listens on port 7045.")

    prompt = "at worker.run line 12\n" * 50_000 + "Which port does the thumbnail service listen on?"

    assert chosen(local, prompt) == ["The thumbnail service listens on port 7045."]


def test_a_hanging_model_leaves_keywords_to_decide_and_sees_no_secret(sqlite_home, endpoint):
    memory = Remembrancer(sqlite_home.context(embedding_url=endpoint.url))
    memory.remember("The boiler code is 4417.")
    memory.reindex()
    endpoint.answering.clear()
    began = time.monotonic()

    assert chosen(memory, "What is the boiler code?", patience=0.1) == ["The boiler code is 4417."]

    assert time.monotonic() - began < 5
    endpoint.answering.set()
    memory.choose("x " * 290 + TOKEN + " y" * 2_000)
    assert TOKEN[:12] not in "".join(endpoint.texts)
