"""The examples against Theorem 1, by its exact regret and not by the chapter's lower bounds."""

import numpy as np
import pytest
from scipy.special import ndtr

import metats as mt
import metats.notebook as nb

TWO_SIGNS = [[1], [-1]]
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(20)


def first_task_regret(mu_star, n, precision, prior_mean):
    """Given μ*, with arms ±1 and v = 1. A long task is summed by the midpoint rule."""
    mu = mu_star + NODES[:, None] / np.sqrt(precision)
    blocks = min(n, 2000)
    seen = (np.arange(blocks) + 0.5) * n / blocks - 0.5
    draw = (precision * prior_mean + seen * mu) / np.sqrt(precision + 2 * seen)
    by_round = 2 * abs(mu) * ndtr(-np.sign(mu) * draw)
    return n * np.average(by_round.mean(axis=1), weights=WEIGHTS)


def chance_of_failure(theta, n, precision, lambda_Q, mu_Q):
    sizes = {"m": 2, "n": n, "k": 2, "d": 1, "v": 1, "delta": 0.01, "theta": theta}
    priors = {"lambda_min": precision, "lambda_max": precision, "lambda_Q": lambda_Q}
    bound = mt.get_bound("theorem-1")(**sizes, **priors, mu_Q_norm=mu_Q)
    z, step = np.linspace(-6, 6, 240, retstep=True)
    regrets = [first_task_regret(mu_Q + x * lambda_Q**0.5, n, precision, mu_Q) for x in z]
    return (ndtr(z + step / 2) - ndtr(z - step / 2)) @ (np.array(regrets) > bound)


def test_the_exact_regret_is_the_simulators():
    experiment = nb.fixed_arms_experiment(
        TWO_SIGNS, m=1, n=100, v=1, Sigma_star=1 / 200, mu_Q=0.1, mu_star=-0.4, runs=1000
    )
    regret = mt.simulate(experiment.replace(agents=["MetaTSLB"]))["regret"].squeeze()
    assert nb.matches(regret, first_task_regret(-0.4, 100, 200, 0.1)).outcome == "holds"


@pytest.mark.parametrize(
    ("theta", "n", "precision", "lambda_Q", "mu_Q", "is_refuted"),
    [
        (2.5e8, 1000, 1e12, 1e-6, 0, True),
        (0.25, 1000, 1e12, 1e-6, 0, False),
        (0.25, 10**8, 1e9, 1e-5, 1e-3, True),
        (0.25, 10**13, 10**17.75, 10**-9.25, 0, True),  # a centred meta-prior takes longer
    ],
)
def test_a_counterexample_needs_a_huge_theta_or_a_huge_n(
    theta, n, precision, lambda_Q, mu_Q, is_refuted
):
    assert (chance_of_failure(theta, n, precision, lambda_Q, mu_Q) > 0.03) == is_refuted


def test_the_recipe_gives_a_quarter_for_two_signs():
    assert mt.theta_range([TWO_SIGNS] * 9, Sigma_star=1).recipe == 0.25
