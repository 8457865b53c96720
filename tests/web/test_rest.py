"""The REST API."""

import os
import re
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from remembrancer.records.caller import Caller
from tests.web import sample
from tests.web.visiting import signed_in


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def contents(api, **query):
    return [each["content"] for each in ok(api.get("/api/memories", params=query))["memories"]]


def test_a_memory_from_saving_to_erasing(api):
    first = api.post("/api/memories", json={"content": "My dentist is Dr Okoro.", "occurred_at": "2026-01-05"})
    assert (first.status_code, first.json()["memory"]["about_at"]) == (201, "2026-01-05T00:00:00Z")
    assert api.post("/api/memories", json={"content": "my dentist is dr okoro"}).status_code == 200
    body = {"content": "My dentist is Dr Lind.", "replaces": first.json()["memory"]["id"]}
    memory_id = ok(api.post("/api/memories", json=body))["memory"]["id"]
    ok(api.patch(f"/api/memories/{memory_id}", json={"tags": ["health"]}))
    ok(api.put(f"/api/memories/{memory_id}/pin"))
    assert contents(api, tag="health", pinned=True) == ["My dentist is Dr Lind."]
    history = ok(api.get(f"/api/memories/{memory_id}/history"))
    assert (len(history["versions"]), history["revisions"][0]["tags"]) == (2, [])
    [hit] = ok(api.get("/api/search", params={"q": "who looks after my teeth? my dentist"}))["hits"]
    assert (hit["item"]["tags"], bool(hit["signals"])) == (["health"], True)

    ok(api.post(f"/api/items/{memory_id}/archive"))
    assert (contents(api), contents(api, status="archived")) == ([], ["My dentist is Dr Lind."])
    ok(api.post(f"/api/items/{memory_id}/restore"))
    assert ok(api.get(f"/api/memories/{memory_id}"))["status"] == "active"
    ok(api.delete(f"/api/items/{memory_id}"))
    assert "dentist" not in api.get("/api/export").text


def test_pages_of_memories_follow_on(api):
    for number in range(5):
        ok(api.post("/api/memories", json={"content": f"locker {number}"}))
    cursor = ok(api.get("/api/memories?limit=3"))["next_cursor"]
    assert contents(api, cursor=cursor) == ["locker 1", "locker 0"]


def test_lists_page_backwards_too(api):
    for number in range(5):
        ok(api.post("/api/memories", json={"content": f"locker {number}"}))
    pages = [ok(api.get("/api/memories?limit=2"))]
    for _ in range(2):
        pages.append(ok(api.get("/api/memories", params={"limit": 2, "cursor": pages[-1]["next_cursor"]})))
    assert [each["previous_cursor"] for each in pages[:2]] == [None, ""]
    assert contents(api, limit=2, cursor=pages[2]["previous_cursor"]) == ["locker 2", "locker 1"]


def test_many_memories_are_changed_at_once_and_put_back(api):
    for number in range(3):
        ok(api.post("/api/memories", json={"content": f"locker {number}", "project": "gym" if number else ""}))
    ids = ok(api.get("/api/bulk/ids?project=gym"))
    assert api.post("/api/bulk/archive", json={"ids": [*ids, "mem_unknown"]}).status_code == 404
    assert ok(api.post("/api/bulk/tag", json={"ids": ids, "add": ["old"]}))["changed"] == 2
    moved = ok(api.post("/api/bulk/move", json={"ids": ids, "namespace": "work"}))
    assert contents(api, namespace="work", tag="old") == ["locker 2", "locker 1"]
    ok(api.post(f"/api/runs/{moved['run_id']}/undo"))
    ok(api.post("/api/bulk/archive", json={"ids": ids}))
    assert contents(api, namespace="default", status="archived") == ["locker 2", "locker 1"]
    assert ok(api.post("/api/bulk/restore", json={"ids": ids}))["changed"] == 2
    assert {each["id"] for each in ok(api.post("/api/bulk/erasure", json={"ids": ids}))} == set(ids)
    ok(api.post("/api/bulk/erase", json={"ids": ids}))
    assert re.findall(r"locker \d", api.get("/api/export").text) == ["locker 0"]


