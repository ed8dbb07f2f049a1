"""A bound is "respected" only on evidence, and a malformed one is refused when it is made."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import metats as mt
from metats.notation.symbols import d, delta, k, m, n, s


def signs(seed=0, runs=100, tasks=1, rounds=1, **model):
    return mt.Experiment.from_dict(
        {
            "seed": seed,
            "runs": runs,
            "tasks": tasks,
            "rounds": rounds,
            "model": {"dim": 1, "noise_sd": 0.7, "meta_cov": 1, "task_cov": 0.1} | model,
            "arms": {"kind": "fixed", "vectors": [[1], [-1]]},
        }
    )


@pytest.mark.parametrize(("formula", "task"), [(sp.S.Half, 1), (5 - s / 4, 20)])
def test_an_error_is_judged_in_every_task(formula, task):
    experiment = signs(tasks=20, rounds=5, meta_cov=2.25)
    report = mt.check_bound(
        mt.Bound("e", formula + sp.Rational(1, 100), quantity="meta error"), experiment
    )
    assert report.status == "violated"
    assert f"in task {task} " in report.summary
    assert (
        mt.check_bound(mt.Bound("e", 2, quantity="meta error"), experiment).status
        == "respected"
    )


@pytest.mark.parametrize(("mean", "task_cov"), [(2.4, 1e-6), (3, 1e-4), (-2.8, 1e-8)])
def test_rare_regret_never_passes_for_none(mean, task_cov):
    """When μ* has the other sign, the agent never learns it, and loses in every round."""
    tiny, loose = mt.Bound("tiny", m / 10**6), mt.Bound("loose", 10 * m * n)
    for seed in range(10):
        experiment = signs(seed, rounds=50, meta_mean=mean, task_cov=task_cov)
        assert mt.check_bound(tiny, experiment).status != "respected"
    assert mt.check_bound(loose, experiment).status == "respected"


def test_the_report_says_what_was_compared():
    experiment = signs(tasks=20)
    assert (
        "in one task, as the formula has no m"
        in mt.check_bound(mt.Bound("a", 9 * n), experiment).summary
    )
    assert (
        "of MetaTSLB over 20 tasks" in mt.check_bound(mt.Bound("a", 9 * m), experiment).summary
    )


X, Y = sp.symbols("x y")


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("constants", {"k": 3}),
        ("constants", {n: 3}),
        ("definitions", {d: 2 * k}),
        ("definitions", {X: Y, Y: X}),
        ("terms", n <= 3),
        ("terms", {"a": n, "b": sp.Eq(d, 2)}),
        ("terms", sp.Function("f")(n)),
        ("terms", sp.oo),
        ("hypotheses", [d != 2]),
        ("hypotheses", d == 2),
        ("hypotheses", [d + 2]),
        ("failure_probability", sp.nan),
        ("failure_probability", delta / 0),
        ("failure_probability", delta < 1),
        ("failure_probability", -delta),
    ],
    ids=str,
)
def test_a_malformed_bound_is_refused_by_argument(argument, value):
    with pytest.raises(ValueError, match=argument):
        mt.Bound("mine", **{"terms": m * n, argument: value})


@pytest.mark.parametrize("chance", [1 / (d - 1), sp.log(d / 2), sp.sqrt(d - 2)], ids=str)
def test_a_failure_probability_that_is_undefined_here_gives_no_verdict(chance):
    with pytest.raises(ValueError, match="failure_probability"):
        mt.check_bound(mt.Bound("mine", m * n, failure_probability=chance), signs())


@pytest.mark.parametrize(("mean", "dim"), [(2.6, 2), (2.3, 4), (2.8, 3)])
def test_a_little_common_regret_does_not_hide_the_rare_kind(mean, dim):
    """If the first coordinate of μ* is negative, every round loses twice its size."""
    rare = 50 * 2 * (stats.norm.pdf(mean) - mean * stats.norm.sf(mean))
    first, rest = np.eye(dim)[0], 1 - np.eye(dim)[0]
    model = {
        "dim": dim,
        "meta_mean": mean * first,
        "meta_cov": first + 1e-9,
        "task_cov": rest + 1e-6,
    }
    arms = {"kind": "fixed", "vectors": [first + 1e-4 * rest, first - 1e-4 * rest, -first]}
    experiment = signs(rounds=50).replace(model=model | {"noise_sd": 0.7}, arms=arms)
    for seed in range(8):
        again = experiment.replace(seed=seed)
        assert mt.check_bound(mt.Bound("low", float(rare / 4)), again).status != "respected"
    assert mt.check_bound(mt.Bound("high", 50), experiment).status == "respected"
