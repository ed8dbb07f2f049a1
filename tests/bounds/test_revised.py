"""A bound that a reader has revised, or given a symbol of their own."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy.stats import chi2

import metats as mt
import metats.notebook as nb
from metats.notebook.notation import (
    UNIT_CONTEXTS,
    b_max,
    d,
    delta,
    lambda_min,
    lambda_Q,
    m,
    mu_Q_norm,
    n,
    v,
)

AT = {"d": 2, "s": 9, "v": 0.5, "delta": 0.01, "lambda_min": 3, "lambda_Q": 1}
SIGMA_Q = [[2.0, 0.5], [0.5, 1.0]]
SMALL = nb.fixed_arms_experiment(
    [[1, 0], [0, -1], [0.6, 0.8]],
    m=2,
    n=3,
    v=0.5,
    Sigma_star=[[1, -0.3], [-0.3, 0.5]],
    Sigma_Q=SIGMA_Q,
    mu_Q=[0.3, -0.4],
    runs=40,
)
RANDOM = SMALL.replace({"model.meta_cov": "random"}, runs=16)
trace = sp.Symbol("trace", positive=True)


def trace_of(model, contexts):
    return np.trace(model.meta_cov) / model.noise_sd**2


def lemma(function=trace_of, hypotheses=UNIT_CONTEXTS, factor=2):
    """No round costs more than 2‖μ‖, so with a factor of 2 this is true."""
    size = sp.sqrt(mu_Q_norm**2 + v**2 * (trace + d / lambda_min))
    formula = factor * m * n * size
    return mt.Bound("mine", formula, hypotheses=hypotheses, measures={trace: function})


def test_a_new_constant_reaches_shorthands_and_hypotheses_and_leaves_the_book_alone():
    printed = mt.get_bound("lemma-4")
    before = printed.describe()
    revised = printed.replace(floor="2/25", tail=2)
    variance = (1 - 0.08 / 3) * (7 / 8) ** 8 + 0.08 / 3
    assert revised(**AT) == pytest.approx(0.5 * np.sqrt(2 * 2 * variance * np.log(400)))
    narrow = AT | {"lambda_Q": 0.01}  # between the two floors
    assert revised.evaluate(**narrow).failed and not printed.evaluate(**narrow).failed
    assert printed.describe() == before


def test_terms_and_hypotheses_are_replaced_whole():
    revised = mt.get_bound("theorem-1").replace(terms=m * n, hypotheses=[n >= 4])
    assert revised(m=2, n=4) == 8
    assert revised.evaluate(m=2, n=3).failed == ["n >= 4"]
    assert not revised.definitions and not revised.constants


def test_a_changed_hypothesis_is_not_stated_in_the_old_words():
    (label,) = UNIT_CONTEXTS
    stated = mt.get_bound("trivial").replace(hypotheses={label: b_max <= 2})._repr_markdown_()
    assert r"b_{\max} \leq 2" in stated and "longer than 1" not in stated
    assert "The trivial bound" not in stated


@pytest.mark.parametrize(
    ("reading", "changes", "cause"),
    [
        (None, {"flor": 1}, "did you mean 'floor'"),
        (None, {"floor": -1}, "floor must be a non-negative"),
        (None, {"floor": "2**3"}, "floor must be a finite number"),
        (None, {"delta": 0.1}, "delta is a symbol"),
        (None, {"gain": 0.1}, "--reading derived"),
        ("derived", {"floor": 0.1}, "--reading statement"),
        ("derived", {"rate": "3/4"}, "never apply.*tangent"),
        (None, {"name": "Lemma 4"}, "its own name"),
        (None, {"name": "lemma-4-repaired"}, "its own name"),
        (None, {"name": "second-order"}, "its own name"),
    ],
)
def test_a_bad_revision_is_refused(reading, changes, cause):
    with pytest.raises(ValueError, match=cause):
        mt.get_bound("lemma-4", reading).replace().replace(**changes)


def test_a_constant_of_the_derived_reading_says_so_when_evaluated():
    with pytest.raises(ValueError, match=r"rate .* --reading derived"):
        mt.bound_on("theorem-1", SMALL, delta=0.001, rate="3/4")


@pytest.mark.parametrize("name", ["lemma-6", "lemma-6, statement"])
def test_no_other_bound_closes_a_claim_of_the_book(name):
    printed = mt.get_bound("lemma-6")
    weaker = printed.replace(terms=2 * printed.formula())
    weaker.name = name
    claim = nb.Claim("lemma-6")
    chain = nb.Chain(claim, printed, quiet=True)
    chain.use("The assumption", "assumption-1")
    chain.use("The sum", "root-sum")
    chain.close("Twice the lemma", weaker)
    assert chain.check().outcome == "holds"
    assert not claim.has_closed("lemma-6, statement")
    assert claim.statement == "open"


def test_the_search_follows_a_measured_symbol():
    held = mt.Bound("held", lemma().formula(), hypotheses=UNIT_CONTEXTS, constants={trace: 1})
    wide = [SMALL.replace({"model.meta_cov": 1e4})]
    assert mt.falsify(held, family=wide).violated
    assert not mt.falsify(lemma(), family=wide).violated
    assert not mt.falsify(lemma(), instances=6).violated
    assert mt.falsify(lemma(factor=sp.Rational(1, 20)), instances=6).violated


def test_the_search_varies_a_meta_prior_that_only_a_measure_reads():
    seen = set()

    def ratio(model, contexts):
        seen.add(round(model.meta_cov[0, 0] / model.task_cov[0, 0], 6))
        return 1

    bound = mt.Bound(
        "b",
        1e30 * trace,
        hypotheses=[n <= 1, d <= 1],
        agent="OracleTS",
        measures={trace: ratio},
    )
    mt.falsify(bound, instances=3)
    assert len(seen) > 1


def test_each_random_problem_is_measured_here_and_with_workers():
    def largest(model, contexts):  # a local function cannot be sent to a worker
        return np.linalg.eigvalsh(model.meta_cov)[-1] / model.noise_sd**2

    mine = mt.Bound("b", 9 * m * n * trace, measures={trace: largest})
    theirs = mt.Bound("b", 9 * m * n * lambda_Q)
    found = mt.bound_on(mine, RANDOM)
    assert found.error > 0
    assert found.samples == pytest.approx(mt.bound_on(theirs, RANDOM).samples)
    report = mt.check_bound(mine, RANDOM, jobs=2)
    assert report.ratio == pytest.approx(mt.check_bound(theirs, RANDOM).ratio)
    assert pickle.loads(pickle.dumps(lemma())).formula().free_symbols >= {m, n}


def test_a_measure_sees_the_problem_as_it_was_rescaled():
    def everything(model, contexts):
        assert np.linalg.norm(contexts, axis=-1).max() == pytest.approx(1)
        assert model.meta_mean == pytest.approx([1.5, -2])
        assert model.task_cov[0, 1] == pytest.approx(25 * 0.25 * -0.3)
        return trace_of(model, contexts)

    long = SMALL.replace({"arms.vectors": 5 * np.array(SMALL.arms.vectors)})
    bound = mt.Bound("b", m * trace, hypotheses=UNIT_CONTEXTS, measures={trace: everything})
    assert mt.bound_on(bound, long).value == pytest.approx(2 * 25 * 3)


@pytest.mark.parametrize(("factor", "status"), [(1.01, "respected"), (0.99, "violated")])
def test_an_exact_tail_is_judged_against_a_measured_radius(factor, status):
    radius = factor * v * sp.sqrt(trace * chi2.isf(1e-9, 1))
    bound = mt.Bound(
        "radius",
        radius,
        quantity="meta error",
        failure_probability=delta,
        measures={trace: trace_of},
    )
    line = nb.fixed_arms_experiment(
        [[1], [-1]], m=1, n=1, v=3, Sigma_star=1, Sigma_Q=7, runs=20
    )
    assert mt.check_bound(bound, line, delta=1e-9).status == status
    assert mt.falsify(bound, family=[line], delta=1e-9).violated == (status == "violated")


def test_a_radius_is_measured_in_every_task():
    (s,) = nb.symbols("s")
    bound = mt.Bound("b", 99 * trace / s, quantity="meta error", measures={trace: trace_of})
    assert "the bound is 148.5" in mt.check_bound(bound, SMALL).summary


@pytest.mark.parametrize("use", [mt.bound_on, mt.check_bound, lambda b, _: mt.falsify(b)])
@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda model, contexts: 1 / 0, "raised ZeroDivisionError"),
        (lambda model, contexts: np.nan, "gave nan"),
        (lambda model, contexts: np.inf, "gave inf"),
        (lambda model, contexts: None, "gave None"),
        (lambda model, contexts: "3", "gave 3 in place"),
        (lambda model, contexts: model.meta_cov, "gave .* in place of one"),
        (lambda model, contexts: -1, "gave -1, against"),
    ],
)
def test_a_function_without_a_value_stops_the_work(use, function, cause):
    with pytest.raises(ValueError, match=f"measures trace {cause}.* d = "):
        use(lemma(function), SMALL)


def test_hypotheses_guard_a_function_and_may_mention_its_symbol():
    def third(model, contexts):
        return model.meta_cov[2, 2]

    guarded = lemma(third, [d >= 3])
    assert mt.bound_on(guarded, SMALL).why_not == "it needs: d >= 3"
    assert mt.check_bound(guarded, SMALL).summary == "it needs: d >= 3"
    assert nb.meets(guarded, {}, SMALL).outcome == "fails"
    for limit, applies in [(2.9, False), (3.1, True)]:
        bound = lemma().replace(hypotheses=[trace <= limit])
        assert (mt.bound_on(bound, SMALL).why_not is None) == applies
        assert (mt.check_bound(bound, SMALL).status != "does not apply") == applies
        assert (nb.meets(bound, {}, SMALL).outcome == "holds") == applies


def test_a_measured_symbol_is_never_held_constant():
    for use in (mt.bound_on, mt.check_bound):
        with pytest.raises(ValueError, match="trace is set by the experiment"):
            use(lemma(), SMALL, trace=1)
    with pytest.raises(ValueError, match="trace is a symbol"):
        lemma().replace(trace=1)
    of_runs = nb.quantity("trace", "T", measure=lambda runs: np.trace(runs.Sigma_Q))
    for keywords, cause in [
        ({}, "unknown symbol 'trace'.*measures="),
        ({"constants": {of_runs: 1}}, "no constant"),
        ({"measures": {of_runs: trace_of}}, "already has"),
        ({"measures": {trace: trace_of}, "constants": {trace: 1}}, "already among"),
        ({"measures": {"n": trace_of}}, "n is the rounds"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mt.Bound("b", of_runs, **keywords)


def test_a_quantity_serves_as_the_symbol_and_keeps_its_latex():
    symbol = nb.quantity("trace", r"\mathrm{tr}\,\Sigma_Q")
    bound = mt.get_bound("trivial").replace(terms=m * symbol, measures={symbol: trace_of})
    assert mt.bound_on(bound, SMALL).value == pytest.approx(6)
    assert r"\mathrm{tr}\,\Sigma_Q" in bound._repr_markdown_()
    assert list(bound.describe()["symbols"]) == ["m", "trace"]


def test_facts_and_chains_measure_it_by_the_same_function():
    def spoiling(model, contexts):
        contexts[:] = 0
        return trace_of(model, contexts)

    # The book's families give a value to a symbol z of their own.
    (measured,) = mt.Bound("b", 0, measures={"z": spoiling}).measures
    fact = nb.Fact("largest", lambda_Q, "<=", measured, source="the eigenvalues' signs")
    assert (fact.outcome, fact.evidence) == ("holds", "tested")
    assert fact.tightest == pytest.approx(1, abs=1e-4)
    assert nb.Fact("wrong", measured, "<=", lambda_Q, source="a slip").outcome == "fails"
    chain = nb.Chain(nb.Claim("mine", "A trace."), measured, quiet=True)
    chain.suppose("Add the first context", measured, measured + first_context)
    values = [line["value"] for line in chain.measure(SMALL, "MetaTSLB")]
    assert values == pytest.approx([3, 4])


first_context = nb.quantity("first", "b", measure=lambda runs: runs.contexts[0, 0, 0])


def test_a_fact_may_need_its_hypothesis_for_the_symbol_to_have_a_value():
    def second(model, contexts):
        return np.linalg.eigvalsh(model.meta_cov)[-2] / model.noise_sd**2

    (measured,) = lemma(second).measures
    families = [nb.families.FIRST_ROUNDS]
    hypotheses = {"a plane": d >= 2}
    fact = nb.Fact(
        "second",
        measured,
        "<=",
        lambda_Q,
        source="order",
        hypotheses=hypotheses,
        families=families,
    )
    assert fact.outcome == "holds" and "without “a plane”" not in fact.survivors


def test_nothing_stands_in_for_the_function():
    (measured,) = lemma().measures
    assert list(lemma(factor=3).measures) == [measured]
    table = nb.Family("made up", lambda rng: {"trace": 2, "lambda_Q": 1})
    with pytest.raises(ValueError, match="measured from a bandit problem"):
        nb.Fact("f", lambda_Q, "<=", measured, source="s", families=[table])
    with pytest.raises(ValueError, match=r"bound\.measures"):
        nb.Fact("f", lambda_Q, "<=", trace, source="s")
    (other,) = lemma(lambda model, contexts: 1e9).measures
    for namesake in (trace, other):
        chain = nb.Chain(nb.Claim("mine", "A bound."), lemma(), quiet=True)
        chain.suppose("It is so", chain.line, lemma().formula().subs(measured, namesake))
        with pytest.raises(ValueError, match="not the one that the bound measures"):
            chain.close("The bound", lemma())


def test_the_text_of_an_experiment_is_refused_in_its_place():
    """A search's witness is such a text."""
    with pytest.raises(TypeError, match="then an Experiment"):
        nb.meets(mt.get_bound("trivial"), {}, SMALL.to_toml())
    with pytest.raises(ValueError, match="for its text, use from_dict"):
        mt.Experiment.from_toml(SMALL.to_toml())
