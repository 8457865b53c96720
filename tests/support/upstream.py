"""A chat upstream that records what it is sent, and answers from a script or forwards to a real one."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
# Steps of an answer, besides bytes to send and events to wait for.
BREAK, STALL = "break the connection", "wait until the caller hangs up"


@dataclass
class Received:
    path: str
    headers: Message
    raw: bytes
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Answer:
    steps: list
    # With None, not even headers are sent.
    status: int | None = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def json_answer(body, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer([json.dumps(body).encode()], status, {"Content-Type": "application/json", **headers})


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def whole_reply(protocol, text, reply_id="r1"):
    """With reasoning before the text, as each vendor sends it."""
    if protocol == "chat":
        message = {"role": "assistant", "content": text, "reasoning_content": "Private musing."}
        return {"id": reply_id, "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    if protocol == "responses":
        reasoning = {
            "type": "reasoning",
            "id": "rs",
            "content": [{"type": "reasoning_text", "text": "Private musing."}],
        }
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return {"id": reply_id, "status": "completed", "error": None, "output": [reasoning, message]}
    content = [{"type": "thinking", "thinking": "Private musing.", "signature": "c2ln"}, {"type": "text", "text": text}]
    return {"id": reply_id, "type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}


def reply_events(protocol, text):
    """The first two carry reasoning and half of the text."""
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    if protocol == "chat":
        deltas = [{"reasoning_content": "Private musing."}, *({"content": half} for half in halves)]
        choices = [*({"index": 0, "delta": delta} for delta in deltas), {"index": 0, "finish_reason": "stop"}]
        usage = {"choices": [], "usage": {"total_tokens": 9}}
        return [*(event({"choices": [each]}) for each in choices), event(usage), b"data: [DONE]\n\n"]
    if protocol == "responses":
        events = [{"type": "response.reasoning_text.delta", "delta": "Private musing."}]
        events += [{"type": "response.output_text.delta", "delta": half} for half in halves]
        return [*map(event, events), event({"type": "response.completed", "response": whole_reply(protocol, text)})]
    deltas = [{"type": "thinking_delta", "thinking": "Private musing."}]
    deltas += [{"type": "text_delta", "text": half} for half in halves]
    events = [{"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas]
    events += [{"type": "ping"}, {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}]
    return [*map(event, events), event({"type": "message_stop"})]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        received = Received(self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.server.received.append(received)
        answer = self.server.script.pop(0) if self.server.script else self._usual_answer(received)
        with suppress(ConnectionError):
            self._send(answer, received)

    do_GET = do_POST

    def _usual_answer(self, received):
        if self.server.real:
            real = httpx2.request(
                self.command, self.server.real + self.path, content=received.raw, timeout=120, trust_env=False
            )
            return Answer([real.content], real.status_code, {"Content-Type": real.headers["content-type"]})
        protocol = next((name for name, path in PATHS.items() if self.path.startswith(path)), None)
        if protocol is None:
            return json_answer({"data": []})
        if received.body.get("stream"):
            return Answer(reply_events(protocol, "Très bien."))
        return json_answer(whole_reply(protocol, "Très bien."))

    def _send(self, answer, received):
        if answer.status:
            self.send_response(answer.status)
            for name, value in (answer.headers | {"Transfer-Encoding": "chunked"}).items():
                self.send_header(name, value)
            self.end_headers()
        for step in answer.steps:
            if isinstance(step, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(step), step))
            elif isinstance(step, threading.Event):
                step.wait(60)
            else:
                if step == STALL and not self.connection.recv(1):
                    received.hung_up.set()
                self.close_connection = True
                with suppress(OSError):
                    self.connection.shutdown(socket.SHUT_RDWR)
                return
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_upstream(real=None):
    """Has `url`, `received`, `script` (the next answers) and `settings`, which point a gateway at it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.received, server.script, server.real = [], [], real
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.settings = {
            "openai_upstream_url": f"{server.url}/v1",
            "openai_upstream_key": "upstream-key-for-openai",
            "anthropic_upstream_url": server.url,
            "anthropic_upstream_key": "upstream-key-for-anthropic",
        }
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
