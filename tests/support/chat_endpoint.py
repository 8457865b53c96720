"""A local chat endpoint that can be made to answer anything, fail or hang."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatEndpoint(ThreadingHTTPServer):
    """`answers` maps a schema's name to the reply: text, JSON, or a status to fail with."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = {"Facts": "lorem", "Entry": "lorem"}
        self.requests = []
        self.asked = threading.Event()
        self.answering = threading.Event()
        self.answering.set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
        self.server.asked.set()
        self.server.answering.wait()
        answer = self.server.answers[request["response_format"]["json_schema"]["name"]]
        content = json.dumps(answer) if isinstance(answer, dict) else answer
        body = json.dumps({"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 100}}).encode()
        with suppress(OSError):
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_endpoint():
    with ChatEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
