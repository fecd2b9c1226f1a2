"""The report, in Markdown."""

from collections.abc import Sequence

from comparison import compare, median_of
from model import POOL_NAMES, Figures, Row

UNITS = {
    "ns": "ns",
    "us": "us",
    "p50_us": "p50 us",
    "p99_us": "p99 us",
    "cpu_us": "CPU us",
    "wake_ups": "wake-ups",
    "bytes": "bytes",
    "kept_mib": "MiB kept",
    "allocations": "allocations",
}


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(lines: Sequence[Sequence[str]], numeric: set[int]) -> str:
    """The first line is the heading. Columns are padded, so that the table reads in a terminal too."""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + (":" if index in numeric else "-") for index, width in enumerate(widths)]

    def render(cells: Sequence[str]) -> str:
        padded = (
            cell.rjust(widths[index]) if index in numeric else cell.ljust(widths[index])
            for index, cell in enumerate(cells)
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(render, [lines[0], rule, *lines[1:]]))


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def best_peer_table(rows: Sequence[Row], figures: Figures) -> str:
    with_baseline = any(run.baseline for run in figures)
    lines = [["Workload", "Unit", "libpool", "Best peer", "Its figure", "Ratio"]]
    if with_baseline:
        lines[0] += ["Baseline", "Its ratio"]
    for row in rows:
        found = compare(figures, row)
        line = [row.title, UNITS[row.metric], number(found.ours), found.best_peer or ""]
        for other in (found.theirs, found.baseline) if with_baseline else (found.theirs,):
            line += [number(other), ratio(found.ratio_to(other))]
        lines.append(line)
    return table(lines, {2, 4, 5, 6, 7})


def pools_table(rows: Sequence[Row], figures: Figures) -> str:
    peers = [pool for pool in POOL_NAMES if any(pool in row.peers for row in rows)]
    lines = [["Workload", "Unit", "libpool", "Its range", *(POOL_NAMES[peer] for peer in peers)]]
    for row in rows:
        samples = figures[row.run][row.metric] if row.run in figures else []
        spread = f"{number(min(samples))} to {number(max(samples))}" if samples else ""
        medians = (median_of(figures, row.run.on(peer), row.metric) if peer in row.peers else None for peer in peers)
        ours = median_of(figures, row.run, row.metric)
        lines.append([row.title, UNITS[row.metric], number(ours), spread, *map(number, medians)])
    return table(lines, set(range(2, len(lines[0]))))


def report(rows: Sequence[Row], figures: Figures, setting: str) -> str:
    parts = [f"{setting}. Lower figures are better. The ratio is the peer's figure divided by libpool's."]
    for heading, main in (("Main rows", True), ("Other rows", False)):
        if chosen := [row for row in rows if row.main == main]:
            parts += [f"## {heading}", best_peer_table(chosen, figures)]
    parts += ["## Every pool", pools_table(rows, figures)]
    return "\n\n".join(parts) + "\n"
