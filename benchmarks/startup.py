"""`aki --help`, and a run of every study with nothing to do, beside importing Dagster.

python -m benchmarks.startup

$AKI_DATA must be up to date. Each figure is the fastest of three.
"""

import sys
from pathlib import Path

from benchmarks.measure import measure, print_comparison

AKI = Path(sys.executable).with_name("aki")
COMMANDS = {
    "import dagster": [sys.executable, "-c", "import dagster"],
    "aki --help": [AKI, "--help"],
    "aki run": [AKI, "run"],
}

if __name__ == "__main__":
    runs = {name: [measure(command) for _ in range(3)] for name, command in COMMANDS.items()}
    print_comparison("Start-up", {name: min(three, key=lambda run: run.wall_seconds) for name, three in runs.items()})
