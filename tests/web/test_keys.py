"""Keys, and the walls between users and namespaces."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from remembrancer.access import credentials, sign_ins
from remembrancer.records.caller import Caller
from tests.web import sample
from tests.web.visiting import filled, routes, signed_in, submit


def everything_readable(served, key, ids=("x",), **query):
    """The text of every page and API reply that the key can get, asking for these ids."""
    api, page = served.http(key), signed_in(served, key)
    paths = {filled(path, each) for method, path in routes(served) for each in ids if method == "GET"}
    return "\n".join(
        (api if path.startswith("/api") else page).get(path, params=query).text
        for path in sorted(paths)
        if path.startswith(("/api/", "/admin")) and "openapi" not in path
    )


def test_keys_are_made_listed_and_revoked_on_the_command_line(served, user):
    home = served.home
    key = home.run("keys", "create", "--user", user, "--namespace", "work", "--read-only").stdout.removesuffix("\n")
    api, page = served.http(key), signed_in(served, key)
    [listed] = home.json("keys", "list", "--user", user)
    assert (listed["namespaces"], listed["read_only"]) == (["work"], True)
    assert api.get("/api/me").json()["key_id"] == listed["id"]
    assert key[-64:].encode() not in home.bytes_on_disk() + json.dumps(listed).encode()

    home.run("keys", "revoke", listed["id"])
    assert (api.get("/api/me").status_code, page.get("/admin").status_code) == (401, 303)


def test_interleaved_users_see_only_their_own(served, user):
    keys = {name: served.key(f"{user}-{name}") for name in ("heron", "otter")}
    clients = {name: served.mcp(key, "/mcp/all") for name, key in keys.items()}
    writes = [(name, number) for number in range(100) for name in keys]
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda each: clients[each[0]].remember(content="{} {}".format(*each))["id"], writes))

    for at, (name, other) in enumerate([("heron", "otter"), ("otter", "heron")]):
        api, theirs = served.http(keys[name]), ids[1 - at]
        clients[name].log_conversation(messages=[{"role": "user", "content": f"I saw a {name} by the river today."}])
        api.post("/api/runs")
        listed = api.get("/api/memories", params={"limit": 200}).json()["memories"]
        assert {each["id"] for each in listed if not each["derived"]} == set(ids[at::2])
        assert api.get("/api/insights").json()["by_status"]["active"] == len(listed)
        assert name in api.get("/api/diary").text and name in api.get("/api/export").text
        assert other not in clients[name].text("recall", query=f"{other} 7")
        assert other not in everything_readable(served, keys[name], [theirs], q="7")
        assert api.get(f"/api/memories/{theirs}").status_code == api.delete(f"/api/items/{theirs}").status_code == 404


def test_a_confined_key_learns_nothing_of_other_namespaces(served, user):
    work, home = served.key(user, ["work"]), served.key(user, ["home"])
    at_work, at_home = served.mcp(work, "/mcp/all"), served.mcp(home, "/mcp/all")
    saved = at_work.remember(content="The tender price for Zenith is 90k", project="Zenith")
    at_work.log_conversation(messages=[{"role": "user", "content": "I signed with Zenith today."}])
    run_id = served.http(work).post("/api/runs").json()["run_id"]
    key_id = served.http(work).post("/api/keys", json={"name": "Zenith"}).json()["id"]

    assert "90k" in at_work.text("recall", query="tender price")
    assert "90k" not in at_home.text("recall", query="tender price")
    assert "may not use" in at_home.error("memory_search", query="tender price", namespace="work")
    for query in ({}, {"namespace": "work"}):
        seen = everything_readable(served, home, [saved["id"], run_id], q="tender price", **query)
        assert "Zenith" not in seen
    api = served.http(home)
    assert (api.get("/api/namespaces").json(), api.get("/api/runs").json()) == (["home"], [])
    assert api.get("/api/insights").json()["by_status"]["active"] == 0
    assert api.get("/api/index").json()["backlog"] is None
    assert api.post(f"/api/runs/{run_id}/undo").status_code == api.delete(f"/api/keys/{key_id}").status_code == 404
    assert api.put("/api/timezone", json={"timezone": "Asia/Tokyo"}).status_code == 403
    assert api.delete("/api/namespaces/work").status_code == 403


def test_a_read_only_key_changes_nothing(sqlite_server, user):
    served = sqlite_server
    sample.fill(served.home, served.ctx.acting_as(Caller(user)))
    full, key = served.http(served.key(user)), served.key(user, read_only=True)
    api, page = served.http(key), signed_in(served, key)
    lists = [full.get(f"/api/{name}").json() for name in ("moments", "words", "messages", "proposals", "runs", "keys")]
    ids = [found[0]["id"] for found in (full.get("/api/memories").json()["memories"], *lists)]
    fields = {"content": "new", "term": "new", "definition": "new", "name": "Porto trip", "timezone": "Asia/Tokyo"}

    def state():
        return full.get("/api/export").text.splitlines()[1:-1], full.get("/api/me").json()

    before = state()
    changes = [(method, path) for method, path in routes(served) if method not in ("GET", "HEAD")]
    for method, path in changes:
        for address in {filled(path, each) for each in ids}:
            if path.startswith("/api/") and path != "/api/keys":
                for body in ({"content": "new"}, {"name": "new", "content": "new"}, {"timezone": "Asia/Tokyo"}, None):
                    assert api.request(method, address, json=body).status_code in (400, 403, 404), address
            elif path.startswith("/admin/") and not path.endswith(("sign-in", "sign-out", "keys", "appearance")):
                assert submit(page, address, **fields, confirm="default").status_code in (400, 403, 404), address
    assert "read-only" in served.mcp(key).error("remember", content="new")
    assert served.mcp(key).recall(query="spare key")["hits"]
    assert state() == before


def test_a_key_made_from_another_has_no_more_access_and_ends_with_it(served, user):
    owner, key = served.http(served.key(user)), served.key(user, ["work"], read_only=True)
    api = served.http(key)
    assert api.post("/api/keys", json={"namespaces": ["work", "home"]}).status_code == 403
    assert api.post("/api/keys", json={"namespaces": []}).status_code == 400
    assert submit(signed_in(served, key), "/admin/keys", reach="some", namespaces="home").status_code == 403
    child = api.post("/api/keys", json={"read_only": False}).json()
    assert (child["namespaces"], child["read_only"]) == (["work"], True)
    assert (len(api.get("/api/keys").json()), len(owner.get("/api/keys").json())) == (2, 3)

    owner.delete(f"/api/keys/{api.get('/api/me').json()['key_id']}")
    assert served.http(child["key"]).get("/api/me").status_code == 401
    assert len(owner.get("/api/keys").json()) == 1


def test_signing_out_ends_the_session_but_not_the_keys_that_it_made(served, user):
    page = signed_in(served, served.key(user))
    made = (
        page.get(submit(page, "/admin/keys", name="laptop").headers["location"]).text.split("<code>")[1].split("<")[0]
    )
    cookie = {"Cookie": f"remembrancer_session={page.cookies['remembrancer_session']}"}
    submit(page, "/admin/sign-out")
    assert served.http().get("/admin", headers=cookie).status_code == 303
    assert served.http(made).get("/api/me").json()["user"] == user


def test_links_sessions_and_lockouts_expire(home, ctx):
    stale, session = sign_ins.new_link(ctx), sign_ins.with_link(ctx, sign_ins.new_link(ctx), "here")
    home.clock.advance(hours=2)
    assert not any(sign_ins.with_link(ctx, stale, "here") for _ in range(10))
    with pytest.raises(sign_ins.TooManyAttempts):
        sign_ins.with_link(ctx, sign_ins.new_link(ctx), "here")
    home.clock.advance(minutes=2)
    assert sign_ins.with_link(ctx, sign_ins.new_link(ctx), "here")
    assert credentials.authenticate(ctx, session, ["session"])
    home.clock.advance(days=30)
    assert not credentials.authenticate(ctx, session, ["session"])
