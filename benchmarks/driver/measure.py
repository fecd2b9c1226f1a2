"""Runs the pools' programs and collects what they print."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from model import Condition, Figures, Run

JVM_POOLS = ("jdk", "forkjoin")
# The throughput collector and a fixed heap, whose pages the first two passes have already touched.
JVM_OPTIONS = ("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xmn400m", "-XX:-UsePerfData")
TIMEOUT_SECONDS = 120
# What the dynamic loader says of a library that is older than the program.
MISSING_FUNCTION = re.compile(r"undefined symbol: libpool_|version .?LIBPOOL_\S+ not found")


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Programs:
    directory: Path
    baseline: Path | None  # the directory of another libpool.so

    def path_of(self, pool: str) -> Path:
        if pool in JVM_POOLS:
            return self.directory / "jdk" / "Bench.class"
        if pool == "rayon":
            return self.directory / "rayon" / "release" / "bench-rayon"
        return self.directory / f"bench-{pool}"

    def command_of(self, run: Run) -> list[str]:
        program = self.path_of(run.pool)
        command = [str(program)]
        if run.pool in JVM_POOLS:
            command = ["java", *JVM_OPTIONS, "-cp", str(program.parent), program.stem, run.pool]
        if run.baseline:
            command = ["env", f"LD_LIBRARY_PATH={self.baseline}", *command]
        if run.workload == "allocations":
            command = ["env", f"LD_PRELOAD={self.directory / 'count_allocations.so'}", *command]
        if run.condition is Condition.ONE_CPU:
            command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
        return command + run.arguments()


@contextmanager
def neighbours_of(run: Run) -> Iterator[None]:
    if run.condition is not Condition.BUSY_NEIGHBOUR:
        yield
        return
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()


def measure_once(programs: Programs, run: Run) -> dict[str, float]:
    command = programs.command_of(run)
    try:
        with neighbours_of(run):
            done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise RunFailed(error) from error
    if done.returncode != 0:
        raise RunFailed(f"{' '.join(command)} ended with status {done.returncode}\n{done.stderr}")
    return {metric: float(value) for metric, value in map(str.split, done.stdout.splitlines())}


def measure(programs: Programs, runs: Sequence[Run], repetitions: int, verbose: bool) -> tuple[Figures, list[Run]]:
    """Each repetition makes every run once, so that the machine's drift falls on all pools alike.

    Returns the figures and the runs that failed. A run that fails even once has no figures; the others go on.
    A baseline that lacks a function has no figures for that run either, but has not failed.
    """
    figures: Figures = {run: {} for run in runs}
    failed = []
    for repetition in range(1, repetitions + 1):
        print(f"Repetition {repetition} of {repetitions}: {len(figures)} processes", file=sys.stderr)
        for run in list(figures):
            start = time.monotonic()
            try:
                metrics = measure_once(programs, run)
            except RunFailed as error:
                del figures[run]
                if not (run.baseline and MISSING_FUNCTION.search(str(error))):
                    print(error, file=sys.stderr)
                    failed.append(run)
                continue
            for metric, value in metrics.items():
                figures[run].setdefault(metric, []).append(value)
            if verbose:
                print(f"{time.monotonic() - start:6.2f} s", *programs.command_of(run), metrics, file=sys.stderr)
    return figures, failed
