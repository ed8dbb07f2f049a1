"""What a user's rule is given, and what becomes of the prior that it returns."""

import pytest
from numpy.testing import assert_allclose

import metats as mt


def test_a_rules_mixture_is_matched_by_label():
    means, covs = [[5, 0], [6, 1]], [[[1, 0.5], [0.5, 2]], [[3, -1], [-1, 4]]]
    ours = mt.MixtureModel([1, 3], means, covs, 0.7, feature_names=["a", "b"])
    theirs = mt.MixtureModel([1, 3], means, covs, 0.7, feature_names=["b", "a"])
    returned = theirs.predictive(theirs.meta_prior)
    prior = mt.Agent(ours, lambda model, meta, rng: returned).start_task().prior
    assert_allclose(prior.mean, [0.75, 5.75])
    assert_allclose(prior.cov, returned.cov[::-1, ::-1])


@pytest.mark.parametrize("index", [[0, 1], True, 0.5])
def test_a_candidate_is_named_by_one_whole_number(mixture, index):
    with pytest.raises(TypeError, match="integer"):
        mixture.given(index)
