import tomllib

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import metats as mt
from metats.bandit.built_in import BUILT_IN
from metats.bounds import one_round, tails
from metats.bounds.scope import OverMeans, Scope
from metats.bounds.settings import cone_arms, fixed_arms_experiment, symbol_values
from metats.notation.symbols import (
    b_max,
    d,
    delta,
    lambda_min,
    lambda_Q,
    m,
    mu_star_norm,
    n,
    theta,
    theta_max,
    v,
)
from metats.simulation import probes
from metats.simulation.driver import observe
from metats.support.estimates import estimate, proportion
from metats.theorems.numerical.path import path_bound

GUESS = sp.sqrt(2 / sp.pi) * v / sp.sqrt(lambda_min)  # the regret of one round with arms ±1
FIRST_ROUND = [n <= 1, d <= 1, b_max <= 1]


def oracle(formula, hypotheses, **rest):
    return mt.Bound("mine", formula, hypotheses=hypotheses, agent="OracleTS", **rest)


def reruns(bound, found):
    witness = mt.Experiment.from_dict(tomllib.loads(found.witness)).replace(seed=5)
    return mt.check_bound(bound, witness, **found.values).status == "violated"


def signed(**rest):
    sizes = {"m": 1, "n": 1, "v": 3, "Sigma_star": 0.25}
    return fixed_arms_experiment([[1], [-1]], **sizes | rest)


@pytest.mark.parametrize(
    ("name", "constants"),
    [("theorem-1", {}), ("lemma-3", {}), ("lemma-4-repaired", {"leading": "1/10"})],
)
def test_a_false_bound_is_caught_with_a_witness_that_reruns(name, constants):
    bound = mt.get_bound(name)
    found = mt.falsify(bound, **constants)
    assert found.violated and reruns(bound, found)


@pytest.mark.parametrize(
    "bound",
    [
        oracle(0.8 * GUESS, FIRST_ROUND),
        oracle(0.8 * GUESS, FIRST_ROUND, failure_probability=0.05),
        oracle(0.8 * n * GUESS, [sp.Eq(n, 6), d <= 1, b_max <= 1, lambda_min >= 100]),
    ],
)
def test_a_bound_that_is_a_fifth_too_small_is_caught(bound):
    found = mt.falsify(bound, instances=12)
    assert found.violated and reruns(bound, found)


def test_a_radius_is_caught_by_a_chance_that_no_simulation_could_see():
    bound = mt.get_bound("lemma-4-repaired")
    found = mt.falsify(bound, instances=12, leading="4/5", delta=1e-10)
    assert found.violated and reruns(bound, found)
    assert " 0 of " in found.evidence and "exact law" in found.evidence


def test_the_search_leaves_the_region_of_a_hypothesis_that_is_not_stated():
    def searched(hypotheses):
        loose = oracle(10**12 * (1 + 1 / theta) * GUESS, [n <= 1, *hypotheses])
        return mt.falsify(loose, instances=3).searched

    stated = searched([b_max <= sp.Rational(5, 4), theta <= theta_max])
    assert "b_max 0.1 to 1.25" in stated and "theta" not in stated
    assert "theta 0.001 to 1e+06" in searched([])
    unbounded_arms = oracle(2 * GUESS, [n <= 1, d <= 1])
    found = mt.falsify(unbounded_arms, instances=12)
    assert found.violated and reruns(unbounded_arms, found)


def test_a_bound_that_is_exactly_right_survives():
    assert not mt.falsify(oracle(GUESS, FIRST_ROUND), instances=12).violated


def test_the_search_reaches_extreme_scales():
    """The bound is false only for a task prior narrower than the tight families try."""
    bound = oracle(n * GUESS / 10, [b_max <= 1, lambda_min >= 10**12])
    found = mt.falsify(bound, instances=12)
    assert found.violated and reruns(bound, found)


def test_hypotheses_that_leave_nothing_to_search_are_refused():
    with pytest.raises(ValueError, match="met the hypotheses"):
        mt.falsify(oracle(GUESS, [d >= 100]))


