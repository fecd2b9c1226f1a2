"""What a row of the report is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

POOL_NAMES = {
    "libpool": "libpool",
    "libpool-cpp": "libpool.hpp",
    "jdk": "JDK executor",
    "forkjoin": "ForkJoinPool",
    "tbb": "oneTBB",
    "asio": "Asio",
    "glib": "GLib",
    "eigen": "Eigen",
    "rayon": "rayon",
    "folly": "folly",
    "taskflow": "Taskflow",
    "openmp": "OpenMP",
    "threads": "plain threads",
}


class Condition(Enum):
    QUIET = "quiet"
    ONE_CPU = "one CPU"
    BUSY_NEIGHBOUR = "busy neighbour"


@dataclass(frozen=True)
class Run:
    """One process. Rows that name the same run share its figures."""

    pool: str
    workload: str
    settings: tuple[tuple[str, int], ...]
    condition: Condition = Condition.QUIET

    def on(self, pool: str) -> "Run":
        return replace(self, pool=pool)

    def arguments(self) -> list[str]:
        return [self.workload, *(f"{name}={value}" for name, value in self.settings)]


@dataclass(frozen=True)
class Target:
    """A comparison with the best of some peers, or with any one other run. Lower figures are better."""

    text: str = ""
    least_ratio: float | None = None  # their figure divided by ours
    most: float | None = None  # a limit on our own figure
    among: tuple[str, ...] | None = None  # None: all of the row's peers
    against: Run | None = None
    against_name: str = ""


@dataclass(frozen=True)
class Row:
    title: str
    run: Run
    peers: tuple[str, ...]
    targets: tuple[Target, ...] = (Target(),)
    metric: str = "ns"
    headline: bool = False  # in the chart, against the best of all its peers

    def runs(self) -> Iterator[Run]:
        yield self.run
        yield from (self.run.on(peer) for peer in self.peers)
        yield from (target.against for target in self.targets if target.against)


Figures = dict[Run, dict[str, list[float]]]
"""For each run and metric, one sample from each repetition."""
