"""A remote connector's whole life: discovery, registration, consent, tokens and revocation."""

import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import anyio.to_thread
import pytest
from mcp.client.oauth import BrowserAuth

from remembrancer.access import credentials, grants
from tests.support.home import NO_MODEL
from tests.support.serving import Served
from tests.web.visiting import signed_in, submit

# Never visited: the tests read the redirect and stop there.
CALLBACK = "https://app.example/callback"
VERIFIER = "v" * 64
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


class Connector:
    def __init__(self, served, **registration):
        self.served, self.http = served, served.http()
        described = self.http.post("/mcp").headers["www-authenticate"].split('resource_metadata="')[1].rstrip('"')
        self.resource = self.http.get(described).json()
        [issuer] = self.resource["authorization_servers"]
        self.server = self.http.get(f"{issuer}/.well-known/oauth-authorization-server").json()
        assert self.server["issuer"] == issuer
        wish = {"client_name": "Notes", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.registered = self.http.post(self.server["registration_endpoint"], json=wish | registration).json()

    def authorize(self, **changes):
        query = {"client_id": self.registered["client_id"], "redirect_uri": CALLBACK, "response_type": "code"}
        query |= {"code_challenge": CHALLENGE, "state": "a b&c", "resource": self.resource["resource"]}
        return self.http.get(self.server["authorization_endpoint"], params=query | changes)

    def consent(self, key, scope="", **choices):
        page = self.authorize(scope=scope).headers["location"]
        return answer_in(submit(signed_in(self.served, key), page, **{"decision": "allow"} | choices))

    def post(self, endpoint="token_endpoint", **fields):
        client = {name: self.registered[name] for name in ("client_id", "client_secret") if name in self.registered}
        return self.http.post(self.server[endpoint], data=client | fields)

    def exchange(self, code, verifier=VERIFIER):
        return self.post(grant_type="authorization_code", code=code, code_verifier=verifier, redirect_uri=CALLBACK)

    def connect(self, key, **choices):
        return self.exchange(self.consent(key, **choices)["code"]).json()

    def refresh(self, tokens):
        return self.post(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def is_let_in(self, tokens):
        return self.served.http(tokens["access_token"]).get("/mcp").status_code != 401


def answer_in(redirect):
    return dict(parse_qsl(urlsplit(redirect.headers["location"]).query))


def test_the_official_client_goes_through_the_whole_flow(served, user):
    page = signed_in(served, served.key(user))

    def approve(url):
        consent = page.get(url, follow_redirects=True)
        assert "Let Notes use your memory?" in consent.text
        page.get(submit(page, str(consent.url), decision="allow").headers["location"])

    client = served.mcp(auth=BrowserAuth("Notes", open_url=lambda url: anyio.to_thread.run_sync(approve, url)))
    client.remember(content="The spare key is under the fern.")
    assert "under the fern" in page.get("/admin/memories").text
    assert "Notes" in page.get("/admin/settings").text


def test_every_answer_names_its_issuer(served):
    connector = Connector(served)
    answer = answer_in(connector.authorize(response_type="token"))
    assert (answer["error"], answer["iss"]) == ("unsupported_response_type", connector.server["issuer"])
    assert connector.server["authorization_response_iss_parameter_supported"]
    assert connector.consent(served.key())["iss"] == connector.server["issuer"]


def test_tokens_outlast_a_restart_and_work_on_every_server(home):
    served = Served(home, **NO_MODEL)
    connector = Connector(served)
    answer = connector.consent(served.key())
    assert answer["state"] == "a b&c"
    wrong = connector.exchange(answer["code"], "w" * 64)
    assert (wrong.status_code, wrong.json()["error_description"]) == (400, "incorrect code_verifier")
    first = connector.exchange(answer["code"]).json()
    assert connector.exchange(answer["code"]).status_code == 400

    served.stop()
    served.start()
    assert connector.is_let_in(first)
    second = connector.refresh(first).json()
    assert connector.refresh(first).json()["error"] == "invalid_grant"
    assert Served(home, **NO_MODEL).mcp(second["access_token"]).remember(content="Ines drinks oolong.")["created"]
    assert second["refresh_token"][-64:].encode() not in home.bytes_on_disk()


def test_a_refresh_token_works_once_however_many_ask_at_once(served, user):
    connector = Connector(served, token_endpoint_auth_method="client_secret_post")
    tokens = connector.connect(served.key(user))
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(connector.refresh, [tokens] * 6))
    assert sorted(answer.status_code for answer in answers) == [200] + [400] * 5


@pytest.mark.parametrize(
    ("key_access", "choices"),
    [
        ({"namespaces": ["work"], "read_only": True}, {}),
        ({}, {"reach": "some", "namespaces": "work", "read_only": "true"}),
        ({"namespaces": ["work"]}, {"scope": "memory:read"}),
    ],
)
def test_a_grant_has_only_what_the_key_the_person_and_the_app_all_allow(served, user, key_access, choices):
    connector = Connector(served)
    tokens = connector.refresh(connector.connect(served.key(user, **key_access), **choices)).json()
    client = served.mcp(tokens["access_token"], "/mcp/all")
    assert tokens["scope"] == "memory:read"
    assert "read-only" in client.error("remember", content="Ines drinks oolong.")
    assert "may not use" in client.error("memory_search", query="tea", namespace="home")


def test_an_apps_tokens_open_nothing_but_mcp(served, user):
    tokens = Connector(served).connect(served.key(user))
    assert served.http(tokens["access_token"]).post("/api/keys", json={}).status_code == 401
    assert served.http().post("/admin/sign-in", data={"key": tokens["access_token"]}).status_code == 401
    assert served.http(tokens["refresh_token"]).post("/mcp").status_code == 401


@pytest.mark.parametrize("by", ["access_token", "refresh_token", "grant", "key"])
def test_revoking_ends_the_connection_at_once(served, user, by):
    key, connector = served.key(user), Connector(served)
    tokens, api = connector.connect(key), served.http(key)
    assert connector.is_let_in(tokens)
    if by in tokens:
        connector.post("revocation_endpoint", token=tokens[by])
    else:
        api.delete("/api/keys/" + next(each["id"] for each in api.get("/api/keys").json() if each["kind"] == by))
    assert (connector.is_let_in(tokens), connector.refresh(tokens).status_code) == (False, 400)


def test_refusals(served, user):
    key, connector = served.key(user), Connector(served)
    assert connector.consent(key, decision="deny") == {"error": "access_denied", "state": "a b&c", "iss": served.url}
    assert connector.authorize(redirect_uri="https://other.example/").status_code == 400
    assert answer_in(connector.authorize(resource="https://other.example/mcp"))["error"] == "invalid_target"
    altered = connector.authorize().headers["location"].replace("app.example", "other.example")
    assert submit(signed_in(served, key), altered, decision="allow").status_code == 400
    assert Connector(served).exchange(connector.consent(key)["code"]).status_code == 400
    for uri in ("javascript:void(0)", "http://app.example/callback"):
        assert Connector(served, redirect_uris=[uri]).registered["error"] == "invalid_redirect_uri"


def test_an_app_on_the_same_machine_may_change_its_port(served):
    connector = Connector(served, redirect_uris=["http://127.0.0.1:5000/callback"])
    assert connector.authorize(redirect_uri="http://127.0.0.1:5001/callback").status_code == 302
    assert connector.authorize(redirect_uri="http://127.0.0.1:5001/elsewhere").status_code == 400


def test_access_expires_and_a_late_replay_ends_the_grant(home, ctx):
    grants.register_client(ctx, "app", {})
    code = grants.approve(ctx, grants.find_client(ctx, "app"), "Notes", {}, None)
    first = grants.redeem(grants.redeemable(ctx, code, "code"))
    home.clock.advance(days=60)
    assert not credentials.authenticate(ctx, first.access, ["access"])
    second = grants.redeem(grants.redeemable(ctx, first.refresh, "refresh"))
    home.clock.advance(minutes=5)
    assert credentials.authenticate(ctx, second.access, ["access"])
    assert not grants.redeemable(ctx, first.refresh, "refresh")
    assert not credentials.authenticate(ctx, second.access, ["access"])


def test_registrations_that_nobody_approved_make_room(ctx, monkeypatch):
    monkeypatch.setattr(grants, "UNAPPROVED_CLIENTS", 2)
    grants.register_client(ctx, "a", {})
    grants.approve(ctx, grants.find_client(ctx, "a"), "Notes", {}, None)
    for name in "bcd":
        grants.register_client(ctx, name, {})
    assert [name for name in "abcd" if grants.find_client(ctx, name)] == ["a", "c", "d"]
