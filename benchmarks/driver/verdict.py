"""Compares libpool's medians with its peers' and with its targets."""

from dataclasses import dataclass
from statistics import median

from model import POOL_NAMES, Figures, Row, Run, Target


@dataclass(frozen=True)
class Verdict:
    """A field is None if what it needs was not measured, or does not apply."""

    ours: float | None
    rival: str | None
    theirs: float | None
    ratio: float | None
    met: bool | None


def median_of(figures: Figures, run: Run, metric: str) -> float | None:
    return median(figures[run][metric]) if run in figures else None


def judge(figures: Figures, row: Row, target: Target) -> Verdict:
    if target.against:
        rivals = {target.against_name: target.against}
    else:
        rivals = {POOL_NAMES[peer]: row.run.on(peer) for peer in row.peers if peer in (target.among or row.peers)}
    medians = {
        name: value for name, run in rivals.items() if (value := median_of(figures, run, row.metric)) is not None
    }
    rival = min(medians, key=medians.__getitem__, default=None)
    theirs = medians[rival] if rival else None
    ours = median_of(figures, row.run, row.metric)
    ratio = theirs / ours if ours and theirs else None
    met = None
    if target.most is not None and ours is not None:
        met = ours <= target.most
    elif target.least_ratio is not None and ratio is not None:
        met = ratio >= target.least_ratio
    return Verdict(ours, rival, theirs, ratio, met)
