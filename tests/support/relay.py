"""A TCP relay in front of a test's PostgreSQL, which counts round trips and can break one at a chosen moment."""

import socket
import socketserver
import threading
from contextlib import suppress
from select import select


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = ("127.0.0.1", cluster.port)
        self.requests = 0
        # What happens to the next COMMIT: "request lost" or "reply lost".
        self.fault = None
        self.stays_down_after_fault = False
        self.is_down = False
        # A silenced connection stays open and passes nothing on.
        self.open, self.silenced = set(), set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.server_address[1]}/{database}?sslmode=disable"

    def silence(self):
        self.silenced |= self.open

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        relay.open.add(self)
        with suppress(OSError), socket.create_connection(relay.target) as server:
            while not relay.is_down:
                source = select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                relay.requests += source is client
                if source is client and relay.fault and data.endswith(b"COMMIT\0"):
                    if relay.fault == "reply lost":
                        server.sendall(data)
                        server.recv(1024)
                    relay.fault, relay.is_down = None, relay.stays_down_after_fault
                    return
                if self not in relay.silenced:
                    (server if source is client else client).sendall(data)
