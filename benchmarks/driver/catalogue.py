"""Every row of the report: its workload, its peers and its targets. README.md defines the workloads."""

import os
from collections.abc import Iterator

from model import Condition, Row, Run, Target

SLEEPING = ("jdk", "asio", "glib", "folly")
FIFO = (*SLEEPING, "tbb")
GENERAL = (*FIFO, "forkjoin", "eigen", "taskflow")
EVERY = (*GENERAL, "rayon")
NATIVE = ("asio", "glib", "folly", "tbb", "eigen", "taskflow")
TIMERS = ("jdk", "asio")

THOUSAND = 1_000
MILLION = 1_000_000
LEVEL = 0.95
TWICE = Target("2x", 2)


def run(workload: str, condition: Condition = Condition.QUIET, **settings: int) -> Run:
    return Run("libpool", workload, tuple(({"workers": 2} | settings).items()), condition)


def flood(workload: str = "flood", tasks: int = MILLION, submitters: int = 1, **settings: int) -> Run:
    return run(workload, Condition.QUIET, tasks=tasks, submitters=submitters, **settings)


def loop(shape: str, items: int) -> Run:
    return run(f"for-{shape}", workers=len(os.sched_getaffinity(0)), tasks=20 * MILLION, items=items)


FUTURES = run("futures", tasks=200_000)
GROUP = run("group", tasks=500_000)


def floods() -> Iterator[Row]:
    targets = (Target("2x any peer", 2), Target("4x FIFO peers", 4, among=FIFO))
    for workers, submitters in ((1, 1), (2, 1), (4, 4), (16, 16)):
        measured = flood(workers=workers, submitters=submitters)
        yield Row(f"flood {workers}/{submitters}", measured, EVERY, targets, headline=workers in (2, 16))


def features() -> Iterator[Row]:
    def twice(title: str, measured: Run, *peers: str) -> Row:
        return Row(title, measured, peers, (TWICE,), headline=True)

    yield twice("bounded queue", flood("bounded", 300_000, capacity=1024), "jdk", "folly")
    yield twice("priority queue", flood("priority", 200_000, levels=8), "jdk", "folly")
    yield twice("futures", FUTURES, "jdk", "forkjoin", "asio", "folly", "taskflow")
    yield twice("group", GROUP, "jdk", "forkjoin", "tbb", "rayon")
    yield twice("cached pool", run("cached", tasks=5_000, burst=100, pause_us=1000), "jdk")
    single = Target("3x", 3, against=flood(), against_name="single submits")
    yield Row("batch", flood("batch"), (), (single,))
    yield Row("batch, submitter alone", flood("batch"), (), (single,), "submit_ns")
    yield Row("completion order", run("completion", tasks=300_000), ("jdk", "forkjoin"))
    yield Row("hooks", flood("hooks", 500_000), ("jdk",))
    yield Row("on_done", flood("on-done", 300_000), ("jdk", "forkjoin", "folly"))
    yield Row("flood under reconfigure", flood("reconfigure", 500_000), ("jdk", "glib", "folly"))


def scaling() -> Iterator[Row]:
    """From a thousand queued to a million, O(log n) doubles the steps and cache misses make each far dearer."""
    for title, workload, peers in (
        ("cancel", "cancel", ("jdk",)),
        ("priority cancel", "priority-cancel", ()),
        ("priority push and pop", "priority-backlog", ("jdk",)),
    ):
        small, large = (run(workload, tasks=100_000, queued=queued, levels=MILLION) for queued in (THOUSAND, MILLION))
        growth = Target("at most 20x the cost", 1 / 20, against=small, against_name="1,000 queued")
        yield Row(f"{title}, 1,000 queued", small, peers)
        yield Row(f"{title}, 1,000,000 queued", large, peers if workload == "cancel" else (), (growth,))


def nested_and_working() -> Iterator[Row]:
    others = tuple(peer for peer in EVERY if peer != "eigen")
    tree_targets = (Target("level with Eigen", LEVEL, among=("eigen",)), Target("2x other peers", 2, among=others))
    yield Row("tree", run("tree", tasks=MILLION), EVERY, tree_targets, headline=True)
    yield Row("fork-join", run("fork-join", tasks=MILLION), ("forkjoin", "tbb", "rayon", "taskflow"))
    work_targets = (Target("95% of plain threads", 0.95, among=("threads",)), Target(among=EVERY))
    yield Row("work", flood("work", 100_000), (*EVERY, "threads"), work_targets)


