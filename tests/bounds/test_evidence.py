"""A bound is "respected" only on evidence, and a malformed one is refused when it is made."""

import re

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import metats as mt
from metats.notation.symbols import d, delta, epsilon, k, m, mu_star_norm, n, s, v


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
    for seed in range(4):
        again = experiment.replace(seed=seed)
        assert mt.check_bound(mt.Bound("low", float(rare / 4)), again).status != "respected"
    assert mt.check_bound(mt.Bound("high", 50), experiment).status == "respected"


def rare_tie(seed=0, runs=400):
    """The arms that lose 10⁻⁴ often are best, but one run in 2,000 has a positive μ₂."""
    arms = {"kind": "fixed", "vectors": [[1e-4, 0], [-1e-4, 0], [1e-4, 1], [-1e-4, 1]]}
    model = {"dim": 2, "noise_sd": 1, "meta_mean": [0, -3.3], "meta_cov": 1e-6, "task_cov": 1}
    return signs(seed, runs).replace(model=model, arms=arms)


@pytest.mark.parametrize("chance", [None, sp.Rational(1, 2)])
def test_a_false_bound_is_never_respected_when_rare_runs_hold_the_regret(chance):
    """The mean regret is 0.0018, for nearly every μ* too. Most samples show 0.0001."""
    false = mt.Bound("false", m / 5000, failure_probability=chance)
    for seed in range(8 if chance is None else 1):
        assert mt.check_bound(false, rare_tie(seed)).status != "respected"
    true = mt.Bound("true", m / 2, failure_probability=chance)
    assert mt.check_bound(true, rare_tie()).status == "respected"


def test_enough_runs_refute_the_bound_that_rare_runs_break():
    """The regret's deviation is 0.08, so its mean lies six standard errors above the bound."""
    report = mt.check_bound(mt.Bound("false", m / 5000), rare_tie(runs=100_000))
    assert report.status == "violated"


def test_further_runs_settle_what_a_few_cannot():
    """TS guesses the sign of μ, so it loses E|μ|."""
    truth = np.sqrt(2 / np.pi * 1.1)

    def report(factor, experiment):
        return mt.check_bound(mt.Bound("near", factor * truth * m, agent="TS"), experiment)

    above = report(1.2, signs(runs=30))
    assert above.status == "respected" and "further runs" in above.summary
    lucky = next(x for seed in range(20) if report(9, x := signs(seed, runs=30)).ratio < 0.04)
    below = report(0.85, lucky)
    assert below.status == "violated" and "further runs" in below.summary


def test_a_bound_that_varies_by_run_is_respected_only_if_its_own_mean_is_certified():
    """Both have a mean above any regret here, but two runs cannot show that of the second."""
    experiment = signs(runs=2, true_mean=1)
    assert mt.check_bound(mt.Bound("a", 9 * mu_star_norm), experiment).status == "respected"
    drawn = signs(runs=2)
    assert mt.check_bound(mt.Bound("a", 9 * mu_star_norm), drawn).status == "unsettled"


@pytest.mark.parametrize("chance", [None, sp.S.Half])
@pytest.mark.parametrize("quantity", ["regret", "prior error"])
def test_a_quantity_of_zero_respects_a_bound_of_zero_but_no_negative_one(quantity, chance):
    one_arm = signs(runs=200).replace({"arms.vectors": [[1]]})

    def status(value):
        claim = {"agent": "OracleTS", "quantity": quantity, "failure_probability": chance}
        return mt.check_bound(mt.Bound("flat", value, **claim), one_arm).status

    assert status(0) == "respected"
    assert status(-1) != "respected"


@pytest.mark.parametrize(
    ("direction", "quantity"), [((1, -1), "regret"), ((-1, 1), "reward gap")]
)
def test_an_offset_is_tried_where_it_does_harm(direction, quantity):
    """Along the diagonal it changes no choice. Against μ* it makes every choice wrong."""
    model = {"dim": 2, "noise_sd": 1, "meta_cov": 1, "task_cov": 1, "true_mean": direction}
    arms = {"kind": "fixed", "vectors": [[0.7, -0.7], [-0.7, 0.7]]}
    experiment = signs(rounds=100).replace(model=model, arms=arms)
    formula = 2 * v * sp.sqrt(n) + epsilon / 1000
    bound = mt.Bound("offset", formula, agent="OracleTS", quantity=quantity)
    report = mt.check_bound(bound, experiment, epsilon=1000)
    assert report.status == "violated"
    offset = report.experiment.options(report.experiment.agents[0]).prior_offset
    np.testing.assert_allclose(offset, -1000 * np.array(direction) / np.sqrt(2))


def test_a_mean_error_is_certified_only_above_its_true_value():
    """Meta-TS's first prior mean and μ* are independent draws from the meta-prior."""
    truth = np.sqrt(2 / np.pi * 2 * 2.25)

    def status(factor):
        bound = mt.Bound("error", factor * truth, quantity="prior error", agent="MetaTS")
        return mt.check_bound(bound, signs(runs=200, meta_cov=2.25)).status

    assert status(1.2) == "respected"
    assert status(0.9) != "respected"


def test_the_error_of_your_own_rule_is_never_called_respected():
    def wild(model, meta, rng):
        return model.given(meta.mean + 1e9 * (rng.random() < 1e-6))

    bound = mt.Bound("error", 10, quantity="prior error", agent="wild")
    report = mt.check_bound(bound, signs(), rules={"wild": wild})
    assert report.status == "unsettled" and "your own rule" in report.summary


def test_a_width_sum_is_exact_if_no_arm_can_change_it_and_certified_otherwise():
    total = sum((0.49 / 0.1 + t) ** -0.5 for t in range(5))
    tight = mt.Bound("widths", total * 1.000001, quantity="width sum")
    assert mt.check_bound(tight, signs(rounds=5)).status == "respected"
    # The arm 0 teaches nothing, but is pulled only in rare runs, which raise the mean.
    rarely = signs(rounds=5, meta_mean=1.2, meta_cov=1e-9).replace({"arms.vectors": [[1], [0]]})
    assert mt.check_bound(tight, rarely).status != "respected"
    loose = mt.Bound("widths", total * 1.05, quantity="width sum")
    assert mt.check_bound(loose, rarely).status == "respected"


def test_too_few_draws_are_reported_with_the_runs_that_it_takes():
    def report(runs, chance=0.2):
        huge = mt.Bound("huge", 10**6 * m * n, failure_probability=chance)
        return mt.check_bound(huge, signs(runs=runs).replace(runs_per_prior=4))

    (needed,) = map(int, re.findall(r"at least (\d+) runs", report(16).summary))
    assert (report(needed - 4).status, report(needed).status) == ("unsettled", "respected")
    assert "no experiment has enough runs" in report(16, 1e-9).summary
