"""A local embedding endpoint that can be made to fail, hang or change its model."""

import hashlib
import json
import random
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    daemon_threads = True
    dimensions = 8
    seed = "first"
    failing = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.texts = []
        self.answering = threading.Event()
        self.answering.set()

    def vector(self, text):
        numbers = random.Random(hashlib.sha256(f"{self.seed}{text}".encode()).digest())
        return [numbers.gauss(0, 1) for _ in range(self.dimensions)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        self.server.answering.wait()
        data = [{"index": at, "embedding": self.server.vector(text)} for at, text in enumerate(texts)]
        body = json.dumps({"data": data}).encode()
        with suppress(OSError):
            self.send_response(400 if self.server.failing else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def embedding_endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
