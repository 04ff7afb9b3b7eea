"""Measure rival ways of doing one job, each in a fresh process, and print them side by side."""

import json
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object] | Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    wall_seconds: float
    cpu_seconds: float
    """User and system time of every thread, and of the child processes that were waited for."""
    peak_megabytes: float
    """Peak resident memory of the largest single process, interpreter and imports included."""
    result: object = None
    """What a callable returned."""


def measure(work: Work, *, warm_up: Callable[[], object] | None = None) -> Measurement:
    """Run a command, or a callable that can be pickled, in a fresh process.

    A command is timed whole. A callable is timed after its module's imports, and after `warm_up` in the same process.
    """
    if callable(work):
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_measure_here, work, warm_up).result()
    # A child's peak memory starts at its parent's, so a small launcher stands between this process and the command.
    launcher = [sys.executable, "-I", __file__, *map(str, work)]
    return Measurement(*json.loads(subprocess.run(launcher, check=True, stdout=subprocess.PIPE).stdout))


def print_comparison(title: str, sides: Mapping[str, Measurement]) -> None:
    """Print a Markdown table. The ratios compare each side with the first, which is the baseline."""
    baseline = next(iter(sides.values()))
    print(f"### {title}\n")
    print("| | wall, s | CPU, s | peak memory, MB | wall speed-up | CPU speed-up | share of CPU | share of memory |")
    print("|---|" + "--:|" * 7)
    for name, side in sides.items():
        print(
            f"| {name} | {side.wall_seconds:.2f} | {side.cpu_seconds:.2f} | {side.peak_megabytes:,.0f} "
            f"| {baseline.wall_seconds / side.wall_seconds:.1f}x | {baseline.cpu_seconds / side.cpu_seconds:.1f}x "
            f"| {side.cpu_seconds / baseline.cpu_seconds:.1%} | {side.peak_megabytes / baseline.peak_megabytes:.0%} |"
        )
    print(flush=True)


def _measure_here(work: Callable[[], object], warm_up: Callable[[], object] | None = None) -> Measurement:
    if warm_up is not None:
        warm_up()
    wall, cpu = time.perf_counter(), _cpu_seconds()
    result = work()
    wall, cpu = time.perf_counter() - wall, _cpu_seconds() - cpu
    return Measurement(wall, cpu, max(_own_peak_bytes(), _peak_bytes(resource.RUSAGE_CHILDREN)) / 1e6, result)


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _peak_bytes(who: int) -> int:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _own_peak_bytes() -> int:
    status = Path("/proc/self/status")
    if not status.exists():
        return _peak_bytes(resource.RUSAGE_SELF)
    # Unlike getrusage, Linux's VmHWM leaves out what the parent held when it started this process.
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024


if __name__ == "__main__":
    run = _measure_here(lambda: subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL))
    print(json.dumps([run.wall_seconds, run.cpu_seconds, run.peak_megabytes]))
