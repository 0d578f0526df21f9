"""Times whole processes, and puts intervals on figures."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import psutil

RESAMPLES = 2000
SECONDS_BETWEEN_SAMPLES = 0.25

T = TypeVar("T")


class Measured(NamedTuple):
    seconds: float
    peak_gb: float
    """Resident memory of the process and its children together."""
    stdout: str
    cpu_seconds: float
    """Unlike `seconds`, nearly the same on a busy machine."""


def measure(command: Sequence[str | Path], env: Mapping[str, str]) -> Measured:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started, peak = time.perf_counter(), 0
        cpu_before = _children_cpu()
        process = subprocess.Popen(command, env={**os.environ, **env}, stdout=stdout, stderr=stderr)
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_BETWEEN_SAMPLES)
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{stderr.read()[-2000:]}")
        return Measured(seconds, peak / 1e9, stdout.read(), _children_cpu() - cpu_before)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def assay(home: Path, *arguments: str | Path, **env: str) -> Measured:
    return measure([sys.executable, "-m", "assay", *arguments], {"ASSAY_HOME": str(home), **env})


def with_interval(items: Sequence[T], statistic: Callable[[Sequence[T]], float], style: str = ".1%") -> str:
    """The statistic, and its 95% bootstrap interval."""
    draws = np.random.default_rng(0).integers(len(items), size=(RESAMPLES, len(items)))
    low, high = np.percentile([statistic([items[index] for index in draw]) for draw in draws], [2.5, 97.5])
    return f"{statistic(items):{style}} ({low:{style}} to {high:{style}}, n={len(items)})"


def share(outcomes: Sequence[float], style: str = ".1%") -> str:
    return with_interval(outcomes, lambda sample: sum(sample) / len(sample), style) if outcomes else "no cases"


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the arguments that every benchmark takes."""
    shared = argparse.ArgumentParser(description=description)
    shared.add_argument("data", type=Path)
    shared.add_argument("--work", type=lambda text: Path(text).resolve(), default=".benchmarks")
    return shared


def report(name: str, figure: object) -> None:
    print(f"{name:<66} {figure}", flush=True)
