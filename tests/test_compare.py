"""The table of all bounds has the certified interval, and a reader's own bounds."""

import pytest
import sympy as sp

import metats as mt
from metats.notation.symbols import b_max, delta, m, n, q, v
from metats.notebook import fixed_arms_experiment
from metats.study.compare import readable

COIN = fixed_arms_experiment([[1], [-1]], m=3, n=4, v=0.5, Sigma_star=1, runs=200)


def test_each_regret_has_the_interval_that_certify_gives():
    table = mt.compare_bounds(COIN, agent="TS", extra=[mt.Bound("mine", n, agent="TS")])
    found = mt.certify(COIN, "TS")
    row = table.iloc[0]
    ends = row["certified_lower"], row["regret"], row["certified_upper"]
    assert ends == pytest.approx((found.lower, found.mean, found.upper))
    assert f"certified from {found.lower:.3g} to {found.upper:.3g}" in readable(table)


def test_your_own_bounds_stand_beside_the_regret_of_their_agents():
    extra = [
        mt.Bound("total", 2 * m * n * v, agent="AdaTS"),
        mt.Bound("one task", n, agent="AdaTS"),
        mt.Bound("likely", m / delta, agent="AdaTS", failure_probability=n * delta),
        mt.Bound("half", m, agent="AdaTS", failure_probability=sp.Rational(1, 2)),
        mt.Bound("forcing", m * q, agent="AdaTS"),
        mt.Bound("short arms", m, agent="AdaTS", hypotheses=[b_max <= 0.5]),
        mt.Bound("another agent's", m),
    ]
    table = mt.compare_bounds(COIN, agent="AdaTS", extra=extra, q=2)
    yours = table[table["kind"] == "yours"].set_index("bound")
    expected = {"total": 12, "one task": 12, "likely": 3000, "half": 3, "forcing": 6}
    assert yours["value"].dropna().to_dict() == pytest.approx(expected)
    assert yours["why_not"].dropna().index.tolist() == ["short arms"]
    regret = mt.simulate(COIN)["regret"].sel(agent="AdaTS").sum("task").mean().item()
    assert yours.loc["total", "ratio"] == pytest.approx(12 / regret)
    assert yours.loc["forcing", "agent"] == "AdaTS, forced"
    assert yours.loc["forcing", "regret"] > regret


@pytest.mark.parametrize(
    ("extra", "error", "reason"),
    [
        (["trivial"], TypeError, "list of Bound"),
        (3, TypeError, "list of Bound"),
        ([mt.Bound("mine", m, agent="halfway")], ValueError, "built-in"),
    ],
)
def test_a_bound_that_cannot_be_set_beside_a_regret_is_refused(extra, error, reason):
    with pytest.raises(error, match=reason):
        mt.compare_bounds(COIN, extra=extra)