def test_a_family_may_be_a_list_or_a_function():
    def drawn(rng):
        return signed(v=rng.uniform(1, 2), mu_star=0)

    lemma = mt.get_bound("lemma-2-repaired")
    found = mt.falsify(lemma, family=drawn, leading="3/5")
    assert found.violated and reruns(lemma, found)
    assert found == mt.falsify(lemma, family=drawn, leading="3/5")
    too_long = signed().replace({"arms.vectors": [[2], [-2]]})
    found = mt.falsify(
        lemma, family=[signed(), too_long, signed(n=2), signed(n=3)], instances=3
    )
    assert not found.violated
    assert found.searched == (
        "2 instances that meet the hypotheses, of 3 drawn with seed 0: your family, which has 4"
    )


@pytest.mark.parametrize(
    ("name", "family", "error", "message"),
    [
        ("trivial", signed(), TypeError, "such as a list"),
        ("trivial", "mine.toml", TypeError, "got str"),
        ("trivial", [signed(), 3], TypeError, "member 1 is 3"),
        ("trivial", lambda rng: None, TypeError, "member 0 is None"),
        ("trivial", [], ValueError, "family is empty"),
        ("trivial", [signed(sweep={"rounds": [1, 2]})], ValueError, "member 0 of family"),
        ("lemma-4", [signed()], ValueError, "needs a value for delta"),
        ("ada-ts", [signed(mu_star=1)], ValueError, "none of 1 instances met"),
    ],
)
def test_a_bad_family_is_refused(name, family, error, message):
    with pytest.raises(error, match=message):
        mt.falsify(mt.get_bound(name), family=family)


@pytest.mark.parametrize("agent", BUILT_IN)
def test_exact_tails_match_the_simulator(agent):
    experiment = fixed_arms_experiment(
        cone_arms(2, 2),
        m=3,
        n=4,
        v=3,
        Sigma_star=0.5,
        Sigma_Q=2,
        mu_Q=1,
        runs=1500,
        agents=[agent],
    )
    means = {"prior error": probes.prior_mean, "meta error": probes.meta_mean}
    seen = observe(experiment, means | {"truth": probes.mu_star})
    for quantity in means:
        errors = np.linalg.norm(seen[quantity][:, :, 0] - seen["truth"], axis=-1)
        variances = tails.error_variances(quantity, experiment)
        if BUILT_IN[agent].knows_truth:
            assert variances is None
            continue
        radii = tails.least_radii(variances, 0.25)
        for task in range(3):
            exact = tails.chance_outside(variances[[task]], radii[[task]])
            np.testing.assert_allclose(exact, 0.25)
            low, high = proportion(int((errors[:, task] > radii[task]).sum()), 1500, 0.9999)
            assert low < 0.25 < high
        low, high = tails.chance_outside(variances, radii)
        assert low - 0.04 < (errors > radii).any(axis=1).mean() < high


@pytest.mark.parametrize(
    "table",
    [
        {"rule": "my_rule"},
        {"rule": "MetaTS", "meta_cov_scale": 9},
        {"rule": "AdaTS", "policy": "greedy"},
    ],
)
def test_no_shortcut_is_taken_for_a_users_rule_or_an_altered_agent(table):
    experiment = signed(agents=["mine"], agent={"mine": table})
    assert not one_round.is_one_round(experiment)
    assert tails.error_variances("prior error", experiment) is None


@pytest.mark.parametrize("agent", BUILT_IN)
def test_a_bound_holds_for_each_mean_if_its_agent_is_told_the_mean(agent):
    scope = Scope.of(mt.Bound("mine", m * n, agent=agent))
    assert (scope.means is OverMeans.EACH) == BUILT_IN[agent].knows_truth


def test_unequal_variances_bracket_the_tail():
    variances = np.array([[4, 3, 0.5]])
    squares = np.random.default_rng(0).normal(size=(20_000, 3)) ** 2 @ variances[0]
    low, high = tails.chance_outside(variances, np.array([4.0]))
    assert low < (squares > 16).mean() < high


def test_check_bound_uses_the_exact_tail_only_where_the_error_is_gaussian():
    def report(factor, experiment):
        radius = factor * stats.norm.isf(1e-10 / 2) * v * sp.sqrt(lambda_Q)
        bound = mt.Bound("radius", radius, quantity="prior error", failure_probability=delta)
        return mt.check_bound(bound, experiment, delta=1e-10)

    assert report(1, signed(runs=8)).status == "respected"
    assert report(0.999, signed(runs=8)).status == "violated"
    adaptive = signed(m=2, runs=8).replace({"arms.vectors": [[1], [0]]})
    assert report(0.999, adaptive).status == "unsettled"


