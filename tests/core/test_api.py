import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import remembrancer
from remembrancer.memory import conversations
from remembrancer.records.base import new_id
from tests.support.home import NO_MODEL


@pytest.fixture
def memory(home):
    with remembrancer.open(home.path, **home.settings) as opened:
        yield opened


def test_every_public_name_resolves():
    assert [name for name in remembrancer.__all__ if getattr(remembrancer, name, None) is None] == []


def test_the_life_of_a_memory(memory):
    saved = memory.remember("The spare key is under the fern", tags=["house"]).memory
    memory.log([remembrancer.Line("user", "I moved the spare key")])

    found = memory.recall("where is the spare key")
    assert [hit.item.id for hit in found.hits] == [saved.id]
    assert len(found.excerpts) == 1

    assert memory.edit(saved.id, importance=0.9).importance == 0.9
    memory.forget(saved.id)
    assert memory.memories() == []
    memory.restore(saved.id)
    assert memory.get(saved.id).tags == ("house",)
    memory.forget(saved.id, permanent=True)
    with pytest.raises(remembrancer.RemembrancerError):
        memory.restore(saved.id)


def test_however_a_chat_is_resent_each_line_is_logged_once(home):
    ctx = home.context(**NO_MODEL)

    @settings(max_examples=25)
    @given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4)), min_size=1, max_size=6))
    def check(steps):
        # The assistant's lines differ, as real ones do; the person keeps saying yes.
        chat = [
            remembrancer.Line("assistant", f"step {n}?") if n % 2 else remembrancer.Line("user", "yes")
            for n in range(60)
        ]
        conversation, sent, logged = new_id("conv"), 0, []
        for resend, add in steps:
            start, sent = max(sent - 2 * resend, 0), sent + 2 * add
            if start < sent:
                logged += conversations.log(ctx, chat[start:sent], conversation).messages
        assert [message.content for message in logged] == [line.content for line in chat[:sent]]

    check()
