"""What every route refuses."""

import http.client
import socket

import pytest

from remembrancer.errors import SettingsError
from remembrancer.settings import load_settings
from remembrancer.web.addresses import Addresses
from tests.support.home import NO_MODEL
from tests.support.serving import Served
from tests.web.visiting import filled, routes, signed_in, submit

HEALTH_AND_SIGN_IN = {
    *("/", "/health", "/admin/sign-in", "/admin/static/{name}", "/register", "/authorize", "/token", "/revoke"),
    *("/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource{path:path}"),
}


@pytest.fixture
def served(sqlite_server):
    return sqlite_server


def test_only_health_and_sign_in_answer_without_a_key(served, user):
    closed = [(method, path) for method, path in routes(served) if path not in HEALTH_AND_SIGN_IN]
    assert {path.split("/")[1] for _, path in closed} == {"mcp", "api", "admin", "v1"}
    key = served.key(user)
    revoked = served.key(user)
    served.http(key).delete(f"/api/keys/{served.http(revoked).get('/api/me').json()['key_id']}")
    for client in (served.http(), served.http(revoked)):
        for method, path in closed:
            response = client.request(method, filled(path), params={"token": key, "key": key, "access_token": key})
            if path.startswith("/admin"):
                assert response.headers["location"].startswith("/admin/sign-in?"), path
            else:
                assert response.status_code == 401, path
    assert served.http().get("/health").json() == {"status": "ok"}


def test_every_route_checks_host_and_origin(served, user):
    client = served.http(served.key(user))
    for method, path in routes(served):
        assert client.request(method, filled(path), headers={"Host": "other.example"}).status_code == 421, path
        assert client.request(method, filled(path), headers={"Origin": "https://other.example"}).status_code == 403
    for origin, status in {served.url: 200, "null": 403, "http://127.0.0.1:1": 403}.items():
        assert client.get("/api/me", headers={"Origin": origin}).status_code == status


def test_every_form_needs_the_sessions_own_token(served, user):
    client = signed_in(served, served.key(user))
    forms = [path for method, path in routes(served) if method == "POST" and path.startswith("/admin/")]
    assert len(forms) > 20
    for path in set(forms) - {"/admin/sign-in"}:
        assert client.post(filled(path), data={"form_token": "0" * 32, "content": "x"}).status_code == 403, path
    assert "default-src 'none'" in client.get("/admin").headers["content-security-policy"]


def test_a_cookie_opens_only_the_admin_page(served, user):
    session = signed_in(served, served.key(user)).cookies["remembrancer_session"]
    assert served.http().get("/api/me", headers={"Cookie": f"remembrancer_session={session}"}).status_code == 401
    assert served.http(session).get("/api/me").status_code == 401


def test_a_key_comes_in_either_header(served, user):
    key = served.key(user)
    for headers in ({"x-api-key": key}, {"Authorization": f"bearer {key}", "x-api-key": "unused"}):
        assert served.http().get("/api/me", headers=headers).json()["user"] == user


def test_a_large_body_is_refused_before_it_is_sent(served, user):
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=30)
    connection.request("POST", "/mcp", headers={"x-api-key": served.key(user), "Content-Length": str(10**9)})
    response = connection.getresponse()
    assert (response.status, b"32 MB" in response.read()) == (413, True)
    connection.close()


def test_a_large_body_of_unstated_length_is_refused(served):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = served.http().post("/admin/sign-in", content=iter([b"key=", b"x" * 70_000]), headers=form)
    assert (response.status_code, "64 KB" in response.text) == (413, True)


def test_a_form_takes_a_memory_of_the_largest_size(served, user):
    client = signed_in(served, served.key(user))
    refusal = submit(client, "/admin/memories", content="猫" * 500_001)
    assert (refusal.status_code, "the limit is 500,000" in refusal.text) == (413, True)


def test_repeated_failed_sign_ins_lock_out_only_their_address(served, user):
    def attempt(key, address):
        return served.http().post("/admin/sign-in", data={"key": key}, headers={"X-Forwarded-For": address})

    assert [attempt("mistyped", "192.0.2.7").status_code for _ in range(11)] == [401] * 10 + [429]
    refusal = attempt(served.key(user), "192.0.2.7")
    assert (refusal.status_code, 0 < int(refusal.headers["retry-after"]) <= 60) == (429, True)
    assert attempt(served.key(user), "192.0.2.8").status_code == 303


@pytest.mark.parametrize("wanted", ["https://other.example/admin", "//other.example", "/admin\r\nX: y", "/api/me"])
def test_signing_in_leads_only_to_the_admin_page(served, user, wanted):
    response = served.http().post("/admin/sign-in", data={"key": served.key(user), "next": wanted})
    assert response.headers["location"] == "/admin"


def test_the_log_holds_no_key_and_no_memory(served, user):
    key = served.key(user)
    client = served.http(key)
    client.post("/api/memories", json={"content": "quokka-7731"})
    client.post("/api/memories", json={"content": ["quokka-7731"]})
    client.get("/api/search", params={"q": "quokka-7731", "token": key})
    client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": "quokka-7731"})
    submit(signed_in(served, key), "/admin/memories", content="quokka-7731", day="never")
    assert "quokka" not in served.log
    assert key not in served.log


def test_a_port_in_use_is_named(sqlite_home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in sqlite_home.run("serve", "--port", port, status=1).stderr


def test_behind_a_proxy_and_without_a_model(sqlite_home):
    public = "https://memory.example.com"
    served = Served(sqlite_home, "--host", "0.0.0.0", public_url=public + "/", **NO_MODEL)
    client = served.http()
    assert client.get("/health", headers={"Host": "other.example"}).status_code == 421
    assert client.get("/health", headers={"Origin": "http://other.example"}).status_code == 403

    client.headers.update({"Host": "memory.example.com", "Origin": public})
    assert f'"{public}/.well-known/oauth-protected-resource/mcp"' in client.post("/mcp").headers["www-authenticate"]
    assert client.get("/.well-known/oauth-authorization-server").json()["token_endpoint"] == f"{public}/token"
    link = served.link.removeprefix(public)
    cookie = client.get(link).headers["set-cookie"]
    assert all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=lax"))
    assert client.get(link).status_code == 401

    api = served.http(served.key())
    api.post("/api/memories", json={"content": "The spare key is under the fern."})
    found, index = api.get("/api/search?q=fern").json(), api.get("/api/index").json()
    assert (len(found["hits"]), found["complete"], index["searches_by_meaning"]) == (1, False, False)
    assert "/" not in "".join(map(str, index.values()))


@pytest.mark.parametrize("url", ["memory.example.com", "http://memory.example.com", "https://example.com/memory"])
def test_an_unusable_public_url_is_refused(tmp_path, url):
    with pytest.raises(SettingsError, match="PUBLIC_URL"):
        Addresses.of(load_settings(tmp_path, public_url=url), "127.0.0.1", 7437)
