"""Runs a command, and takes its time and its peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

_RUNS = 7
_ENOUGH = 8.0  # seconds on one case, after which fewer runs will do

# A child's peak starts at the size of the process that forked it, so a small one does that.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - began
open(sys.argv[1], "w").write(f"{seconds} {usage.ru_maxrss} {os.waitstatus_to_exitcode(status)}")
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(
    command: Sequence[str | os.PathLike[str]],
    folder: Path,
    before: Callable[[], object] = lambda: None,
) -> Cost:
    """The median time and the highest peak. `before` sets up each run, and is not timed."""
    costs: list[Cost] = []
    began = time.monotonic()
    while len(costs) < _RUNS and (not costs or time.monotonic() - began < _ENOUGH):
        before()
        costs.append(once(command, folder))
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def once(command: Sequence[str | os.PathLike[str]], folder: Path) -> Cost:
    with tempfile.NamedTemporaryFile("r") as report:
        launch = reporting(report.name, command)
        done = subprocess.run(launch, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        cost, status = reported(report.read())
    if status:
        raise SystemExit(f"{command} exited {status}:\n{done.stderr.decode()[-2000:]}")
    return cost


def reporting(report: str, command: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Wrap a command, so that its cost and its exit status are written to a file when it ends."""
    return [sys.executable, "-S", "-c", _LAUNCHER, report, *map(os.fspath, command)]


def reported(text: str) -> tuple[Cost, int]:
    seconds, peak, status = text.split()
    return Cost(float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)), int(status)
