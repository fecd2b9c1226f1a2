"""The arithmetic behind the report, its layout, the scale and the baseline."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from catalogue import Catalogue
from comparison import Comparison, compare
from measure import Programs, measure
from model import Figures, Row, Run
from tables import report

OURS = Run("libpool", "flood", ())
ROW = Row("flood", OURS, ("jdk", "tbb", "folly"))
FIGURES: Figures = {
    OURS: {"ns": [1, 10, 900]},
    OURS.on("jdk"): {"ns": [50, 2, 40]},
    OURS.on("tbb"): {"ns": [15, 15, 15]},
    OURS.on("eigen"): {"ns": [5, 5, 5]},
}
LOSS = Row("loss", OURS, ("eigen",), main=True)


class ComparisonTest(unittest.TestCase):
    def test_takes_the_best_median_among_the_rows_measured_peers(self) -> None:
        self.assertEqual(compare(FIGURES, ROW), Comparison(10, "oneTBB", 15, None))

    def test_a_row_may_name_any_other_run(self) -> None:
        row = Row("flood", OURS, against=("other", OURS.on("eigen")))
        self.assertEqual(compare(FIGURES, row), Comparison(10, "other", 5, None))

    def test_there_is_no_ratio_without_a_measured_peer(self) -> None:
        comparison = compare(FIGURES, replace(ROW, peers=("folly",)))
        self.assertEqual(comparison, Comparison(10, None, None, None))
        self.assertIsNone(comparison.ratio_to(comparison.theirs))

    def test_the_baseline_does_not_hide_the_best_peer(self) -> None:
        self.assertEqual(compare(FIGURES | {OURS.on_baseline(): {"ns": [8]}}, ROW), Comparison(10, "oneTBB", 15, 8))


class ReportTest(unittest.TestCase):
    def lines_of(self, figures: Figures) -> list[str]:
        lines = report([ROW, LOSS], figures, "").splitlines()
        return [" ".join(line.replace("|", "").split()) for line in lines if line.startswith(("| loss", "| flood"))]

    def test_main_rows_come_first_even_if_lost(self) -> None:
        self.assertEqual(self.lines_of(FIGURES)[:2], ["loss ns 10 Eigen 5 0.50", "flood ns 10 oneTBB 15 1.50"])

    def test_a_baseline_adds_its_figure_and_ratio(self) -> None:
        figures = FIGURES | {OURS.on_baseline(): {"ns": [30.0]}}
        self.assertEqual(self.lines_of(figures)[0], "loss ns 10 Eigen 5 0.50 30 3.00")


class CatalogueTest(unittest.TestCase):
    def test_the_scale_changes_sizes_and_titles_but_not_threads_or_passes(self) -> None:
        rows = {row.title: row for row in Catalogue(1.5).rows()}
        settings = dict(rows["futures, 384 in flight"].run.settings)
        self.assertEqual(settings, {"passes": 3, "workers": 2, "tasks": 600_000, "queued": 384})


class BaselineTest(unittest.TestCase):
    def measure_with(self, script: str) -> tuple[Figures, list[Run]]:
        """Measures a shell script in the place of bench-libpool, with and without a baseline named 7."""
        with tempfile.TemporaryDirectory() as directory:
            program = Path(directory) / "bench-libpool"
            program.write_text(f"#!/bin/sh\n{script}\n")
            program.chmod(0o755)
            return measure(Programs(Path(directory), Path("7")), [OURS, OURS.on_baseline()], 2, verbose=False)

    def test_only_the_baselines_run_gets_its_library(self) -> None:
        figures, _ = self.measure_with('[ "$LD_LIBRARY_PATH" = 7 ] && echo ns 7 || echo ns 1')
        self.assertEqual(figures, {OURS: {"ns": [1, 1]}, OURS.on_baseline(): {"ns": [7, 7]}})

    def test_only_the_baseline_may_lack_a_function(self) -> None:
        for complaint in ("undefined symbol: libpool_new", "version LIBPOOL_9 not found"):
            self.assertEqual(self.measure_with(f"echo {complaint} >&2; exit 1"), ({}, [OURS]))

    def test_any_other_failure_of_the_baseline_counts(self) -> None:
        self.assertEqual(self.measure_with("exit 1"), ({}, [OURS, OURS.on_baseline()]))


if __name__ == "__main__":
    unittest.main()
