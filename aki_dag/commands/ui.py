"""aki ui"""

import os
import socket
import sys

from aki_dag.config import load_config
from aki_dag.errors import AkiError
from aki_dag.orchestration.instance import open_instance
from aki_dag.orchestration.schedules import nightly_refresh

LOOPBACK = "127.0.0.1"


def ui(port: int) -> None:
    """Become `dagster dev`, so that it gets this process's signals and stops its own children."""
    config = load_config()
    nightly_refresh(config.refresh)  # A bad schedule gets a plain message here, and a traceback in the UI.
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise AkiError(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
    open_instance(config).dispose()
    print(f"Dagster is starting on http://{LOOPBACK}:{port} for {config.folder}. Ctrl-C stops it.", flush=True)
    # Dagster reads a .env file and imports modules from the folder that it starts in.
    os.chdir(os.environ["DAGSTER_HOME"])
    options = [
        "--module-name",
        "aki_dag.definitions",
        "--host",
        LOOPBACK,
        "--port",
        str(port),
        "--log-level",
        "warning",
    ]
    environment = {**os.environ, "PYTHONWARNINGS": "ignore", "AKI_DATA": str(config.folder)}
    os.execve(sys.executable, [sys.executable, "-m", "dagster", "dev", *options], environment)
