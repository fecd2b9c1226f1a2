"""Compares libpool's median with those of its peers and of the baseline."""

from dataclasses import dataclass
from statistics import median

from model import Figures, Row, Run


@dataclass(frozen=True)
class Comparison:
    """A field is None if what it needs was not measured."""

    ours: float | None
    best_peer: str | None
    theirs: float | None
    baseline: float | None

    def ratio_to(self, other: float | None) -> float | None:
        """Above 1 if libpool is better. None if a figure is missing or zero."""
        return other / self.ours if self.ours and other else None


def median_of(figures: Figures, run: Run, metric: str) -> float | None:
    return median(figures[run][metric]) if run in figures else None


def compare(figures: Figures, row: Row) -> Comparison:
    medians = {name: median(figures[run][row.metric]) for name, run in row.rivals().items() if run in figures}
    best_peer = min(medians, key=medians.__getitem__, default=None)
    return Comparison(
        ours=median_of(figures, row.run, row.metric),
        best_peer=best_peer,
        theirs=medians[best_peer] if best_peer else None,
        baseline=median_of(figures, row.run.on_baseline(), row.metric),
    )
