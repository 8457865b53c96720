"""A throw-away PostgreSQL server with pgvector."""

import os
import shutil
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

from tests.support.programs import free_port, installed

# PostgreSQL refuses to run as root.
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def postgres_programs():
    # Root's cache folder is closed to the user that the server then runs as.
    name = Path(tempfile.gettempdir(), "remembrancer-tests-postgres") if IS_ROOT else "postgres"
    return installed(name, "postgresql=18.6", "pgvector=0.8.1")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Cluster:
    def __init__(self, *options):
        self.folder = Path(tempfile.mkdtemp(prefix="remembrancer-pg-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self.options = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", *options)
        self.programs = postgres_programs()
        if IS_ROOT:
            shutil.chown(self.folder, "nobody")

    def run(self, program, *arguments):
        command = [self.programs / program, *map(str, arguments)]
        user = "nobody" if IS_ROOT else None
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self.folder, user=user)

    def create(self):
        self.run("initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        return self.start()

    def standby(self):
        """A running copy that follows this server."""
        copy = Cluster()
        copy.run("pg_basebackup", "-d", self.url(), "-D", copy.data, "-R", "--checkpoint=fast", "--no-sync")
        return copy.start()

    def promote(self):
        self.run("pg_ctl", "-D", self.data, "-w", "promote")

    def configure(self, **settings):
        for name, value in settings.items():
            self.execute(f"ALTER SYSTEM SET {name} = '{value}'")
        self.execute("SELECT pg_reload_conf()")
        wait_until(lambda: all(self.execute(f"SHOW {name}") == [(value,)] for name, value in settings.items()))

    def start(self):
        options = f"-p {self.port} " + " ".join(f"-c {option}" for option in self.options)
        self.run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-w", "start", "-o", options)
        return self

    def stop(self, mode="immediate"):
        self.run("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop")

    def remove(self):
        if (self.data / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def execute(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return name
