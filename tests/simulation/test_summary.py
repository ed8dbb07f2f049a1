import numpy as np
import pytest
from scipy import stats

import metats as mt
from metats.simulation.summary import by_prior, over_runs, totals
from metats.support.estimates import Estimate, estimate


def test_the_interval_is_students(rng):
    samples = rng.normal(size=7)
    found = estimate([*samples, np.nan])
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )


def test_an_infinite_sample_is_not_left_out():
    assert estimate([1, 2, np.inf]).mean == np.inf


def test_one_run_has_no_interval():
    assert np.isnan(estimate([3.0]).margin)


def test_differences_are_paired(small):
    regret = mt.simulate(small)["regret"]
    row = totals(regret).set_index("agent").loc["MetaTS"]
    paired = stats.ttest_rel(*regret.sum("task").sel(agent=["MetaTS", "AdaTS"]).values)
    assert (row.minus_AdaTS_low, row.minus_AdaTS_high) == pytest.approx(
        paired.confidence_interval()
    )


def test_runs_that_share_a_prior_are_one_sample(small):
    values = mt.simulate(small.replace(runs=6, runs_per_prior=2))["regret"][0, :, 0]
    assert over_runs(by_prior(values, 2)) == pytest.approx(
        estimate(values.values.reshape(3, 2).mean(1))
    )


def test_an_estimate_is_rounded_to_its_margin():
    assert str(Estimate(-1234.567, 12.3)) == "−1,235 ± 12"
    assert str(Estimate(0.51234, 0.0123)) == "0.512 ± 0.012"
