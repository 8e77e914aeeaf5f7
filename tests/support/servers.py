"""Real PostgreSQL and MongoDB servers, which `.ci/databases` installs. For slow tests only."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymongo

from tests.support.needs import need

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsb-tests"
POSTGRES, MONGO = CACHE / "postgresql" / "bin", CACHE / "mongodb" / "bin"
SECONDS_TO_START = 120


def _run(*command, text=None):
    done = subprocess.run(list(map(str, command)), input=text, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@dataclass
class Postgres:
    socket_folder: str

    def run(self, program, *arguments, text=None):
        return _run(POSTGRES / program, "-h", self.socket_folder, "-U", "postgres", *arguments, text=text)

    def sql(self, database, script):
        return self.run("psql", "-XqtA", "-v", "ON_ERROR_STOP=1", database, text=script).strip()


@contextmanager
def postgres_server():
    """It listens on a unix socket only."""
    need((POSTGRES / "postgres").exists(), "PostgreSQL is not installed: run .ci/databases")
    # PostgreSQL does not run as root.
    as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.getuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        data = ("--pgdata", f"{folder}/data")
        _run(*as_user, POSTGRES / "initdb", *data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        control = (*as_user, POSTGRES / "pg_ctl", *data, "--timeout", SECONDS_TO_START)
        _run(*control, "--log", f"{folder}/log", "-o", f"-h '' -k {folder} -F", "start")
        try:
            yield Postgres(folder)
        finally:
            _run(*control, "--mode", "immediate", "stop")


@dataclass
class Mongo:
    client: pymongo.MongoClient
    port: int

    def run(self, program, *arguments):
        return _run(MONGO / program, "--host", f"127.0.0.1:{self.port}", *arguments)


@contextmanager
def mongo_server():
    need((MONGO / "mongod").exists(), "MongoDB is not installed: run .ci/databases")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = [MONGO / "mongod", "--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", str(port)]
        command += ["--nounixsocket", "--wiredTigerCacheSizeGB", "0.25"]
        options = {
            "serverSelectionTimeoutMS": 1000 * SECONDS_TO_START,
            "datetime_conversion": "DATETIME_AUTO",
        }
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                with pymongo.MongoClient("127.0.0.1", port, **options) as client:
                    client.admin.command("ping")
                    yield Mongo(client, port)
            finally:
                process.kill()
