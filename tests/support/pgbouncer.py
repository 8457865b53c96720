"""A real PgBouncer in transaction mode. conda-forge has none, so it comes from the PATH or from Debian."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from tests.support.postgres import IS_ROOT, wait_until
from tests.support.programs import TEST_CACHE, free_port

UNPACKED = TEST_CACHE / "pgbouncer"


def _program():
    if found := shutil.which("pgbouncer"):
        return found
    assert shutil.which("apt-get"), "Install pgbouncer and put it on the PATH."
    TEST_CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(TEST_CACHE / "pgbouncer.lock"):
        if not UNPACKED.exists():
            _unpack()
    return UNPACKED / "usr" / "sbin" / "pgbouncer"


def _unpack():
    """Needs no privileges, and installs nothing on the system."""
    with tempfile.TemporaryDirectory(dir=TEST_CACHE) as folder:
        Path(folder, "partial").mkdir()
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}", "-o", f"Dir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=True)
        libraries = "?and(?reverse-depends(?exact-name(pgbouncer)),?or(?name(^libevent),?name(^libc.*ares)))"
        subprocess.run([*apt, "download", "pgbouncer", libraries], check=True, cwd=folder)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, Path(folder, "root")], check=True)
        Path(folder, "root").rename(UNPACKED)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pgbouncer(cluster, database, connections):
    """The URL of `database` through a pool of so many server connections."""
    port = free_port()
    file = cluster.folder / f"pgbouncer-{port}.ini"
    file.write_text(
        f"[databases]\n{database} = host=127.0.0.1 port={cluster.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        f"pool_mode = transaction\ndefault_pool_size = {connections}\nserver_round_robin = 1\n"
    )
    command = [_program(), "--quiet", *(["--user", "nobody"] if IS_ROOT else []), file]
    libraries = os.pathsep.join({str(library.parent) for library in UNPACKED.rglob("*.so*")})
    with subprocess.Popen(command, env=os.environ | {"LD_LIBRARY_PATH": libraries}) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_listening(port))
            yield f"postgresql://postgres@127.0.0.1:{port}/{database}"
        finally:
            process.kill()
