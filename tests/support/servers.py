"""A Redis and a Postgres of the test's own, on loopback, each with a password."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.dagster_ui import free_port, is_listening, running, wait_for


def program(name):
    """Debian keeps Postgres's programs off PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return str(found or pytest.skip(f"{name} is not installed"))


@contextmanager
def redis_server(folder, password):
    """Yields its port. Every write is kept in `folder/appendonlydir`."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--dir", folder]
    journal = ["--save", "", "--appendonly", "yes", "--appendfsync", "no"]
    with running([program("redis-server"), *options, *journal], folder / "redis.log"):
        wait_for(lambda: is_listening(port))
        yield port


@contextmanager
def postgres_server(log, password):
    """Yields its port. The user is aki."""
    initdb, postgres, is_ready = map(program, ("initdb", "postgres", "pg_isready"))
    port = free_port()
    # Postgres will not run as root, and its own user cannot enter pytest's folders.
    as_owner = ["runuser", "-u", "postgres", "--"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as scratch:
        data, secret = Path(scratch, "data"), Path(scratch, "password")
        secret.write_text(password)
        if as_owner:
            shutil.chown(scratch, "postgres")
        create = [initdb, "-D", data, "-U", "aki", "--pwfile", secret, "-A", "password", "-E", "UTF8", "--no-sync"]
        subprocess.run([*as_owner, *create], cwd=scratch, check=True, capture_output=True)
        with running([*as_owner, postgres, "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"], log):
            wait_for(lambda: subprocess.run([is_ready, "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0)
            pid_file = data / "postmaster.pid"
            try:
                yield port
            finally:
                # With SIGTERM it would wait for its clients.
                os.kill(int(pid_file.read_text().split()[0]), signal.SIGINT)
                wait_for(lambda: not pid_file.exists())
