"""The other worlds to be timed, each beside a plain one of its size."""

import numpy as np

import metats as mt


def with_pool(plain: mt.Experiment, size: int) -> mt.Experiment:
    vectors = np.random.default_rng(0).uniform(0, 50, (size, plain.model.dim))
    same = {"count": plain.arms.count, "redraw": plain.arms.redraw}
    return plain.replace(arms={"kind": "pool", "vectors": vectors} | same)


def cases(figure_2a: mt.Experiment) -> dict[str, tuple[mt.Experiment, mt.Experiment]]:
    """Each plain world, and its counterpart."""
    alone = figure_2a.replace(agents=["MetaTSLB"])
    always = figure_2a.replace({"arms.redraw": "always"}, runs=32)
    wide = figure_2a.replace({"model.dim": 50, "arms.count": 100}, runs=24)
    short = wide.replace(runs=8, tasks=5)  # writing the pool into the result then shows
    return {
        "the plain world again": (figure_2a, figure_2a),
        "noise_df = 3": (figure_2a, figure_2a.replace({"model.noise_df": 3})),
        "noise_df = 3, one agent": (alone, alone.replace({"model.noise_df": 3})),
        "every = 1": (figure_2a, figure_2a.replace(shift={"every": 1, "norm": 1})),
        "a pool of 1,000": (figure_2a, with_pool(figure_2a, 1000)),
        "a pool of 1,000, always redrawn": (always, with_pool(always, 1000)),
        "a pool of 10,000, d = 50, k = 100": (wide, with_pool(wide, 10_000)),
        "the same, with a twelfth of the work": (short, with_pool(short, 10_000)),
    }
