"""The derived readings against the proof's recursion, iterated in plain floats."""

from math import log, pi, sqrt

import numpy as np
import pytest

from metats.theorems.index import READINGS, get_bound

m, n, k, d, s, v, delta, theta = 7, 31, 4, 3, 5, 0.6, 0.02, 0.11
low, high, top, mu_Q = 1.7, 2.9, 0.8, 0.45
POINT = {"m": m, "n": n, "k": k, "d": d, "s": s, "v": v, "delta": delta, "theta": theta}
POINT |= {"lambda_min": low, "lambda_max": high, "lambda_Q": top, "mu_Q_norm": mu_Q}
NAMES = ["lemma-4", "lemma-5", "theorem-1", "theorem-2"]
TANGENT = "the tangent line lies above the root"


def by_iteration(name, rate=7 / 8, intercept=1.01, gain=0.5):
    variances, unit = [top], 2 * gain * low
    for _ in range(2000):
        variances.append((rate * unit * variances[-1] + intercept - 1) / unit)
    limit = variances[-1]
    factor, union = (1, 2) if name in ("lemma-4", "theorem-1") else (2, 4)
    scale = factor * v * sqrt(2 * d * log(union * d / delta))
    if name.startswith("lemma"):
        return scale * sqrt(variances[s - 1])
    radii = scale * sum(sqrt(x - limit) + sqrt(limit) for x in variances[:m])
    widths = sqrt(1 / low) + sqrt((n - 1) / theta)
    size = mu_Q + v * sqrt(2 * d * top * log(2 * d / delta))
    slope = 2 * k / v * (size + v * sqrt(2 * log(n) / low)) * widths * sqrt(2 / pi) * high
    lemma_2 = 2 * v * widths * sqrt(2 * log(n)) + k * v * sqrt(2 / (pi * low))
    return m * (lemma_2 + 4 * k * (v / sqrt(2 * pi * low) + size)) + slope * radii


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "change", [{}, {"rate": 3 / 4, "intercept": 25 / 24}, {"intercept": 1.1}, {"gain": 0.9}]
)
def test_a_change_at_the_top_reaches_every_result(name, change):
    found = get_bound(name, "derived")(**POINT, **change)
    assert found == pytest.approx(by_iteration(name, **change), rel=1e-12)


@pytest.mark.parametrize("rate", [0.3, 0.75, 0.875, 0.95])
@pytest.mark.parametrize("intercept", [-3, 1, 1.005, 1.01, 1.04, 1.05, 2])
def test_the_hypothesis_fails_exactly_when_the_line_cuts_the_root(rate, intercept):
    y = np.linspace(0, 20, 20001)
    cuts = bool((rate * y + intercept < np.sqrt(1 + 2 * y)).any())
    for name in NAMES:
        found = get_bound(name, "derived").evaluate(**POINT, rate=rate, intercept=intercept)
        assert (TANGENT in found.failed) == cuts


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("rate", "unmet"), [(-0.5, "above 0"), (0, "above 0"), (1, "below 1"), (2, "below 1")]
)
def test_a_rate_that_does_not_contract_fails_a_hypothesis(name, rate, unmet):
    with pytest.raises(ValueError, match=f"rate is {unmet}"):
        get_bound(name, "derived")(**POINT, rate=rate, intercept=2)


def test_the_derived_reading_is_never_a_default_nor_a_proved_bound():
    assert [name for name in READINGS if "derived" in list(READINGS[name])[1:]] == NAMES
    assert list(READINGS["theorem-1-region"]) == ["proof", "statement"]