@pytest.mark.parametrize("mu_star", [None, [2, -1]])
def test_one_round_runs_match_the_simulator(mu_star):
    experiment = fixed_arms_experiment(
        [[1, 0], [0, 1], [-0.5, 0]],
        m=1,
        n=1,
        v=3,
        Sigma_star=[[0.5, 0.3], [0.3, 0.25]],
        Sigma_Q=[2, 0.5],
        mu_Q=[3, 0],
        mu_star=mu_star,
        runs=3000,
        agents=[*BUILT_IN, "offset"],
        agent={"offset": {"rule": "OracleTS", "prior_offset": -2}},
    )
    assert one_round.is_one_round(experiment)
    simulated = estimate(observe(experiment, {"r": probes.regret})["r"][:, 0], 0.9999)
    drawn = one_round.regrets(experiment, 200_000, 1, np.random.default_rng(0)).mean(axis=0)
    assert (abs(drawn - simulated.mean) < simulated.margin).all()


def test_a_hypothesis_on_the_true_mean_must_hold_in_every_run():
    bound = mt.Bound("small mean", 2 * n * m, hypotheses=[mu_star_norm <= 3])
    assert symbol_values(signed())["mu_star_norm"] <= 3
    assert mt.check_bound(bound, signed(runs=50)).status == "does not apply"


def test_a_bound_keeps_its_stated_chance_of_failure():
    """The agent guesses, so its regret given μ* is n|μ*|, whose median is 0.6745 n."""
    guessing = fixed_arms_experiment(
        [[1], [-1]], m=1, n=400, v=1, Sigma_star=1e-12, Sigma_Q=1, runs=1600
    )
    median = sp.Rational(6745, 10000) * m * n * v

    def status(chance):
        return mt.check_bound(
            mt.Bound("median", median, failure_probability=chance), guessing
        ).status

    assert (status(0.2), status(0.5), status(0.8)) == ("violated", "unsettled", "respected")
    assert status(1) == "does not apply"


def test_random_instances_are_judged_run_by_run(small):
    short = small.replace(arms={"kind": "sphere", "count": 4}, runs=30)
    assert mt.check_bound(mt.get_bound("ada-ts"), short).status == "respected"
    assert mt.check_bound(mt.get_bound("ada-ts"), short, leading="1/1000").status == "violated"
    assert "length at most 1" in mt.check_bound(mt.get_bound("ada-ts"), small).summary
    with pytest.raises(ValueError, match="n is set by the experiment"):
        mt.check_bound(mt.get_bound("ada-ts"), short, n=3)


def test_one_instance_keeps_the_first_runs_symbols(small):
    first, later = symbol_values(small), symbol_values(small.replace(one_instance=True), run=3)
    assert [name for name in first if first[name] != later[name]] == ["mu_star_norm"]


def test_the_path_bound_matches_a_hand_calculation():
    """One round, arms ±1, prior sd 1.5 and a prior mean that is 2 too low."""
    experiment = fixed_arms_experiment(
        [[1], [-1]], m=1, n=1, v=3, Sigma_star=0.25, mu_star=2, runs=2
    )
    exploration, wrong_mean = path_bound(experiment)
    np.testing.assert_allclose(exploration, 1.5)
    np.testing.assert_allclose(wrong_mean, 4 * float(sp.erf(2 / 1.5 / np.sqrt(8))))


def test_a_bound_averaged_over_the_meta_prior_is_not_tested_at_one_mean():
    unlikely = fixed_arms_experiment(
        [[1], [0]], m=2, n=50, v=1, Sigma_star=0.01, Sigma_Q=0.01, mu_star=5, runs=9
    )
    assert mt.check_bound(mt.get_bound("ada-ts"), unlikely).status == "does not apply"
    # This bound does apply. Nine runs with no regret are no evidence, so more are played.
    report = mt.check_bound(mt.get_bound("lemma-2-repaired"), unlikely)
    assert report.status == "respected" and "further runs" in report.summary
