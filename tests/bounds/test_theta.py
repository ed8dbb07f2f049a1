import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import random_cov

import metats as mt
from metats.bounds import theta
from metats.bounds.settings import cone_arms

pytestmark = pytest.mark.filterwarnings("ignore:theta decays")


def along(arms, contexts, Sigma):
    B, worst = np.linalg.inv(Sigma), np.inf
    for t, arm in enumerate(arms):
        B = B + np.outer(contexts[t, arm], contexts[t, arm])
        worst = min(worst, np.linalg.eigvalsh(B)[0] / (4 * (t + 1)))
    return worst


@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.3, 3]))
def test_every_method_brackets_brute_force(seed, scatter):
    rng = np.random.default_rng(seed)
    contexts = np.eye(2)[np.arange(6) % 2, None] + scatter * rng.normal(size=(6, 3, 2))
    Sigma = random_cov(rng, 2)
    truth = min(along(arms, contexts, Sigma) for arms in itertools.product(range(3), repeat=5))
    exact = mt.theta_range(contexts, Sigma)
    assert exact.exact
    assert exact.lower == pytest.approx(truth)
    assert (exact.recipe or 0) <= truth * (1 + 1e-9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(theta, "MOST_SEQUENCES", 2)
        rough = mt.theta_range(contexts, Sigma)
        certified = theta.certified_theta(contexts, np.linalg.inv(Sigma))
    assert certified <= truth * 1.000001
    assert rough.upper >= truth * (1 - 1e-9)
    for found in (exact, rough):
        assert along(found.adversary, contexts, Sigma) == pytest.approx(found.upper)


def test_fixed_arms_warn_and_cycling_arms_do_not(recwarn):
    assert not mt.theta_range(np.tile(cone_arms(3, 6), (40, 1, 1)), 1).decays
    assert not recwarn
    with pytest.warns(UserWarning, match="linearly in n"):
        found = mt.theta_range([np.eye(3)] * 100, 1)
    assert (found.lower, found.upper) == pytest.approx([1 / 396] * 2)
    assert found.recipe is None
