"""Every tool and every route, listed from the code, called with plausible values for whatever it takes."""

import io
import re
import zipfile
from collections import defaultdict
from datetime import UTC, datetime
from functools import cached_property
from typing import get_origin

from fastapi.routing import iter_route_contexts

from remembrancer.mcp.toolsets.catalogue import load_toolset
from remembrancer.web.addresses import Addresses
from remembrancer.web.app import create_app
from tests.support.chatting import request_body
from tests.support.upstream import PATHS, json_answer
from tests.web.visiting import filled, signed_in

_ID_NAMES = {"id", "ids", "keep", "memory_id", "replaces"}
# These take no key, or would end the crawler's own access. Tools are called through a client instead.
_NOT_CRAWLED = (
    "/mcp",
    "/.well-known",
    "/register",
    "/authorize",
    "/token",
    "/revoke",
    "/admin/sign-",
    "/admin/consent",
)


class Crawler:
    """`seen` holds all that each tool and route answered, and `understood` those that found a call well formed."""

    def __init__(self, served, key, query, upstream=None):
        self.served, self.upstream = served, upstream
        self.api, self.page, self.client = served.http(key), signed_in(served, key), served.mcp(key, "/mcp/all")
        self.seen, self.understood = defaultdict(str), set()
        today = datetime.now(UTC).date().isoformat()
        self.values = {
            **dict.fromkeys(("q", "query"), query),
            **dict.fromkeys(("content", "definition"), "Overwritten by a crawler"),
            "term": "the ark",
            "about": query,
            "name": "Plans",
            "timezone": "Asia/Tokyo",
            **dict.fromkeys(("entity", "alias"), "Atlas"),
            "path": ".",
            "day": today,
            "date": today,
            "month": today[:7],
            "type": "fact",
            "importance": "0.5",
            "messages": [{"role": "user", "content": query}],
        }

    def saw(self, marker):
        return {name for name, text in self.seen.items() if marker in text.lower()}

    def tools(self, ids=(), *, writing=False, **values):
        for name, tool in load_toolset("all").tools.items():
            schema = tool.input_schema
            actions = ["list", "read", *(["append", "delete"] if writing else [])] if name == "notebook" else [None]
            if tool.effect != "reads" and not writing and name != "notebook":
                continue
            wanted = {*schema.get("required", ()), *values, "content", "name"} & schema["properties"].keys()
            by_id = [{key: each} for key in _ID_NAMES & schema["properties"].keys() for each in ids]
            for extra in [{"action": action} if action else {} for action in actions] + by_id:
                arguments = {key: (self.values | values).get(key) for key in wanted} | extra
                result = self.client.raw(name, **arguments)
                text = "".join(block.text for block in result.content)
                self._note(name, text, not (result.is_error and re.search("is required|cannot be", text)))

    def routes(self, ids=(), *, writing=False, **values):
        for route in self._routes:
            if route.path.startswith(_NOT_CRAWLED):
                continue
            names = _parameters(route.dependant) if getattr(route, "dependant", None) else {}
            takes_id = "id}" in route.path or _ID_NAMES & names.keys()
            for method in route.methods - {"HEAD"}:
                if writing or method == "GET" or route.path.startswith("/v1"):
                    for each in [None, *ids] if takes_id else [None]:
                        self._request(method, route.path, names, each, ids, self.values | values)

    @cached_property
    def _routes(self):
        app = create_app(self.served.ctx, Addresses.of(self.served.ctx.settings, "127.0.0.1", self.served.port))
        return list(iter_route_contexts(app.routes))

    def _request(self, method, path, names, item_id, ids, values):
        values = values | {"confirm": values.get("namespace", "default")}
        if item_id:
            values |= {"term": "renamed"}
            values |= {
                name: [item_id, ids[0]] if is_list else item_id for name, is_list in names.items() if name in _ID_NAMES
            }
        sent = {name: values[name] for name in names if name in values}
        address = filled(path, item_id or values["confirm"])
        client = self.page if path.startswith("/admin") else self.api
        query = {"namespace": values["namespace"]} if "namespace" in values else {}
        upload = {"file": ("note.md", b"An uploaded note")} if "file" in names else None
        if path.startswith("/v1"):
            protocol = next((name for name, start in PATHS.items() if path.startswith(start)), "chat")
            self.upstream.received.clear()
            self.upstream.script[:] = [json_answer({"data": []})] if method == "GET" else []
            response = client.request(method, address, json=request_body(protocol, values["query"]))
            self.seen[f"{method} {path}"] += "".join(each.raw.decode() for each in self.upstream.received)
        elif method in ("GET", "DELETE"):
            response = client.request(method, address, params=query | sent)
        elif client is self.page or upload:
            form = sent | {"form_token": self.page.form_token}
            response = client.request(method, address, params=query | sent, data=form, files=upload)
        else:
            response = client.request(method, address, params=query, json=sent or None)
        assert response.status_code < 500, (method, path, response.text)
        self._note(f"{method} {path}", _readable(response), response.status_code != 400)

    def _note(self, name, text, understood):
        self.seen[name] += text
        if understood:
            self.understood.add(name)


def _parameters(dependant):
    """Each name that a route reads from the query or the body, and whether it is a list."""
    found = {}
    for parameter in dependant.query_params + dependant.body_params:
        annotation = parameter.field_info.annotation
        fields = getattr(annotation, "model_fields", {parameter.alias: parameter.field_info})
        found |= {name: get_origin(field.annotation) is list for name, field in fields.items()}
    for inner in dependant.dependencies:
        found |= _parameters(inner)
    return found


def _readable(response):
    if not zipfile.is_zipfile(io.BytesIO(response.content)):
        return response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as bundle:
        return "".join(name + bundle.read(name).decode() for name in bundle.namelist())
