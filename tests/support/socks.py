"""A SOCKS5 proxy that takes every connection to one local server, whatever name was asked for."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class _Handler(BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\x05\x00")
        wish = client.recv(262)
        self.server.asked_for.append(wish[5 : 5 + wish[4]].decode())
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as target, suppress(OSError):
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            while data := (ready := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if ready is client else client).sendall(data)


@contextmanager
def socks_proxy(target_url):
    """Has `asked_for`, the names, and `variables`, which send a process through it."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.daemon_threads = True
        proxy.target_port, proxy.asked_for = urlsplit(target_url).port, []
        address = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        proxy.variables = {"all_proxy": address, "http_proxy": "", "https_proxy": ""}
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