def test_the_profile_a_name_and_one_search(served, user, api):
    text = "My sister Rosalind is a midwife in Aberdeen."
    saved = ok(api.post("/api/memories", json={"content": text, "occurred_at": "2020-01-05"}))["memory"]
    ok(api.put("/api/notebook", json={"name": "Visits", "content": "Take the train to Aberdeen."}))
    ok(api.post("/api/runs"))
    assert [each["person"]["roles"] for each in ok(api.get("/api/profile"))["people"]] == [["sister"]]
    assert ok(api.get("/api/profile/companion")) == served.mcp(served.key(user)).wake_up()
    assert ok(api.get("/api/names?entity=sali")) == ["Rosalind"]
    assert [each["content"] for each in ok(api.get("/api/names/about?entity=my+sister"))["memories"]] == [text]
    found = ok(api.get("/api/search/everything?q=Aberdeen"))
    assert (found["memories"][0]["passage"], found["pages"][0]["item"]["name"]) == (text, "Visits")
    assert ok(api.get("/api/insights"))["by_age"][">1yr"] == 1
    assert ok(api.patch(f"/api/memories/{saved['id']}", json={"occurred_at": ""}))["occurred_at"] is None
    assert ok(api.get("/api/insights"))["by_age"]["<7d"] == 1


def test_a_mistake_is_named(api):
    for body, named in [({"content": "x", "tag": "y"}, "tag"), ({"content": " "}, "content"), ({}, "content")]:
        response = api.post("/api/memories", json=body)
        assert (response.status_code, named in response.json()["error"]["message"]) == (400, True)
    assert api.post("/api/memories", json={"content": "x" * 500_001}).status_code == 413
    assert api.post("/api/memories", json={"content": "x", "metadata": nested(300)}).status_code == 413
    assert api.put("/api/timezone", json={"timezone": "Mars/Olympus"}).status_code == 400


def test_an_edit_never_overwrites_what_its_writer_did_not_see(api):
    version = ok(api.put("/api/notebook", json={"name": "Trip", "content": "tea"}))["version"]
    ok(api.put("/api/notebook", json={"name": "Trip", "content": "tea, cello", "based_on": version}))
    assert api.put("/api/notebook", json={"name": "Trip", "content": "tea!", "based_on": version}).status_code == 400
    assert ok(api.get("/api/notebook"))[0]["content"] == "tea, cello"

    word, _ = (ok(api.post("/api/words", json={"term": term, "definition": "A place."})) for term in ("den", "nook"))
    assert api.put(f"/api/words/{word['id']}", json={"term": "nook", "definition": "Taken."}).status_code == 400
    ok(api.put(f"/api/words/{word['id']}", json={"term": "lair", "definition": "A place."}))
    assert [each["term"] for each in ok(api.get("/api/words"))] == ["lair", "nook"]


def test_a_day_is_the_users_own(served, user, api):
    ok(api.put("/api/timezone", json={"timezone": "pacific/auckland"}))
    line = {"role": "user", "content": "Just after midnight.", "created_at": "2026-03-08T11:20:00Z"}
    served.mcp(served.key(user)).log_conversation(messages=[line])
    assert ok(api.get("/api/messages?day=2026-03-08")) == []
    [message] = ok(api.get("/api/messages?day=2026-03-09"))
    assert ok(api.post(f"/api/messages/{message['id']}/keep"))["content"] == line["content"]
    page = signed_in(served, served.key(user))
    assert line["content"] not in page.get("/admin/conversations?day=2026-03-08").text
    assert "00:20" in page.get("/admin?day=2026-03-09", follow_redirects=True).text


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_today_is_the_users_own_on_the_admin_page(served, user, api, zone):
    # At any hour, one of these two is on another day than UTC.
    ok(api.put("/api/timezone", json={"timezone": zone}))
    saved = ok(api.post("/api/memories", json={"content": "The ferry leaves at noon."}))["memory"]
    day = datetime.fromisoformat(saved["created_at"]).astimezone(ZoneInfo(zone))

    today = signed_in(served, served.key(user)).get("/admin/conversations").text

    assert saved["content"] in today and f"{day.day} {day:%b %Y}" in today


def test_an_export_imports_as_another_user_and_undoes(served, user, api):
    ok(api.post("/api/memories", json={"content": "The spare key is under the fern."}))
    for format, name in (("archive", "mine.jsonl"), ("markdown", "mine.zip")):
        other, file = served.http(served.key(f"{user}-{format}")), api.get("/api/export", params={"format": format})
        report = ok(other.post("/api/import", files={"file": (name, file.content)}))
        assert contents(other) == contents(api)
        assert len(ok(other.get("/api/keys"))) == 1
        ok(other.post(f"/api/runs/{report['run_id']}/undo"))
        assert contents(other) == []


@pytest.mark.postgres_when_long
def test_generated_requests_cause_no_server_error(served, user, tmp_path):
    sample.fill(served.home, served.ctx.acting_as(Caller(user)))
    key = served.key(user)
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{served.url}/api/openapi.json",
        "-H",
        f"x-api-key: {key}",
    ]
    command += ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,fuzzing"]
    command += ["--max-examples", os.environ.get("API_EXAMPLES", "8"), "--seed", "1", "--no-color"]
    # It would find its own key, and revoke it.
    command += ["--exclude-operation-id", "revoke_key"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert ok(served.http(key).get("/api/me"))["user"] == user
