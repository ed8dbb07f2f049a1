"""A chain proves what is true, and each way of cheating costs it the word "proved"."""

import pytest
import sympy as sp

import metats as mt
import metats.notebook as nb
from metats.audit.relation import Relation
from metats.checks.monotone import FALLS, RISES, slope
from metats.notation.operators import GivenPrior, Mean, Rounds, Tasks
from metats.notebook import Chain, Claim

m, n, v, d, delta, b_max, lambda_min, theta = nb.symbols("m n v d delta b_max lambda_min theta")
beta, loss, widest, error, shift = nb.symbols("beta loss widest error shift")
x, y = sp.symbols("x y", positive=True)
WIDTHS = {"quantity": "width sum", "agent": "OracleTS"}


def known(left, relation, right, **conditions):
    """A result taken as given, to test the chain's own rules."""
    return Relation("given", left, relation, right, **conditions)


def verdict(bound, *used, start=None):
    claim = Claim("mine", "A test.")
    chain = Chain(claim, bound if start is None else start)
    for index, each in enumerate(used):
        chain.use(f"Link {index}", each)
    chain.close("The end", bound)
    return claim.statement, claim.ruling()["steps"][-1]


FLOOR = known(beta, ">=", lambda_min)


@pytest.mark.parametrize(
    ("formula", "statement"),
    [
        (n / sp.sqrt(lambda_min), "proved"),
        ((n + 1) / sp.sqrt(lambda_min), "proved"),
        (sp.Rational(999, 1000) * n / sp.sqrt(lambda_min), "open"),
        (n / lambda_min, "open"),
        (sp.Min(n, 10**6) / sp.sqrt(lambda_min), "open"),
    ],
)
def test_it_closes_just_the_bounds_that_its_last_line_implies(formula, statement):
    assert verdict(mt.Bound("b", formula, **WIDTHS), FLOOR)[0] == statement


@pytest.mark.parametrize(
    ("needs", "stated", "statement"),
    [
        ({"hypotheses": {"short": b_max <= 1}}, {}, "open"),
        ({"hypotheses": {"short": b_max <= 1}}, {"hypotheses": [b_max <= 2]}, "open"),
        ({"hypotheses": {"short": b_max <= 1}}, {"hypotheses": [b_max <= 1]}, "proved"),
        ({"hypotheses": {"long": n >= 2}}, {"hypotheses": [n >= 3]}, "proved"),
        ({"hypotheses": {"long": n >= 3}}, {"hypotheses": [n >= 2]}, "open"),
        ({"agents": ["MetaTS"]}, {}, "open"),
        ({"agents": ["MetaTS", "OracleTS"]}, {}, "proved"),
        ({"chance": delta}, {}, "open"),
        ({"chance": delta}, {"failure_probability": delta / 2}, "open"),
        ({"chance": delta}, {"failure_probability": 2 * delta}, "proved"),
    ],
)
def test_the_bound_must_state_all_that_the_chain_gathered(needs, stated, statement):
    bound = mt.Bound("b", n / sp.sqrt(lambda_min), **WIDTHS, **stated)
    whole = known(Rounds(1 / sp.sqrt(beta)), "<=", n / sp.sqrt(lambda_min), **needs)
    assert verdict(bound, whole)[0] == statement


def test_a_chain_must_start_from_what_the_bound_is_about():
    bound = mt.Bound("b", n / sp.sqrt(lambda_min), **WIDTHS)
    assert verdict(bound, FLOOR, start=n / sp.sqrt(beta))[0] == "open"


def test_an_upper_bound_cannot_stand_in_a_denominator():
    bound = mt.Bound("b", n / sp.sqrt(lambda_min), **WIDTHS)
    assert verdict(bound, known(beta, "<=", lambda_min))[0] == "open"


def test_links_alone_prove_nothing_and_neither_does_a_supposed_one():
    bound, claim = mt.Bound("b", n, **WIDTHS), Claim("mine", "A test.")
    chain = Chain(claim, bound)
    chain.use("The floor", FLOOR)
    assert (claim.statement, claim.proof) == ("open", "incomplete")
    chain.suppose("A hope", 1 / sp.sqrt(lambda_min), sp.S.One)
    chain.close("The end", bound)
    assert (chain.line, claim.statement) == (n, "open")


def test_a_likely_bound_may_not_enter_a_mean():
    chain = Chain(Claim("mine", "A test."), Mean(Tasks(error)), quiet=True)
    chain.use("A radius", known(error, "<=", v, chance=delta))
    assert chain.check().outcome == "fails"


def test_a_fact_about_one_task_costs_its_chance_in_every_task():
    chain = Chain(Claim("mine", "A test."), *nb.symbols("chi_square"), quiet=True)
    chain.use("The tail", "chi-tail")
    assert chain.shown.chance == m * delta


def test_a_claim_needs_every_reading_closed_and_cannot_use_its_own_result_first():
    claim, lemma = Claim("lemma-6"), mt.get_bound("lemma-6")
    chain = Chain(claim, lemma)
    chain.use("The sum", known(chain.line, "<=", *nb.symbols("S_n")))
    chain.close("The lemma", lemma)
    assert claim.statement == "open"
    chain.close("The result", "width-sum")
    assert claim.statement == "proved"

    circular = Chain(claim := Claim("lemma-6"), lemma)
    circular.use("Itself", "width-sum")
    circular.close("The result", "width-sum")
    circular.close("The lemma", lemma)
    assert claim.statement == "open"


