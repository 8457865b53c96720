"""The ways in which real chat endpoints differ."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from pydantic import BaseModel

from remembrancer.endpoints import Endpoint, asked_wait
from remembrancer.errors import ModelError
from remembrancer.models import chat as chat_model
from remembrancer.models.embedding.endpoint import EndpointEmbedder
from tests.support.json_endpoint import JsonEndpoint


class Pet(BaseModel):
    name: str


def completion(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


ANSWER = completion('{"name": "Biscuit"}')


@pytest.fixture
def server():
    with JsonEndpoint().running() as server:
        yield server


@pytest.fixture
def ask(configure, server):
    chat = chat_model.Chat(configure(chat_url=server.url))
    return lambda: chat.ask("Name the pet.", {}, Pet).name


@pytest.mark.parametrize("cut_off", [None, "", "<think>" + "Hm. " * 900, '{"name": "Bis'], ids=range(4))
def test_a_thinking_model_gets_more_tokens_and_keeps_them(server, ask, cut_off):
    server.answer = lambda request: ANSWER if request["max_tokens"] > 8_000 else completion(cut_off, "length")
    assert [ask(), ask()] == ["Biscuit"] * 2
    assert [each["max_tokens"] for each in server.requests] == [1_500, 6_000, 24_000, 24_000]


def test_a_model_that_allows_no_more_is_explained(server, ask):
    server.answer = lambda request: (400, {}) if request["max_tokens"] > 8_000 else completion("", "length")
    with pytest.raises(ModelError, match="ran out of tokens"):
        ask()
    assert len(server.requests) == 3


def test_a_rambling_model_gets_no_more(server, ask):
    server.answer = lambda request: completion('{"name": "' + "and so on " * 500, "length")
    with pytest.raises(ModelError, match="form asked for"):
        ask()
    assert len(server.requests) == 1


def test_content_may_be_a_list_of_parts(server, ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"name": "Rex"}'}]}
    parts = [thinking, {"type": "text", "text": '{"name": '}, {"type": "text", "text": '"Biscuit"}'}]
    server.answer = lambda request: completion(parts)
    assert ask() == "Biscuit"


def test_a_short_pause_is_kept(server, ask, monkeypatch):
    slept = []
    monkeypatch.setattr(chat_model.time, "sleep", slept.append)
    server.reply_headers = {"Retry-After": "50"}
    server.answer = lambda request: ANSWER if len(server.requests) > 1 else (429, {})
    assert ask() == "Biscuit"
    assert 20 < max(slept) <= 50


def test_during_a_long_pause_nothing_is_sent(server, ask):
    server.reply_headers = {"Retry-After": "3600"}
    server.answer = lambda request: (429, {})
    embedder = EndpointEmbedder(Endpoint("EMBEDDING", server.url, None), "small")
    for call in (ask, lambda: embedder.embed(["a"])):
        with pytest.raises(ModelError):
            call()
        with pytest.raises(ModelError, match="pause"):
            call()
    assert len(server.requests) == 2


def test_a_pause_may_be_a_date_or_nonsense():
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    assert asked_wait({"retry-after": tomorrow}) == pytest.approx(86_400, abs=200)
    assert [asked_wait({"retry-after": each}) for each in ("", "soon", "nan", "-1")] == [None] * 4
