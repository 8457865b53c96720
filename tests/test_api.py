import os
import sys
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest
import typer.core
from hypothesis import given, settings
from hypothesis import strategies as st

import remembrancer
from remembrancer import cli
from remembrancer.memory.conversations import message_log
from remembrancer.records.base import new_id
from remembrancer.settings import load_settings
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
                logged += message_log.log(ctx, chat[start:sent], conversation).messages
        assert [message.content for message in logged] == [line.content for line in chat[:sent]]

    check()


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.remember("The fern is by the door", tags="house"),
        lambda memory: memory.remember("The fern is by the door", occurred_at=datetime.max.replace(tzinfo=UTC)),
        lambda memory: memory.remember("The fern is by the door", occurred_at=date(2026, 3, 9)),
        lambda memory: memory.log(
            [remembrancer.Line("user", "Hello", created_at=datetime.fromisoformat("2026-03-09"))]
        ),
        lambda memory: memory.log([remembrancer.Line("user", "Hello", created_at=datetime.min.replace(tzinfo=UTC))]),
    ],
)
def test_a_value_that_would_be_stored_wrongly_is_refused(sqlite_home, call):
    with (
        remembrancer.open(sqlite_home.path, **NO_MODEL) as memory,
        pytest.raises(remembrancer.RemembrancerError, match=r"tags|_at"),
    ):
        call(memory)


def test_a_filter_finds_a_label_however_it_was_spaced_when_saved(home):
    workspace = home.client("workspace", home.context(**NO_MODEL))
    place = {"project": "garden  shed ", "scope": " locks", "language": "go "}
    stored = workspace.store(content="The spare key is under the fern", **place)

    assert [hit["id"] for hit in workspace.recall(query="spare key", **place)] == [stored["id"]]


def test_a_blank_setting_in_the_file_is_no_setting(tmp_path):
    (tmp_path / "config.toml").write_text('database_url = ""\ntimezone = ""\nbackups_kept = 0\n')

    settings = load_settings(tmp_path)

    assert (settings.database_url, settings.backups_kept) == (None, 0)


def test_the_command_line_takes_text_as_typed_on_windows_too(sqlite_home, monkeypatch, capsys):
    text = "My editor is in $HOME"
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setenv("REMEMBRANCER_HOME", str(sqlite_home.path))
    monkeypatch.setattr(sys, "argv", ["remembrancer", "remember", text])

    with pytest.raises(SystemExit, match="0"):
        cli.main()

    with remembrancer.open(sqlite_home.path) as memory:
        assert [each.content for each in memory.memories()] == [text]
