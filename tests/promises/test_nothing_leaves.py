"""With the model cached, everyday use opens no outside connection and looks up no name.

System calls are traced, since a native library's telemetry would slip past anything inside Python.
"""

import json
import re
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest

from tests.support.clients import COMMAND
from tests.support.programs import free_port, installed
from tests.support.wire import Wire

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace exists only on Linux.")

# What a look-up touches, besides a DNS server.
_RESOLVER = re.compile(r'"/etc/(?:resolv\.conf|hosts)"|systemd/resolve')


class Traced:
    def __init__(self, folder):
        self.log = folder / "calls.log"
        calls = "trace=connect,sendto,sendmsg,sendmmsg,openat"
        self.strace = [
            installed("strace", "strace") / "strace",
            "-f",
            "--seccomp-bpf",
            "-qq",
            "-A",
            "-o",
            self.log,
            "-e",
            calls,
        ]

    def run(self, *command, **options):
        return subprocess.run(
            [*self.strace, *command], check=True, capture_output=True, encoding="utf-8", **options
        ).stdout

    def contacts(self):
        calls = self.log.read_text(errors="replace")
        addresses = re.findall(r'sin6?_port=htons\((\d+)\).*?"([\da-f.:]+)"', calls)
        return {f"{host}:{port}" for port, host in addresses} | set(_RESOLVER.findall(calls))


def test_the_trace_sees_a_connection_and_a_look_up(tmp_path, endpoint):
    traced = Traced(tmp_path)
    traced.run(sys.executable, "-c", f"import socket; socket.create_connection(('localhost', {endpoint.server_port}))")
    assert traced.contacts() >= {f"127.0.0.1:{endpoint.server_port}", '"/etc/hosts"'}


def test_everyday_use_contacts_nothing_but_the_configured_database(home, tmp_path):
    traced = Traced(tmp_path)
    # As a user would have it, without this machine's own opt-outs.
    environment = {name: value for name, value in home.environment().items() if not name.startswith(("HF_", "ORT_"))}
    (tmp_path / "note.md").write_text("The kiln is fixed.")

    def run(*arguments, **options):
        return traced.run(*COMMAND, *arguments, env=environment, **options)

    with Wire(environment, command=[*traced.strace, *COMMAND]) as server:
        saved = server.greet().call("remember", content="The spare key is under the fern")
        server.call("log_conversation", messages=[{"role": "user", "content": "I use ghp_" + "a1B2c3D4e5F6" * 3}])
        assert "notice" not in server.call("recall", query="where is the spare key")["meta"]
        server.hang_up()
    asked = "Where do I keep the spare key to my house?"
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "/", "prompt": asked}
    assert "fern" in run("hook", input=json.dumps(prompt))
    for command in (["import", tmp_path / "note.md"], ["nightly"], ["doctor"], ["forget", saved["id"], "--permanent"]):
        run(*command)
    serve_one_page(traced, environment)

    assert traced.contacts() == ({urlsplit(home.database_url).netloc.partition("@")[2]} if home.database_url else set())


def serve_one_page(traced, environment):
    port = free_port()
    with psutil.Popen([*traced.strace, *COMMAND, "serve", "--port", str(port)], env=environment) as tracer:
        try:
            while tracer.poll() is None:
                try:
                    httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).raise_for_status()
                    return
                except httpx2.ConnectError:
                    time.sleep(0.1)
            pytest.fail("serve ended")
        finally:
            for child in tracer.children():
                child.terminate()
