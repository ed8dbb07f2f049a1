import tomllib

import numpy as np
import pytest
import sympy as sp

import metats as mt
from metats.theory import repaired
from metats.theory.path import path_bound
from metats.theory.settings import fixed_arms_experiment, symbol_values
from metats.theory.symbols import m, n, v

REPAIRED = [(name, form) for name, forms in repaired.READINGS.items() for form in forms]


@pytest.mark.parametrize(
    ("name", "constants"),
    [
        ("theorem-1", {}),
        ("theorem-1", {"floor": "2/25"}),
        ("theorem-1-repaired", {"leading": "1/10"}),
        ("lemma-3", {}),
        ("lemma-4", {}),
        ("lemma-4-repaired", {"leading": "1/10"}),
    ],
)
def test_a_false_bound_is_caught_with_a_witness_that_reruns(name, constants):
    bound = mt.get_bound(name)
    found = mt.falsify(bound, **constants)
    assert found.violated
    witness = mt.Experiment.from_dict(tomllib.loads(found.witness)).replace(seed=5)
    assert mt.check_bound(bound, witness, **found.values).status == "violated"


@pytest.mark.parametrize(("name", "form"), REPAIRED)
def test_no_repaired_bound_is_violated(name, form):
    instances = 120 if (name, form) == ("theorem-1-repaired", "average") else 24
    found = mt.falsify(mt.get_bound(name, form), instances=instances)
    assert (found.violated, found.witness) == (False, None)
    assert "Sigma_star 1e-14" in found.searched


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
    assert mt.check_bound(mt.get_bound("lemma-2-repaired"), unlikely).status == "respected"
