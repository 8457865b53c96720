"""The gateway's own errors, in the shape that each protocol's clients expect."""

import json
from dataclasses import dataclass
from typing import Any

from starlette.responses import JSONResponse

from remembrancer.web.gateway.prompts import Protocol

# By status: Anthropic's type, OpenAI's type, and OpenAI's code.
_NAMES = {
    400: ("invalid_request_error", "invalid_request_error", None),
    502: ("api_error", "server_error", "upstream_failed"),
    503: ("api_error", "server_error", "upstream_not_configured"),
    504: ("timeout_error", "server_error", "upstream_timeout"),
}


@dataclass
class Failure(Exception):
    status: int
    message: str

    def response(self, protocol: Protocol, headers: dict[str, str]) -> JSONResponse:
        # Both vendors' clients would otherwise retry what only a change of settings can mend.
        final = {"x-should-retry": "false"} if self.status == 503 else {}
        return JSONResponse(self._body(protocol), self.status, headers | final)

    def event(self, protocol: Protocol) -> bytes:
        """For a stream that has begun, whose status can no longer change."""
        body = self._body(protocol)
        if protocol == "responses":
            body |= body["error"] | {"type": "error"}
        name = "" if protocol == "chat" else "event: error\n"
        return f"{name}data: {json.dumps(body)}\n\n".encode()

    def _body(self, protocol: Protocol) -> dict[str, Any]:
        anthropic_type, openai_type, code = _NAMES[self.status]
        if protocol == "messages":
            return {"type": "error", "error": {"type": anthropic_type, "message": self.message}}
        return {"error": {"message": self.message, "type": openai_type, "param": None, "code": code}}
