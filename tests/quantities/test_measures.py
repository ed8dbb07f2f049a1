"""The measured quantities against direct sampling from the dense oracle's posteriors."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import metats.notebook as nb
from metats.quantities.runs import Runs

V = 0.7


@pytest.mark.parametrize(("dim", "agent"), [(1, "MetaTS"), (2, "MetaTSLB"), (3, "MetaTS")])
def test_a_rounds_quantities_match_direct_sampling(rng, dim, agent):
    arms, Sigma = rng.normal(size=(4, dim)), oracle.random_cov(rng, dim)
    experiment = nb.fixed_arms_experiment(
        arms,
        m=2,
        n=3,
        v=V,
        Sigma_star=Sigma,
        Sigma_Q=oracle.random_cov(rng, dim),
        agents=[agent],
    )
    runs = Runs(experiment, {}, nodes=512)
    seen = {name: values[0, 1] for name, values in runs.seen.items()}  # the second task
    pulled, rewards = seen["history"][:2, :-1], seen["history"][:2, -1]
    nu, cov = oracle.task_posterior(seen["mu_star"][0], V**2 * Sigma, V, pulled, rewards)
    own, _ = oracle.task_posterior(seen["prior_mean"][0, 0], V**2 * Sigma, V, pulled, rewards)

    W = rng.multivariate_normal(np.zeros(dim), cov, 200_000)
    best, chosen = (((mean + W) @ arms.T).argmax(axis=1) for mean in (nu, own))
    widths = np.sqrt(np.diag(arms @ cov @ arms.T)) / V
    samples = {
        "round_regret": np.vecdot(arms[best], nu + W) - arms[chosen] @ nu,
        "T_I": np.vecdot(arms[chosen], W),
        "T_II": (arms[chosen] - arms[best]) @ (own - nu),
        "mean_width": widths[chosen],
        "mean_square_width": widths[chosen] ** 2,
    }
    for name, values in samples.items():
        error = 4 * values.std() / np.sqrt(len(values)) + 0.01 * abs(values.mean())
        assert runs[getattr(nb.notation, name)][0, 1, 2] == pytest.approx(
            values.mean(), abs=error
        ), name
    exact = {
        "widest": widths.max(),
        "all_widths": widths.sum(),
        "beta": V**2 / np.linalg.eigvalsh(cov)[-1],
        "shift": np.sqrt((own - nu) @ np.linalg.solve(cov, own - nu)),
        "score_range": np.ptp(arms @ (own - nu)),
    }
    assert_allclose(
        [runs[getattr(nb.notation, name)][0, 1, 2] for name in exact], list(exact.values())
    )
