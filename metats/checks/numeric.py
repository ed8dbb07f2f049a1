"""Checks on values that were computed in floating point."""

import numpy as np
from numpy.typing import ArrayLike

from metats.checks.check import (
    FAILS,
    HOLDS,
    UNDECIDED,
    Check,
    in_words,
    outcome_below,
    shown_apart,
)


def numeric(value: float, bound: float, error: float = 0.0, *, what: str = "") -> Check:
    """Check that a computed value is at most a bound.

    Parameters
    ----------
    value, bound : float
        The two sides.
    error : float, optional
        How far `value` may be from the truth.
    what : str, optional
        What the value is, as for `exact`.

    Returns
    -------
    Check
        It is undecided if the error could change the answer, or if a side is NaN.

    Examples
    --------
    >>> numeric(1.9, 2).outcome, numeric(1.9, 2, error=0.5).outcome
    ('holds', 'undecided')
    """
    value, bound = float(value), float(bound)
    outcome = outcome_below(value - error, value + error, bound)
    if what and outcome != UNDECIDED:
        return Check(outcome, "numeric", in_words(value, "<=", bound, what, outcome == HOLDS))
    found, limit = shown_apart(value, bound)
    return Check(outcome, "numeric", f"The value is ${found}$, and its limit is ${limit}$.")


def agree(ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-9) -> Check:
    r"""Check that two computations :math:`a` and :math:`b` of the same numbers match.

    .. math:: \max_i |a_i - b_i| \le \text{tolerance} \cdot \max_i |b_i|

    Parameters
    ----------
    ours, theirs : array_like
        The values :math:`a` and :math:`b`, of one shape.
    tolerance : float, optional
        The relative gap that is allowed. It is absolute if `theirs` is all zero.

    Returns
    -------
    Check

    Examples
    --------
    >>> agree([0.1 + 0.2, 1], [0.3, 1]).outcome
    'holds'
    """
    a, b = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    if a.shape != b.shape:
        return Check(FAILS, "numeric", f"The shapes are {a.shape} and {b.shape}.")
    gap = abs(a - b).max() / (abs(b).max() or 1)
    outcome = outcome_below(gap, gap, tolerance)
    return Check(outcome, "numeric", "" if outcome == HOLDS else f"They differ by {gap:.2g}.")
