"""The main rows' ratios as an SVG bar chart. Bars grow from 1x on a logarithmic scale, so a loss shows like a win."""

import math
from collections.abc import Sequence
from html import escape

from comparison import compare
from model import Figures, Row
from tables import UNITS, number

WIDTH = 880
PLOT_LEFT, PLOT_RIGHT, PLOT_TOP = 240, 640, 92
LINE_HEIGHT, BAR_HEIGHT = 28, 16
LABEL_ROOM = 48
INK, FAINT_INK, GRID, FASTER, SLOWER = "#1f2328", "#59636e", "#d8dee4", "#1f6feb", "#d1680f"


def text(x: float, y: float, content: str, anchor: str = "start", fill: str = INK, size: int = 13) -> str:
    style = f'text-anchor="{anchor}" fill="{fill}" font-size="{size}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"/>'


def chart(rows: Sequence[Row], figures: Figures, setting: str) -> str | None:
    """None if no main row was measured beside a peer."""
    comparisons = [(row, compare(figures, row)) for row in rows if row.main]
    bars = [(row, found, ratio) for row, found in comparisons if (ratio := found.ratio_to(found.theirs))]
    if not bars:
        return None
    powers = [math.log2(ratio) for _, _, ratio in bars]
    lowest, highest = math.floor(min(0, *powers)), math.ceil(max(1, *powers))
    left, right = PLOT_LEFT + LABEL_ROOM, PLOT_RIGHT - LABEL_ROOM
    bottom = PLOT_TOP + LINE_HEIGHT * len(bars)

    def x_of(ratio: float) -> float:
        return left + (right - left) * (math.log2(ratio) - lowest) / (highest - lowest)

    shapes = [
        box(0, 0, WIDTH, bottom + 16, "#ffffff"),
        text(16, 30, "libpool's speed as a multiple of the best peer's", size=18),
        text(16, 52, f"{setting}. Logarithmic scale.", fill=FAINT_INK),
        text(PLOT_RIGHT + 8, PLOT_TOP - 8, "libpool against that peer", fill=FAINT_INK),
    ]
    for power in range(lowest, highest + 1):
        x = x_of(2.0**power)
        shapes.append(box(x - 0.5, PLOT_TOP, 1, bottom - PLOT_TOP, GRID if power else INK))
        shapes.append(text(x, PLOT_TOP - 8, f"{2**power}x" if power >= 0 else f"1/{2**-power}", "middle", FAINT_INK))
    for index, (row, found, ratio) in enumerate(bars):
        middle = PLOT_TOP + LINE_HEIGHT * (index + 0.5)
        start, end = sorted((x_of(1), x_of(ratio)))
        faster = ratio >= 1
        label = f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"
        detail = f"{number(found.ours)} against {number(found.theirs)} {UNITS[row.metric]}, {found.best_peer}"
        shapes += [
            text(PLOT_LEFT - 8, middle + 4, row.title, "end"),
            box(start, middle - BAR_HEIGHT / 2, end - start, BAR_HEIGHT, FASTER if faster else SLOWER),
            text(end + 5 if faster else start - 5, middle + 4, label, "start" if faster else "end"),
            text(PLOT_RIGHT + 8, middle + 4, detail, fill=FAINT_INK, size=12),
        ]
    size = f'width="{WIDTH}" height="{bottom + 16}" viewBox="0 0 {WIDTH} {bottom + 16}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Helvetica, Arial, sans-serif">'
    return "\n".join([opening, *shapes, "</svg>\n"])
