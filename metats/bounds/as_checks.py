"""A bound on an experiment, as a check that a claim can record."""

import math
from collections.abc import Mapping

import numpy as np
import sympy as sp

from metats.bounds.bound import Bound, Evaluation
from metats.bounds.judge import check_bound
from metats.bounds.measure import own_values
from metats.bounds.settings import symbol_values
from metats.checks.check import FAILS, HOLDS, UNDECIDED, Check, shown
from metats.checks.statistical import LEVEL
from metats.notation.symbols import SYMBOLS, latex
from metats.simulation.experiment import Experiment
from metats.support.errors import InputTypeError
from metats.support.prose import capitalised, listed, spelled_agent


def survives(bound: Bound, experiment: Experiment, **values: float | str) -> Check:
    """Check that a bound applies to an experiment, and that its simulation respects it.

    Parameters
    ----------
    bound : Bound
        The bound to test.
    experiment : Experiment
        What to simulate, as in `metats.check_bound`.
    **values : float or str
        The symbols that the experiment does not set, such as `delta`.

    Returns
    -------
    Check
        It is undecided if the bound does not apply, if the runs do not settle it at 99.9%, or
        if the quantity is so small that they do not tell it from zero.

    Raises
    ------
    ValueError
        If a value is missing, or is one that the experiment sets.

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import fixed_arms_experiment
    >>> coin = fixed_arms_experiment([[1], [-1]], m=2, n=5, v=1, Sigma_star=1, runs=50)
    >>> survives(mt.get_bound("trivial"), coin).outcome
    'holds'
    """
    report = check_bound(bound, experiment, level=LEVEL, **bound.spelled(values))
    if report.status == "respected" and not report.ratio > 0:
        return Check(UNDECIDED, "simulated", "The runs do not tell the quantity from zero.")
    outcome = {"respected": HOLDS, "violated": FAILS}.get(report.status, UNDECIDED)
    return Check(outcome, "simulated", f"{capitalised(spelled_agent(report.summary))}.")


def meets(
    bound: Bound, point: Mapping[sp.Symbol, sp.Expr | float], experiment: Experiment
) -> Check:
    """Check that a point describes an experiment, and meets every hypothesis of a bound.

    Parameters
    ----------
    bound : Bound
        The bound whose hypotheses matter.
    point : dict
        A value for each of some symbols. Its ϑ must be the largest that can be certified.
    experiment : Experiment
        The instance, which supplies the other symbols.

    Returns
    -------
    Check
        If it fails, its detail says what is not met.

    Raises
    ------
    ValueError
        If neither the point nor the experiment gives a symbol that the bound needs.
    TypeError
        If `bound` is no Bound, or `experiment` is no Experiment.

    Examples
    --------
    >>> import metats as mt
    >>> from metats.notebook import fixed_arms_experiment
    >>> long_arms = fixed_arms_experiment([[2], [-2]], m=1, n=3, v=1, Sigma_star=1)
    >>> meets(mt.get_bound("trivial"), {}, long_arms).detail
    'contexts have length at most 1'
    """
    if not isinstance(bound, Bound) or not isinstance(experiment, Experiment):
        raise InputTypeError("meets takes a Bound, a point and then an Experiment")
    measured = symbol_values(experiment)
    given = {str(x): value for x, value in point.items()}
    theta = {"theta_max": given["theta"]} if "theta" in given else {}
    own = own_values(bound, experiment, 0, measured | given | theta)
    if isinstance(own, Evaluation):
        return Check(FAILS, "exact", "; ".join(own.failed))
    measured |= own
    for name in sorted(given.keys() & measured.keys()):
        if not math.isclose(float(given[name]), measured[name], rel_tol=1e-9):
            return Check(FAILS, "exact", f"The experiment has {name} = {measured[name]}.")
    statuses = bound.evaluate(**measured | given | theta).hypotheses
    unmet = [name for name, status in statuses.items() if status != HOLDS]
    if unmet:
        return Check(FAILS, "exact", "; ".join(unmet))
    return Check(HOLDS, "exact", _instance(point, experiment))


def _instance(point: Mapping[sp.Symbol, sp.Expr | float], experiment: Experiment) -> str:
    """The numbers of a witness, as a sentence."""
    order = list(SYMBOLS.values())
    given = sorted(point, key=lambda x: order.index(x) if x in order else len(order))
    said = [f"${latex(x)}={shown(point[x])}$" for x in given]
    if np.shape(experiment.arms.vectors) == (2, 1):
        first, second = np.ravel(experiment.arms.vectors)
        return f"Take the two arms ${first:g}$ and ${second:g}$, with {listed(said)}."
    return f"Take {listed(said)}." if said else ""
