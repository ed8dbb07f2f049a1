"""Mistakes that a reader makes in good faith. After none of them is a false thing proved."""

import sys
from types import SimpleNamespace

import pytest
import sympy as sp
from scipy.special import ndtr

import metats as mt
import metats.notebook as nb

t = sp.Symbol("t", real=True)
TINY = sp.log(1 + sp.Rational(1, 10**10))
ZERO = sp.log(6) - sp.log(2) - sp.log(3)
BUMP = sp.Integral(sp.exp(-((t - 20) ** 2)), (t, -sp.oo, sp.oo))
TRUE, FALSE = nb.exact(1, "<", 2), nb.exact(2, "<", 1)


@pytest.mark.parametrize(
    ("left", "relation", "right", "outcomes"),
    [
        (TINY, "<=", 0, {"fails"}),
        (TINY, ">", 0, {"holds"}),
        (TINY, "==", 0, {"fails"}),
        (ZERO**2, ">", 0, {"fails"}),
        (ZERO, "==", 0, {"holds"}),
        (BUMP, "<=", sp.Rational(1, 100), {"fails", "undecided"}),
        (sp.Integral(t**2, (t, 0, 3)), "==", 9, {"holds"}),
        (sp.exp(1000), "<", sp.oo, {"holds"}),
        (sp.oo, "<", sp.oo, {"fails"}),
    ],
)
def test_an_exact_check_does_not_round(left, relation, right, outcomes):
    assert nb.exact(left, relation, right).outcome in outcomes


def test_a_tiny_negative_factor_reverses_a_link():
    (widest,) = nb.symbols("widest")
    chain = nb.Chain(nb.Claim("mine", "A test."), -TINY * widest, quiet=True)
    chain.use("Eq. 3", "widest-arm")
    assert chain.shown.relation == ">="


@pytest.mark.parametrize("names", ["m n", "n m"])
def test_substitutions_do_not_depend_on_the_names(names):
    small, large, j = sp.symbols(f"{names} j", nonnegative=True)
    where = {large: small + 1, small: 2 + j}
    assert nb.inequality(small, large, where).outcome == "holds"
    assert nb.inequality(large, small, where).outcome == "fails"
    with pytest.raises(ValueError, match="circle"):
        nb.inequality(small, large, {large: small + 1, small: large + j})


def reversed_jensen(shape):
    x = nb.quantity("x", "x")
    samples = nb.Family("samples", lambda rng: {"x": rng.random(shape)}, draws=3, climbs=0)
    left, right = nb.mean(x**2), nb.mean(x) ** 2
    return nb.Fact("wrong", left, "<=", right, source="a slip", families=[samples])


@pytest.mark.parametrize("shape", [(), (10_000,), (10_000, 1), (1, 1, 10_000)])
def test_a_mean_needs_runs_to_go_over(shape):
    with pytest.raises(ValueError, match=r"\(runs, tasks, rounds\)"):
        _ = reversed_jensen(shape).outcome
    assert reversed_jensen((10_000, 1, 1)).outcome == "fails"


@pytest.mark.parametrize(("shape", "message"), [((), "single value"), ((5,), "5 terms")])
def test_a_sum_needs_all_its_terms(shape, message):
    x, (n,) = nb.quantity("x", "x"), nb.symbols("n")
    terms = nb.Family("terms", lambda rng: {"x": rng.random(shape), "n": 10})
    left, right = n * nb.over_rounds(x**2), nb.over_rounds(x) ** 2
    with pytest.raises(ValueError, match=message):
        _ = nb.Fact("wrong", left, "<=", right, source="a slip", families=[terms]).outcome


@pytest.mark.parametrize(("rate", "outcome"), [("1/2", "holds"), ("11/20", "fails")])
def test_a_tiny_chance_is_not_negligible(rate, outcome):
    x, tail = nb.quantity("x", "x"), nb.quantity("tail", "P")
    tails = nb.Family("tails", lambda rng, x: {"x": x, "tail": ndtr(-x)}, {"x": (0.1, 30.0)})
    bound = sp.exp(-sp.Rational(rate) * x**2)
    assert nb.Fact("tail", tail, "<=", bound, source="?", families=[tails]).outcome == outcome


@pytest.mark.parametrize(("other", "outcome"), [("MetaTS", "holds"), ("TS", "fails")])
def test_a_fact_is_tested_on_each_agent_of_whom_it_speaks(other, outcome):
    """The prior of TS is wider than the tasks', so its precision starts below λ."""
    beta, lambda_min = nb.symbols("beta lambda_min")
    floor = nb.Fact("floor", beta, ">=", lambda_min, source="Weyl", agents=["MetaTSLB", other])
    assert floor.outcome == outcome


