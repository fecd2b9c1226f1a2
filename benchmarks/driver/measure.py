"""Runs the pools' programs and collects what they print."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from model import Condition, Figures, Run

JVM_POOLS = ("jdk", "forkjoin")
# The throughput collector and a fixed heap, whose pages the first two passes have already touched.
JVM_OPTIONS = ("-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xmn400m", "-XX:-UsePerfData")
TIMEOUT_SECONDS = 120


class RunFailed(Exception):
    pass


def program_of(programs: Path, pool: str) -> Path:
    if pool in JVM_POOLS:
        return programs / "jdk" / "Bench.class"
    if pool == "rayon":
        return programs / "rayon" / "release" / "bench-rayon"
    return programs / f"bench-{pool}"


def command_of(programs: Path, run: Run) -> list[str]:
    program = program_of(programs, run.pool)
    command = [str(program)]
    if run.pool in JVM_POOLS:
        command = ["java", *JVM_OPTIONS, "-cp", str(program.parent), program.stem, run.pool]
    if run.workload == "allocations":
        command = ["env", f"LD_PRELOAD={programs / 'count_allocations.so'}", *command]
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


def measure_once(programs: Path, run: Run) -> dict[str, float]:
    command = command_of(programs, run)
    try:
        with neighbours_of(run):
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise RunFailed(error) from error
    return {metric: float(value) for metric, value in map(str.split, done.stdout.splitlines())}


def measure(programs: Path, runs: Sequence[Run], repetitions: int, verbose: bool) -> Figures:
    """Each repetition makes every run once, so that the machine's drift falls on all pools alike.

    A run that fails even once is reported and has no figures; the others go on.
    """
    figures: Figures = {run: {} for run in runs}
    for repetition in range(1, repetitions + 1):
        print(f"Repetition {repetition} of {repetitions}: {len(figures)} processes", file=sys.stderr)
        for run in list(figures):
            start = time.monotonic()
            try:
                metrics = measure_once(programs, run)
            except RunFailed as error:
                print(error, file=sys.stderr)
                del figures[run]
                continue
            for metric, value in metrics.items():
                figures[run].setdefault(metric, []).append(value)
            if verbose:
                print(f"{time.monotonic() - start:6.2f} s", *command_of(programs, run), metrics, file=sys.stderr)
    return figures
