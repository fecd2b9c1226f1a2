"""The arithmetic behind the report's ratios and verdicts."""

import unittest

from model import Figures, Row, Run, Target
from verdict import Verdict, judge

OURS = Run("libpool", "flood", ())
ROW = Row("flood", OURS, ("jdk", "tbb", "folly"))
FIGURES: Figures = {
    OURS: {"ns": [1, 10, 900]},
    OURS.on("jdk"): {"ns": [50, 2, 40]},
    OURS.on("tbb"): {"ns": [15, 15, 15]},
    OURS.on("eigen"): {"ns": [5, 5, 5]},
}


class JudgeTest(unittest.TestCase):
    def test_takes_the_best_median_among_the_rows_measured_peers(self) -> None:
        self.assertEqual(judge(FIGURES, ROW, Target(least_ratio=2)), Verdict(10, "oneTBB", 15, 1.5, False))

    def test_a_target_may_name_its_peers(self) -> None:
        target = Target(least_ratio=4, among=("jdk",))
        self.assertEqual(judge(FIGURES, ROW, target), Verdict(10, "JDK executor", 40, 4, True))

    def test_a_target_may_name_any_other_run(self) -> None:
        target = Target(least_ratio=1, against=OURS.on("eigen"), against_name="other")
        self.assertEqual(judge(FIGURES, ROW, target), Verdict(10, "other", 5, 0.5, False))

    def test_a_limit_applies_to_our_own_figure(self) -> None:
        self.assertIs(judge(FIGURES, ROW, Target(most=10)).met, True)
        self.assertIs(judge(FIGURES, ROW, Target(most=9)).met, False)

    def test_there_is_no_verdict_without_a_measured_peer(self) -> None:
        target = Target(least_ratio=2, among=("folly",))
        self.assertEqual(judge(FIGURES, ROW, target), Verdict(10, None, None, None, None))


if __name__ == "__main__":
    unittest.main()
