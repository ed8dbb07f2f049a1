"""Time metats beside its baselines. Name sections to run only those: run.py one_core"""

import cProfile
import pstats
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import baselines
import numpy as np
import pandas as pd
import wide_baseline
import worlds
from bayesianbandits import NormalRegressor
from threadpoolctl import threadpool_limits

import metats as mt

FILE = Path(__file__).parents[1] / "paper" / "experiments" / "figure-2a.toml"
FIGURE_2A = mt.Experiment.from_toml(FILE)


def timed(
    repeats: int, *calls: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[list[float]]:
    """Seconds for each call, taken in turn so that a noisy machine slows them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats):
        for call, taken in zip(calls, times, strict=True):
            started = clock()
            call()
            taken.append(clock() - started)
    return times


def show(name: str, values: Collection[float], unit: str) -> None:
    low, middle, high = min(values), statistics.median(values), max(values)
    text = [f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (middle, low, high)]
    print(f"  {name:<44}{text[0]:>11} {unit}  ({text[1]} to {text[2]})", flush=True)


# An expression for a process's peak memory, in kilobytes.
PEAK = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"


def fresh_process(code: str) -> str:
    script = f"import metats as mt; e = mt.Experiment.from_toml({str(FILE)!r}); {code}"
    return subprocess.check_output([sys.executable, "-c", script], text=True)


def one_core() -> None:
    """Figure 2a's work, end to end, on one core"""
    rounds = 5 * 100 * 20 * 200
    mt.simulate(FIGURE_2A)
    ours, batched, library = map(
        np.array,
        timed(
            5,
            lambda: mt.simulate(FIGURE_2A),
            lambda: baselines.figure_2a(100, 20),
            lambda: baselines.figure_2a(1, 2, with_library=True),
        ),
    )
    library *= 1000  # it was given a thousandth of the work
    for name, seconds in {
        "metats": ours,
        "NumPy, batched": batched,
        "bayesianbandits": library,
    }.items():
        show(name, rounds / seconds, "rounds/s")
    show("metats / NumPy", batched / ours, "times")
    show("metats / bayesianbandits", library / ours, "times")
    print(
        "  mean regret, metats:",
        mt.simulate(FIGURE_2A).regret.sum("task").mean("run").values.round(),
    )
    print("  mean regret, NumPy: ", baselines.figure_2a(100, 20).mean(axis=1).round())


def many_dimensions() -> None:
    """CPU time for each round of wide problems, beside NumPy at its best size of batch"""
    runs, tasks, batches = 4, 20, (1, 2, 4)
    rounds = 5 * runs * tasks * 200

    def in_batches(d: int, k: int, batch: int) -> None:
        for seed in range(runs // batch):
            wide_baseline.total_regret(d, k, batch, tasks, seed)

    for d, k in (50, 1000), (100, 100):
        wide = FIGURE_2A.replace({"model.dim": d, "arms.count": k}, runs=runs, tasks=tasks)
        mt.simulate(wide.replace(runs=1))
        calls = [partial(in_batches, d, k, batch) for batch in batches]
        ours, *theirs = map(
            np.array, timed(9, partial(mt.simulate, wide), *calls, clock=time.process_time)
        )
        show(f"d = {d}, k = {k:,}: metats", 1e6 * ours / rounds, "µs")
        for batch, seconds in zip(batches, theirs, strict=True):
            show(f"  NumPy, in batches of {batch}", 1e6 * seconds / rounds, "µs")
        show("  metats / NumPy", min(theirs, key=np.median) / ours, "times")


def other_worlds() -> None:
    """Speed over the plain world's, in CPU time: the median and the quartiles"""
    for name, pair in worlds.cases(FIGURE_2A.replace(runs=96)).items():
        mt.simulate(pair[1].replace(runs=1))
        calls = (partial(mt.simulate, x) for x in pair)
        plain, other = map(np.array, timed(11, *calls, clock=time.process_time))
        show(name, statistics.quantiles(plain / other), "times")


def where_time_goes() -> None:
    """Shares of the simulator's time"""
    profiler = cProfile.Profile()
    mt.simulate(FIGURE_2A)
    profiler.runcall(mt.simulate, FIGURE_2A.replace(runs=1000))
    profile = pstats.Stats(profiler).get_stats_profile()
    parts = {
        "play_task": "round loop",
        "tasks": "drawing arms and noise",
        "learn": "Lemma 1",
        "prior": "rules",
    }
    for function, name in parts.items():
        print(
            f"  {name:<44}{profile.func_profiles[function].cumtime / profile.total_tt:>11.0%}"
        )


def few_runs() -> None:
    """What a run among 50 costs, over what a run among 500 costs"""
    sweep = {"sweep": {"model.noise_sd": [0.1, 0.2, 0.4]}}
    cases = {f"d = {d}": {"model.dim": d} for d in (1, 2, 3, 5, 8, 20)} | {
        "a sweep, d = 5": sweep
    }
    mt.simulate(FIGURE_2A)
    for name, changes in cases.items():
        calls = (partial(mt.simulate, FIGURE_2A.replace(changes, runs=x)) for x in (50, 500))
        few, many = map(np.array, timed(3, *calls))
        show(name, 10 * few / many, "times")


class Idle:
    """An agent that does nothing, so that all of its time is the simulator's."""

    def __init__(self, model: object, seed: int) -> None:
        self.start_task, self.select = lambda: self, lambda contexts: 0
        self.update = self.finish_task = lambda *_: None


def policies() -> None:
    """Speed under other policies, over Thompson sampling's; and the cost of an own agent"""
    many = FIGURE_2A.replace(runs=300)
    calls = [
        partial(mt.simulate, many.replace(agent={x: {"policy": policy} for x in many.agents}))
        for policy in ("thompson", "greedy", "ucb")
    ]
    calls[0]()
    sampling, greedy, ucb = map(np.array, timed(5, *calls))
    show("greedy", sampling / greedy, "times")
    show("UCB", sampling / ucb, "times")
    idle = partial(mt.simulate, FIGURE_2A.replace(agents=["idle"]), agents={"idle": Idle})
    show("a round of an agent that does nothing", np.array(*timed(3, idle)) / 0.4, "µs")


def two_cores() -> None:
    """30,000 runs on one and on two processes, start-up included"""
    digests: set[str] = set()

    def run(jobs: int) -> None:
        result = f"mt.simulate(e.replace(runs=30_000), {jobs}).regret.values"
        digests.add(fresh_process(f"import zlib; print(zlib.crc32({result}.tobytes()))"))

    one, two = map(np.array, timed(2, lambda: run(1), lambda: run(2)))
    show("speed-up", one / two, "times")
    print("  identical numbers:", len(digests) == 1)


def scaling() -> None:
    """Time for each round, and peak memory of a fresh process"""
    large = {"model.dim": 50, "arms.count": 1000}
    cases = {
        "the paper's size": {},
        "10 times the runs": {"runs": 1000},
        "10 times the tasks": {"tasks": 200},
        "10 times the rounds": {"rounds": 2000},
        "10,000 runs": {"runs": 10_000},
        "d = 50, k = 1,000, 2 runs": large | {"runs": 2},
        "d = 50, k = 1,000, 20 runs": large | {"runs": 20},
    }
    for name, changes in cases.items():
        seconds, peak = fresh_process(
            "import time; mt.simulate(e); "
            f"mt.simulate(e.replace(runs=1)); e = e.replace({changes}); "
            "t = time.perf_counter(); mt.simulate(e); t = time.perf_counter() - t; "
            f"print(t / (5 * e.runs * e.tasks * e.rounds), {PEAK})"
        ).split()
        print(
            f"  {name:<44}{1e9 * float(seconds):>11,.0f} ns {int(peak) / 1024:>6.0f} MB",
            flush=True,
        )


def start_up() -> None:
    """A second process"""
    mt.simulate(FIGURE_2A)
    misses = (
        "from metats.bandit.kernel import play; print(sum(play.stats.cache_misses.values()))"
    )
    print(
        "  compilations of the round loop:", fresh_process(f"mt.simulate(e); {misses}").strip()
    )
    command = [sys.executable, "-m", "metats", "--help"]
    show("metats --help", *timed(5, lambda: subprocess.check_output(command)), "s")


def online() -> None:
    """A select and an update at d = 5, k = 20, validation included"""
    contexts = np.random.default_rng(0).random((1000, 20, 5))
    task = mt.MetaTSLB(mt.GaussianModel(np.zeros(5), 1, 1, 0.2), seed=0).start_task()
    learner = NormalRegressor(alpha=1, beta=25, random_state=0)

    def ours() -> None:
        for arms in contexts:
            task.update(arms[task.select(arms)], 1.0)

    def theirs() -> None:
        for arms in contexts:
            learner.partial_fit(arms[[learner.sample(arms)[0].argmax()]], np.ones(1))

    ours()
    for name, seconds in zip(
        ["metats", "bayesianbandits"], timed(5, ours, theirs), strict=True
    ):
        show(name, 1e3 * np.array(seconds), "µs")


def fitting() -> None:
    """mt.fit on a million rows in 50,000 tasks, d = 5"""
    rng = np.random.default_rng(0)
    tasks, X = rng.integers(50_000, size=10**6), rng.normal(size=(10**6, 5))
    slopes = 1 + rng.normal(size=(50_000, 5)) @ rng.normal(size=(5, 5))
    rewards = (X * slopes[tasks]).sum(axis=1) + rng.normal(size=10**6)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(task=tasks, reward=rewards)
    show("fit", *timed(3, lambda: mt.fit(frame, "task", "reward", list("abcde"))), "s")


def certifying() -> None:
    """mt.certify on 20,000 runs of Figure 2a, in a fresh process"""
    seconds, peak = fresh_process(
        "import time; mt.certify(e, 'MetaTSLB'); t = time.perf_counter(); "
        "mt.certify(e.replace(runs=20_000), 'MetaTSLB'); "
        f"print(time.perf_counter() - t, {PEAK})"
    ).split()
    print(f"  {float(seconds):.1f} s, {int(peak) / 1024:.0f} MB", flush=True)


SECTIONS = [
    one_core,
    many_dimensions,
    other_worlds,
    where_time_goes,
    few_runs,
    policies,
    two_cores,
    scaling,
    start_up,
    online,
    fitting,
    certifying,
]

if __name__ == "__main__":
    with threadpool_limits(1):
        for section in SECTIONS:
            if section.__name__ in sys.argv or len(sys.argv) == 1:
                print(section.__doc__, flush=True)
                section()
