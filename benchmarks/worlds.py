"""Time the simulator in each of the other worlds, beside the plain one."""

import statistics
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import metats as mt

FILE = Path(__file__).parents[1] / "paper" / "experiments" / "figure-2a.toml"
FIGURE_2A = mt.Experiment.from_toml(FILE).replace(runs=96)
REPEATS = 11


def with_pool(plain: mt.Experiment, size: int) -> mt.Experiment:
    vectors = np.random.default_rng(0).uniform(0, 50, (size, plain.model.dim))
    same = {"count": plain.arms.count, "redraw": plain.arms.redraw}
    return plain.replace(arms={"kind": "pool", "vectors": vectors} | same)


def cases() -> dict[str, tuple[mt.Experiment, mt.Experiment]]:
    """Each plain world, and its counterpart."""
    alone = FIGURE_2A.replace(agents=["MetaTSLB"])
    always = FIGURE_2A.replace({"arms.redraw": "always"}, runs=32)
    wide = FIGURE_2A.replace({"model.dim": 50, "arms.count": 100}, runs=24)
    short = wide.replace(runs=8, tasks=5)  # writing the pool into the result then shows
    return {
        "the plain world again": (FIGURE_2A, FIGURE_2A),
        "noise_df = 3": (FIGURE_2A, FIGURE_2A.replace({"model.noise_df": 3})),
        "noise_df = 3, one agent": (alone, alone.replace({"model.noise_df": 3})),
        "every = 1": (FIGURE_2A, FIGURE_2A.replace(shift={"every": 1, "norm": 1})),
        "a pool of 1,000": (FIGURE_2A, with_pool(FIGURE_2A, 1000)),
        "a pool of 1,000, always redrawn": (always, with_pool(always, 1000)),
        "a pool of 10,000, d = 50, k = 100": (wide, with_pool(wide, 10_000)),
        "the same, with a twelfth of the work": (short, with_pool(short, 10_000)),
    }


def cpu_seconds(experiment: mt.Experiment) -> float:
    started = time.process_time()
    mt.simulate(experiment)
    return time.process_time() - started


def main() -> None:
    print(f"Speed over the plain world's, in CPU seconds: median and quartiles of {REPEATS}")
    for name, (plain, other) in cases().items():
        mt.simulate(other.replace(runs=1))  # compile
        ratios = [cpu_seconds(plain) / cpu_seconds(other) for _ in range(REPEATS)]
        low, middle, high = statistics.quantiles(ratios)
        print(f"  {name:<44}{middle:.2f}  ({low:.2f} to {high:.2f})", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