def test_a_tight_bound_loses_every_mutant():
    formula = sp.sqrt(3 * n**2 + 2 * d) / sp.sqrt(lambda_min)
    bound = mt.Bound("b", formula, hypotheses=[b_max <= 1, n >= 1], **WIDTHS)
    whole = known(Rounds(1 / sp.sqrt(beta)), "<=", formula, hypotheses={"short": b_max <= 1})
    _, closing = verdict(bound, whole)
    assert (closing["mutants"], closing["survivors"]) == (5, [])  # four constants, a hypothesis


def test_rerunning_a_cell_goes_back_to_its_link():
    chain = Chain(Claim("mine", "A test."), widest)
    for _ in range(2):
        chain.use("First", known(widest, "<=", 1 / sp.sqrt(beta)))
        chain.use("Second", FLOOR)
    assert (chain.line, len(chain.claim.ruling()["steps"])) == (1 / sp.sqrt(lambda_min), 2)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (y * sp.sqrt(x) + sp.log(1 + x), RISES),
        (sp.Min(1, y / x) / sp.sqrt(x), FALLS),
        (1 - 1 / x, RISES),
        (-y * x, FALLS),
        (x * sp.log(y), None),
        (x * sp.log(x), None),
        (x + 1 / x, None),
        ((x - 1) ** 2, None),
        (1 / (x - 1), None),
        (sp.Abs(x - y), None),
    ],
)
def test_slopes(expression, expected):
    assert slope(expression, x) == expected


def test_only_what_a_sum_or_a_mean_cannot_change_comes_out_of_it():
    assert Rounds(v * error * shift + loss) == v * error * Rounds(shift) + n * loss
    assert GivenPrior(error * loss) == error * GivenPrior(loss)
    assert Mean(error * loss).args == (error * loss,)
    assert Tasks(*nb.symbols("weight")).is_Function


def test_two_hypotheses_with_one_name_are_both_gathered():
    bound = mt.Bound("b", 2 * n, hypotheses=[d >= 2], **WIDTHS)
    chain = Chain(claim := Claim("mine", "A test."), bound)
    chain.use("The floor", FLOOR)
    chain.since("Wide", 1 / sp.sqrt(lambda_min), sp.S.One, assuming={"h": lambda_min >= 1})
    chain.since("Double", n, 2 * n, assuming={"h": d >= 2})
    chain.close("The end", bound)
    assert (chain.check_links().outcome, claim.statement) == ("holds", "open")


def test_a_hypothesis_means_what_its_own_side_defines():
    (rho,) = nb.symbols("rho")
    stated = {"definitions": {rho: 1 / n}, "hypotheses": [rho >= sp.S.Half]}
    bound = mt.Bound("b", n, **stated, **WIDTHS)
    whole = known(Rounds(1 / sp.sqrt(beta)), "<=", n, hypotheses={"h": rho >= sp.S.Half})
    assert verdict(bound, whole)[0] == "open"


def test_a_fact_about_one_round_costs_its_chance_in_every_round():
    rarely = nb.Family("one value", lambda rng: {"shift": 1, "delta": 0.1}, draws=1, climbs=0)
    fact = nb.Fact("f", shift, "<=", 2, source="a test", families=[rarely], chance=delta)
    chain = Chain(Claim("mine", "A test."), Rounds(shift), quiet=True)
    chain.use("Rarely large", fact)
    assert chain.shown.chance == m * n * delta


def test_a_chain_is_judged_as_it_stood_when_it_was_used():
    claim = Claim("mine", "A test.")
    part, whole = Chain(claim, n, quiet=True), Chain(claim, v * n, quiet=True)
    part.suppose("A step", n, sp.S.One)
    whole.use("The part", part)
    part.since("A step", n, 2 * n)
    assert (whole.line, whole.check().outcome) == (v, "undecided")


def test_a_level_and_an_agent_change_only_what_they_should():
    (z,) = nb.symbols("z")
    chain = Chain(Claim("mine", "A test."), z * widest, quiet=True)
    chain.use("A level", known(widest, "<=", z + 1), level=sp.S.Zero)
    assert chain.line == z
    with pytest.raises(ValueError, match="cannot depend"):
        chain.use("Again", known(z, "<=", z + 1), level=shift)
    with pytest.raises(ValueError, match="agent that learns"):
        chain.for_agent("An oracle", "OracleTS")


def test_no_dependence_is_lost_and_none_is_circular():
    claim, lemma = Claim("mine", "A test."), mt.get_bound("lemma-6")
    quiet = Chain(claim, lemma, quiet=True)
    quiet.use("Lemma 6", "width-sum")
    claim.step("As a step", quiet)
    quiet.close("The end", lemma)
    assert [step["uses"] for step in claim.ruling()["steps"]] == [["lemma-6"]] * 2

    circular = Chain(own := Claim("path-bound"), "path", quiet=True)
    circular.use("Itself", "path")
    circular.close("The end", "path")
    theorem = Claim("theorem-1")
    theorem.step("Beside the point", nb.exact(1, "<", 2))
    assert (claim.statement, own.statement, theorem.statement) == ("open",) * 3


def test_an_unknown_quantity_stays_inside_a_sum():
    assert Rounds(nb.quantity("w", "w")).is_Function
