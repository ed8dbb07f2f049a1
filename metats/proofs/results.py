"""What each chain must reach: the results that later chapters use, and the bounds."""

import sympy as sp
from sympy import Min, erf, exp, log, pi, sqrt

from metats.audit.fact import Fact
from metats.audit.links import gathered
from metats.audit.relation import Relation
from metats.bounds.bound import Bound
from metats.bounds.scope import OverMeans, Scope
from metats.notation.operators import GivenPrior, GivenTruth, Mean, Rounds, Tasks, expanded
from metats.notation.symbols import (
    ASSUMPTION_1,
    UNIT_CONTEXTS,
    d,
    k,
    lambda_max,
    lambda_min,
    lambda_Q,
    m,
    n,
    s,
    v,
)
from metats.proofs import quantities as x
from metats.proofs.facts import RIGHT_MEAN, UNFORCED
from metats.proofs.sharper_facts import CENTRED, FACTS, GLOOMY, ONE_AND_ZERO
from metats.quantities.runs import LEARNERS, TRUE_COVARIANCE
from metats.support.errors import InputError
from metats.support.spelling import resolve
from metats.theorems.index import READINGS
from metats.theorems.numerical import formulas as f
from metats.theorems.numerical.second_order import ALPHA
from metats.theorems.repaired import Gamma, K, S_n, T_n, envelope, kappa, rho

_SHORT = UNIT_CONTEXTS
_BOTH = UNIT_CONTEXTS | ASSUMPTION_1
_DEVIATIONS = x.deviations * sqrt(exp(x.deviations**2) - 1)
_PULLED = v * sqrt(kappa * x.mean_square_width)
_DRIFT = x.score_range * erf(x.shift / sqrt(8))

_TOTAL, _ROUND = Mean(Tasks(x.loss)), Mean(x.round_regret)
_AS_PUBLISHED = RIGHT_MEAN | UNFORCED
_RIGHT_PRIOR = frozenset(agent for agent, alpha in ALPHA.items() if not alpha)
_OPENING = f.level * x.potential + x.overshoot * Rounds(x.opening * f.widths_ceiling)
_SECOND_ORDER = Tasks(_OPENING + Rounds(x.opening * f.EXCESS + x.later * f.LATER_ROUND))
NARROW = {
    "Λ is at most n": lambda_max <= n,
    "λ is at least n": lambda_min >= n,
    "the meta-prior has variance at most 1/n": lambda_Q <= 1 / n,
}

