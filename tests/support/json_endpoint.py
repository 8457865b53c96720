"""A local server that answers each JSON request as its subclass says, and can be made to hang."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class JsonEndpoint(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.reply_headers = {}
        self.asked = threading.Event()
        self.answering = threading.Event()
        self.answering.set()

    def note(self, request):
        self.requests.append(request)

    def answer(self, request):
        """The status and the body."""
        raise NotImplementedError

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                self.answering.set()
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.note(request | {"path": self.path, "key": self.headers["Authorization"]})
        self.server.asked.set()
        self.server.answering.wait()
        status, answer = self.server.answer(request)
        body = json.dumps(answer).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            for name, value in self.server.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
