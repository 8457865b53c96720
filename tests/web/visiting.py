"""The admin page over plain HTTP, and the server's route table."""

import re
from functools import cache

from fastapi.routing import iter_route_contexts

from remembrancer.web.addresses import Addresses
from remembrancer.web.app import create_app


def signed_in(served, key):
    client = served.http()
    assert client.post("/admin/sign-in", data={"key": key}).status_code == 303
    client.form_token = re.search(r'name="form_token" value="(\w+)"', client.get("/admin/settings").text)[1]
    return client


def submit(client, address, **fields):
    """As a form on one of the session's pages would."""
    return client.post(address, data=fields | {"form_token": client.form_token})


@cache
def routes(served):
    """(method, path) of everything that a server answers."""
    app = create_app(served.ctx, Addresses.of(served.ctx.settings, "127.0.0.1", served.port))
    found = iter_route_contexts(app.routes)
    return sorted({(method, route.path) for route in found for method in route.methods or ("GET", "POST", "DELETE")})


def filled(path, value="x"):
    return re.sub(r"\{[^}]+\}", value, path)