# By claim and name: the relation, its hypotheses, and the agents of whom it speaks.
_STATED: dict[str, dict[str, tuple[sp.Rel, dict[str, sp.Rel], frozenset[str] | None]]] = {
    "lemma-6": {"width-sum": (Rounds(1 / sqrt(x.beta)) <= S_n, ASSUMPTION_1, TRUE_COVARIANCE)},
    "one-round": {
        "round-along-paths": (x.round_regret <= _PULLED + _DRIFT, {}, None),
        "round-in-general": (
            x.round_regret <= _PULLED + v * _DEVIATIONS * sqrt(x.mean_square_width),
            {},
            TRUE_COVARIANCE,
        ),
        "round-exploration": (x.T_I <= v * sqrt(Min(d, 2 * log(k)) / x.beta), _SHORT, None),
        "round-wrong-mean": (
            x.T_II
            <= sqrt(2 / pi) * v * x.deviations**2 * Min(1, lambda_max / x.beta) / sqrt(x.beta),
            _SHORT,
            TRUE_COVARIANCE,
        ),
    },
    "lemma-2-repaired": {
        "pulled-widths": (
            GivenPrior(Rounds(sqrt(x.mean_square_width))) <= sqrt(n * Gamma),
            _SHORT,
            TRUE_COVARIANCE,
        ),
        "exploration": (GivenPrior(Rounds(x.T_I)) <= v * T_n, _BOTH, TRUE_COVARIANCE),
    },
    "wrong-mean": {
        "task": (
            GivenPrior(x.loss) <= v * T_n + sqrt(2 / pi) * v * K * x.deviations**2,
            _BOTH | UNFORCED,
            TRUE_COVARIANCE,
        ),
        "task-in-general": (
            GivenPrior(Rounds(x.round_regret))
            <= v * sqrt(n * Gamma) * (sqrt(kappa) + _DEVIATIONS),
            _SHORT,
            TRUE_COVARIANCE,
        ),
    },
    "contraction": {
        "least-gain": (x.least_gain >= (s - 1) * rho, ASSUMPTION_1, LEARNERS),
        "least-gain-forced": (x.least_gain >= (s - 1) * x.rho_forced, {}, LEARNERS),
        "most-gain": (x.most_gain <= s - 1, {}, LEARNERS),
        "variance-falls": (x.variance <= envelope, ASSUMPTION_1, LEARNERS),
        "weight-falls": (x.relative_variance <= x.weight, ASSUMPTION_1, LEARNERS),
        "weight-falls-forced": (x.relative_variance <= x.weight_forced, {}, LEARNERS),
    },
    "path-bound": {
        "path": (
            Mean(Tasks(x.loss))
            <= Tasks(Rounds(v * sqrt(kappa * Mean(x.pulled_width**2)) + Mean(_DRIFT))),
            UNFORCED,
            TRUE_COVARIANCE,
        )
    },
    "potential": {"opening": (Rounds(x.opening * Mean(x.T_I)) <= _OPENING, {}, None)},
    "second-order": {
        "round-right-prior": (_ROUND <= f.curvature, RIGHT_MEAN, _RIGHT_PRIOR),
        "round-excess": (_ROUND <= Mean(x.T_I) + f.EXCESS, RIGHT_MEAN, TRUE_COVARIANCE),
        "round-second-order": (_ROUND <= f.LATER_ROUND, RIGHT_MEAN, TRUE_COVARIANCE),
        "second-order, right prior": (
            _TOTAL <= Tasks(_OPENING + Rounds(x.later * f.curvature)),
            _AS_PUBLISHED,
            _RIGHT_PRIOR,
        ),
        **{
            f"second-order, {agent}": (
                _TOTAL <= _SECOND_ORDER.xreplace({f.alpha: alpha}),
                _AS_PUBLISHED,
                frozenset([agent]),
            )
            for agent, alpha in ALPHA.items()
            if alpha
        },
    },
    "diversity": {"starved": (Mean(x.starved) <= f.STARVED, {}, None)},
    "random-contexts": {"averaged": (Mean(x.round_loss) <= x.staircase, {}, None)},
    "lower": {"lower": (_TOTAL >= Tasks(Rounds(x.unseen)), {}, None)},
    "logarithmic-lower": {
        "at-least-logarithmic": (
            _TOTAL
            >= (m * v * x.separation * log(1 + n / lambda_max))
            / (2 * sqrt(2 * pi * lambda_max) * (1 / lambda_min + lambda_Q)),
            _SHORT | CENTRED,
            None,
        )
    },
    "root-worst-case": {
        "at-least-root": (
            _TOTAL >= m * v * x.separation * sqrt(n) * log(2) / (4 * sqrt(2 * pi)),
            _SHORT | CENTRED | NARROW,
            None,
        )
    },
    "linear-worst-case": {
        "at-least-linear": (
            _TOTAL >= m * n * x.upside / 2,
            ONE_AND_ZERO | GLOOMY,
            frozenset(["MetaTSLB"]),
        )
    },
}
RESULTS = {
    name: Relation(name, e.lhs, e.rel_op, e.rhs, hypotheses=needs, agents=agents, claim=claim)
    for claim, stated in _STATED.items()
    for name, (e, needs, agents) in stated.items()
}


def result(name: str) -> Relation | Fact:
    r"""Look up one of the book's tested facts, or a result that one of its chains proves.

    In a notebook it shows as mathematics, with its conditions.

    Parameters
    ----------
    name : str
        Its id, as on the book's page of facts or in the chapter that proves it.

    Returns
    -------
    Fact or Relation
        It has `left`, `right`, `hypotheses` and `agents`.

    Raises
    ------
    ValueError
        If there is none of that name.

    Examples
    --------
    >>> result("one-sight").right
    s - 1
    """
    known: dict[str, Relation] = {**FACTS, **RESULTS}
    return known[resolve(name, known, "fact or result")]


def _id(bound: Bound) -> str:
    readings = READINGS.get(bound.name, {}).items()
    return next((f"{bound.name}, {x}" for x, each in readings if each is bound), bound.name)


def duties(claim: str) -> list[str]:
    """The results and the readings that a claim's chains must close between them."""
    return [*_STATED.get(claim, {}), *map(_id, READINGS.get(claim, {}).values())]


def as_relation(bound: Bound) -> Relation:
    """What a bound asserts, read just as `check_bound` reads it. Its shorthands remain."""
    scope = Scope.of(bound)
    mean = Mean if scope.means is OverMeans.AVERAGED else GivenTruth
    quantities = {
        "regret": mean(Tasks(x.loss)) if scope.is_total else GivenPrior(x.loss),
        "reward gap": GivenPrior(x.gap),
        "prior error": x.error,
        "width sum": Rounds(1 / sqrt(x.beta)),
    }
    if bound.quantity not in quantities:
        raise InputError(f"a chain cannot yet bound the {bound.quantity}")
    hypotheses = {
        name: expanded(h, bound.definitions).subs(bound.constants)
        for name, h in bound.hypotheses.items()
    }
    if not scope.is_offset:
        hypotheses = gathered(hypotheses, RIGHT_MEAN)
    if not scope.is_forced:
        hypotheses = gathered(hypotheses, UNFORCED)
    right = sp.Add(*bound.terms.values()).xreplace(bound.constants)
    return Relation(
        _id(bound),
        quantities[bound.quantity],
        "<=",
        right,
        hypotheses=hypotheses,
        agents=[bound.agent],
        chance=bound.failure_probability,
    )
