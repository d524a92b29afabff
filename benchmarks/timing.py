"""Timing two things side by side."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from checks.tools import COMMAND


def medians(*works, rounds=5, warm_up=True):
    """Each work's median seconds and last result. They take turns, after one round to warm up."""
    seconds, results = [[] for _ in works], [None] * len(works)
    for _ in range(rounds + warm_up):
        for i, work in enumerate(works):
            started = time.perf_counter()
            results[i] = work()
            seconds[i].append(time.perf_counter() - started)
    return [statistics.median(times[-rounds:]) for times in seconds], results


def fresh_run(config, scratch, *options):
    """The whole process, into a new folder within `scratch`, which it returns."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    subprocess.run(
        [*COMMAND, "run", config, "--out", out, *options], check=True, capture_output=True
    )
    return out
