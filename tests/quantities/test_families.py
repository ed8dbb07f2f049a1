"""The families in closed form against other ways to the same numbers, and the random arms."""

import numpy as np
import pytest
from scipy import integrate, stats

import metats.notebook as nb
from metats.notebook.families import COUNTLESS_ARMS, LATE_ROUNDS, MANY_ARMS, RANDOM_PATHS
from metats.quantities.runs import Runs


@pytest.mark.parametrize("family", [MANY_ARMS, COUNTLESS_ARMS])
def test_the_mean_of_the_largest_normal_is_the_integral_of_its_tail(family):
    for values in (x.values for x in family.drawn[:5]):
        x = np.linspace(-10, 30, 40_001)
        tail = -np.expm1(float(values["k"]) * stats.norm.logcdf(x))
        mean = integrate.simpson(tail, x=x) - 10
        assert values["T_I"] == pytest.approx(values["v"] * values["widest"] * mean, rel=1e-8)


def test_a_late_round_agrees_with_the_observer_of_simulated_runs():
    early = [x.values for x in LATE_ROUNDS.drawn if 1 < x.values["t"] < 100]
    assert early
    for values in early:
        experiment = nb.fixed_arms_experiment(
            [[values["b_max"]], [-values["b_max"]]],
            m=1,
            n=values["t"],
            v=values["v"],
            Sigma_star=1 / values["lambda_max"],
            Sigma_Q=values["lambda_Q"],
            runs=3200,
            agents=["MetaTSLB"],
        )
        runs = Runs(experiment, {})
        lost = runs[nb.notation.least_loss][:, 0, -1]
        error = 4 * stats.sem(lost) + 0.01 * lost.mean()
        assert values["least_loss"] == pytest.approx(lost.mean(), abs=error)
        noise = runs[nb.notation.marginal_noise][-1]
        assert values["marginal_noise"] == pytest.approx(noise, rel=0.01)


def test_random_runs_pull_the_contexts_that_they_record():
    for runs in (x.values for x in RANDOM_PATHS.drawn):
        assert (runs.contexts == runs.pulled[..., None, :]).all(axis=-1).any(axis=-1).all()
