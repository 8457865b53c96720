"""Requests that pass through with no memory, and the way out through a proxy."""

import pytest

from tests.support.chatting import Person
from tests.support.home import NO_MODEL
from tests.support.serving import Served
from tests.support.socks import socks_proxy
from tests.support.upstream import json_answer


def test_embeddings_compaction_and_one_model_pass_through(person, upstream):
    upstream.script += [json_answer({"data": [{"embedding": [0.5]}]}), *[json_answer({"id": "found"})] * 4]
    assert person.openai.embeddings.create(model="small", input="My dog is Biscuit").data[0].embedding == [0.5]
    assert person.openai.responses.compact(model="smol", input="My dog is Biscuit").id == "found"
    assert person.anthropic.models.retrieve("claude").id == "found"
    for model in ("maker/smol:1b", "maker%2Fsmol"):
        assert person.http.get(f"/v1/models/{model}").json() == {"id": "found"}
    paths = ["embeddings", "responses/compact", "models/claude", "models/maker/smol:1b", "models/maker%2Fsmol"]
    assert [each.path for each in upstream.received] == [f"/v1/{path}" for path in paths]
    assert upstream.received[2].headers["x-api-key"] == "upstream-key-for-anthropic"
    assert person.lines() == []


@pytest.mark.parametrize("model", ["%2e%2e/files", "a%2F..%2F..%2Ffiles", "%252e%252e/files"])
def test_a_models_id_reaches_no_other_route(person, upstream, model):
    assert person.http.get(f"/v1/models/{model}").status_code == 400
    assert upstream.received == []


def test_only_listed_models_get_memory_also_behind_a_socks_proxy(sqlite_home, upstream, monkeypatch):
    with socks_proxy(upstream.url) as proxy:
        with monkeypatch.context() as patch:
            for name, value in proxy.variables.items():
                patch.setenv(name, value)
            settings = {"openai_upstream_url": "http://upstream.invalid/v1", "gateway_models": "big-*, other[1m]"}
            served = Served(sqlite_home, **settings, **NO_MODEL)
        person = Person(served)
        replies = [person.post("chat", f"Asked of {model}", model=model) for model in ("tiny", "Big-2", "other[1m]")]
    assert [each.headers["x-remembrancer-memory"] == "off" for each in replies] == [True, False, False]
    assert {text for role, text in person.lines(4) if role == "user"} == {"Asked of Big-2", "Asked of other[1m]"}
    assert set(proxy.asked_for) == {"upstream.invalid"}