@pytest.mark.parametrize("second", ["step", "remark", "simulation"])
def test_a_title_does_not_hide_a_failing_step(second):
    claim = nb.Claim("mine", "A test.")
    claim.step("First", TRUE)
    claim.step("Same", FALSE)
    getattr(claim, second)("Same", TRUE)
    assert claim.statement != "proved"
    assert claim.proof == "broken"


def test_running_a_cell_again_replaces_just_what_it_recorded(monkeypatch):
    shell = SimpleNamespace(execution_count=0)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: None)
    )
    claim = nb.Claim("mine", "A test.")

    def run(cell, *checks):
        shell.execution_count += 1
        shell.parent_header = {"metadata": {"cellId": cell}}
        for check in checks:
            claim.step("Same", check)
        return claim.proof

    assert run("a", FALSE, TRUE) == "broken"
    assert run("b", TRUE) == "broken"
    assert run("a", TRUE) == "holds"


def test_an_unclosed_chain_is_no_step():
    claim, lemma = nb.Claim("mine", "A test."), mt.get_bound("lemma-6")
    chain = nb.Chain(claim, lemma, quiet=True)
    chain.use("The prior", "prior-floor")
    claim.step("The chain", chain)
    assert claim.statement == "open"


def test_a_chain_brings_its_own_claim():
    lemma, theorem = nb.Claim("my-lemma", "A lemma."), nb.Claim("my-theorem", "A theorem.")
    chain = nb.Chain(lemma, bound := mt.get_bound("lemma-6"))
    chain.use("The assumption", "assumption-1")
    chain.use("The sum", "root-sum")
    chain.close("The lemma", bound)
    theorem.step("The chain", chain)
    assert theorem.statement == "proved"
    lemma.step("A side condition", FALSE)
    assert theorem.statement == "open"


def closes_by_the_books_chain(extra_term=0, **extra_hypotheses):
    theorem = mt.get_bound("theorem-1-repaired")
    hypotheses = theorem.hypotheses | extra_hypotheses
    bound = mt.Bound("mine", theorem.formula() + extra_term, hypotheses=hypotheses)
    claim = nb.Claim("mine", "A test.")
    chain = nb.Chain(claim, nb.Chain(claim, theorem).line)
    chain.condition("Fix the prior", *nb.symbols("loss"))
    for name in ["task", "error-deviations", "weight-falls"]:
        chain.use(name, name)
    chain.exchange("Task by task")
    for name in ["chi-mean", "falling-weights"]:
        chain.use(name, name)
    chain.for_agent("Its α", "MetaTSLB")
    chain.close("The end", bound)
    return claim.ruling()["steps"][-1]


def test_a_theorem_closes_only_as_a_simulation_would_read_it():
    epsilon, mu_star_norm = nb.symbols("epsilon mu_star_norm")
    assert closes_by_the_books_chain()["outcome"] == "holds"
    assert "the prior mean is not offset" in closes_by_the_books_chain(epsilon)["detail"]
    assert closes_by_the_books_chain(near=mu_star_norm <= 100)["outcome"] == "fails"


def test_a_bound_does_not_apply_to_an_altered_agent():
    coin = nb.fixed_arms_experiment([[1], [-1]], m=2, n=5, v=1, Sigma_star=1, runs=50)
    greedy = coin.replace({"agent.MetaTSLB.policy": "greedy"})
    report = mt.check_bound(mt.get_bound("trivial"), greedy)
    assert report.status == "does not apply"
    assert report.summary == mt.bound_on("trivial", greedy).why_not


def test_a_chain_is_not_measured_on_more_than_memory_holds():
    chain = nb.Chain(nb.Claim("mine", "A test."), "width-sum", quiet=True)
    standard = nb.Page().experiment("assumption-1")
    with pytest.raises(ValueError, match="4 GiB holds"):
        chain.measure(standard.replace(runs=40_000), "OracleTS")


def test_an_undecided_simulation_leaves_a_claim_open():
    claim = nb.Claim("mine", "A test.")
    claim.simulation("Clear", nb.numeric(1, 2))
    assert claim.statement == "consistent"
    claim.simulation("Close", nb.numeric(1.9, 2, error=0.5))
    assert claim.statement == "open"