def latencies() -> Iterator[Row]:
    spinning = run("round-trip", tasks=100_000)
    # Eigen has no future of its own, so both rows are held to its figure with a spinning caller.
    level = Target("level with Eigen", LEVEL, against=spinning.on("eigen"), against_name="Eigen, spinning")
    targets = (level, Target("10x sleeping pools", 10, among=SLEEPING))
    yield Row("round trip, spinning", spinning, EVERY, targets, "us", headline=True)
    yield Row("round trip, future", run("round-trip-future", tasks=100_000), EVERY, targets, "us")
    trickle = run("trickle", tasks=150, pause_us=1000)
    near = (Target("within 10% of sleeping pools", 1 / 1.1, among=SLEEPING),)
    yield Row("wake", trickle, GENERAL, near, "p50_us")
    yield Row("trickle", trickle, GENERAL, near, "cpu_us")
    for title, workload, peers in (("idle", "idle", NATIVE), ("idle with a timer", "timers-idle", ("asio",))):
        for metric in ("cpu_us", "wake_ups"):
            yield Row(title, run(workload, pause_us=120_000), peers, (Target("0", most=0),), metric)
    for threads in (4, 16):
        measured = flood("submit-latency", 200_000, workers=threads, submitters=threads)
        for metric in ("p99_us", "worst_us"):
            yield Row(f"submit latency {threads}/{threads}", measured, GENERAL, metric=metric)


def loops() -> Iterator[Row]:
    for shape in ("even", "skewed"):
        for items in (THOUSAND, 100 * THOUSAND, 10 * MILLION, 100 * MILLION):
            title = f"parallel_for, {items:,} {shape}"
            headline = (shape, items) == ("even", 100 * THOUSAND)
            yield Row(title, loop(shape, items), ("tbb", "openmp"), (Target("level", LEVEL),), "us", headline)


def memory() -> Iterator[Row]:
    queueing = (*FIFO, "taskflow")
    yield Row("queued task", run("memory", tasks=300_000), queueing, (Target("at most 40", most=40),), "bytes")
    given_back = (Target("at most 4", most=4),)
    yield Row("after 10,000,000 queued", run("memory", tasks=10 * MILLION), (), given_back, "kept_mib")
    steady = run("allocations", tasks=20_000, burst=100)
    yield Row("plain task", steady, ("asio", "glib", "eigen", "taskflow"), (Target("0", most=0),), "allocations")


def timers() -> Iterator[Row]:
    small, large = (run("timers-cancel", tasks=count) for count in (100 * THOUSAND, MILLION))
    yield Row("schedule and cancel, 100,000", small, TIMERS, (TWICE,))
    yield Row("schedule and cancel, 1,000,000", large, TIMERS, (TWICE,), headline=True)
    yield Row("pending timer", large, TIMERS, metric="bytes")
    yield Row("timers firing", run("timers-fire", tasks=100_000, pause_us=100_000), TIMERS)
    for metric in ("p50_us", "p99_us"):
        yield Row("timer lateness", run("timers-late", tasks=400, pause_us=500), TIMERS, metric=metric)


def mixes() -> Iterator[Row]:
    for burst, tasks in ((10, 10_000), (THOUSAND, 100_000)):
        yield Row(f"floods of {burst:,}", run("bursts", tasks=tasks, burst=burst), GENERAL)
    yield Row("uneven lengths", flood("uneven", 100_000), (*GENERAL, "threads"))
    yield Row("sleeping tasks, 32 workers", flood("sleeping", 5_000, workers=32), (*GENERAL, "threads"))
    yield Row("flood 200/4", flood(tasks=100_000, workers=200, submitters=4), EVERY)
    for condition in (Condition.ONE_CPU, Condition.BUSY_NEIGHBOUR):
        yield Row(f"flood 2/1, {condition.value}", run("flood", condition, tasks=200_000, submitters=1), EVERY)
        trips = run("round-trip-future", condition, tasks=100_000)
        yield Row(f"round trip, {condition.value}", trips, EVERY, metric="us")


def lambdas() -> Iterator[Row]:
    for title, c_call, workload, metric in (
        ("flood 2/1", flood(), "flood", "ns"),
        ("flood 4/4", flood(workers=4, submitters=4), "flood", "ns"),
        ("flood 2/1, 32-byte capture", flood(), "large-capture", "ns"),
        ("futures", FUTURES, "futures", "ns"),
        ("group", GROUP, "group", "ns"),
        ("parallel_for, 1,000 even", loop("even", THOUSAND), "for-even", "us"),
    ):
        target = Target("within 1.5x", 1 / 1.5, against=c_call, against_name="the C call")
        yield Row(f"C++ {title}", Run("libpool-cpp", workload, c_call.settings), (), (target,), metric)


def all_rows() -> list[Row]:
    sections = (floods, features, scaling, nested_and_working, latencies, loops, memory, timers, mixes, lambdas)
    return [row for section in sections for row in section()]
