"""Times libpool beside its peers and prints a Markdown report. Fails if a run fails, never for a missed target."""

import argparse
import os
import platform
import re
import sys
from dataclasses import replace
from pathlib import Path

from catalogue import all_rows
from chart import chart
from measure import measure, program_of
from model import POOL_NAMES, Row, Run
from tables import report

SMOKE_LIMITS = {"tasks": 200, "queued": 100, "items": 100, "burst": 20, "pause_us": 100}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    add("-w", "--workload", action="append", metavar="REGEX", help="only rows whose title or workload matches")
    add("-p", "--pool", action="append", choices=POOL_NAMES, metavar="POOL", help="only these of: %(choices)s")
    add("-r", "--runs", type=int, default=5, metavar="N", help="repetitions of each measurement (default: 5)")
    add("-o", "--output", type=Path, metavar="DIR", help="also write benchmark.md and benchmark.svg there")
    add("-v", "--verbose", action="store_true", help="show each command, its duration and its figures")
    add("--smoke", action="store_true", help="each workload once on each pool, too small to mean anything")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    try:
        options.patterns = [re.compile(pattern) for pattern in options.workload or [""]]
    except re.error as error:
        parser.error(f"--workload: {error}")
    return options


def shrunk(run: Run) -> Run:
    return replace(
        run, settings=tuple((name, min(value, SMOKE_LIMITS.get(name, value))) for name, value in run.settings)
    )


def smoke_rows(rows: list[Row]) -> list[Row]:
    """The first row of each workload and metric, with few tasks."""
    firsts: dict[tuple[str, str, str], Row] = {}
    for row in rows:
        firsts.setdefault((row.run.pool, row.run.workload, row.metric), row)
    return [
        replace(
            row,
            run=shrunk(row.run),
            targets=tuple(replace(target, against=target.against and shrunk(target.against)) for target in row.targets),
        )
        for row in firsts.values()
    ]


def describe_setting(repetitions: int) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    runs = f"medians of {repetitions} interleaved runs" if repetitions > 1 else "one run"
    return f"{len(os.sched_getaffinity(0))} CPUs of {processor}, {runs}"


def main() -> int:
    options = parse_options()
    programs = options.programs.resolve()
    wanted = options.pool or list(POOL_NAMES)
    pools = [pool for pool in wanted if program_of(programs, pool).exists()]
    absent = [POOL_NAMES[pool] for pool in wanted if pool not in pools]
    rows = [
        replace(row, peers=tuple(peer for peer in row.peers if peer in pools))
        for row in all_rows()
        if any(pattern.search(row.title) or pattern.fullmatch(row.run.workload) for pattern in options.patterns)
    ]
    if options.smoke:
        rows = smoke_rows(rows)
    runs = list(dict.fromkeys(run for row in rows for run in row.runs() if run.pool in pools))
    if not runs:
        print("No measurement matches these filters among the pools that are built.", file=sys.stderr)
        return 2
    if options.output:
        options.output.mkdir(parents=True, exist_ok=True)

    repetitions = 1 if options.smoke else options.runs
    figures = measure(programs, runs, repetitions, options.verbose)

    setting = "Smoke run: the figures mean nothing" if options.smoke else describe_setting(repetitions)
    markdown = report(rows, figures, setting)
    if absent:
        markdown += f"\nNot built, and so not measured: {', '.join(absent)}.\n"
    failed = [run for run in runs if run not in figures]
    for run in failed:
        markdown += f"\n**Failed:** {POOL_NAMES[run.pool]}, `{' '.join(run.arguments())}`, {run.condition.value}.\n"
    print(markdown, end="")
    svg = chart(rows, figures, setting)
    if options.output:
        (options.output / "benchmark.md").write_text(markdown)
        if svg:
            (options.output / "benchmark.svg").write_text(svg)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
