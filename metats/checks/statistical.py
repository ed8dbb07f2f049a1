"""Checks on simulated samples, at 99.9% confidence."""

import math

import numpy as np
from numpy.typing import ArrayLike

from metats.checks.check import UNDECIDED, Check, outcome_below, shown
from metats.support.estimates import estimate, proportion

LEVEL = 0.999


def _interval_below(low: float, high: float, bound: float, detail: str) -> Check:
    return Check(outcome_below(low, high, bound), "simulated", detail)


def mean_at_most(samples: ArrayLike, bound: float) -> Check:
    """Check that a mean is at most a bound, by Student's 99.9% interval.

    Parameters
    ----------
    samples : array_like
        Independent samples, such as one for each run.
    bound : float
        The limit on their expectation.

    Returns
    -------
    Check
        It is undecided if the interval contains the bound, or a sample is not finite.

    Examples
    --------
    >>> mean_at_most([0.9, 1.0, 1.1] * 10, 2).outcome
    'holds'
    """
    if not np.isfinite(samples).all():
        return Check(UNDECIDED, "simulated", "Some samples are not finite.")
    found = estimate(samples, LEVEL)
    detail = f"The mean is {found} (99.9%), against a limit of ${shown(float(bound))}$."
    return _interval_below(found.low, found.high, float(bound), detail)


def chance_at_most(events: ArrayLike, bound: float) -> Check:
    """Check that a probability is at most a bound, by Clopper and Pearson's 99.9% interval.

    Parameters
    ----------
    events : array_like of bool
        Whether the event happened in each of some independent runs.
    bound : float
        The limit on its probability.

    Returns
    -------
    Check
        It is undecided if the interval contains the bound.

    Examples
    --------
    >>> chance_at_most([False] * 1000, 0.01).outcome
    'holds'
    """
    count = int(np.count_nonzero(events))
    total = int(np.size(events))
    allowed = f"its chance should be at most ${shown(float(bound))}$"
    detail = f"It happened in {count:,} of {total:,} runs, and {allowed}."
    return _interval_below(*proportion(count, total, LEVEL), float(bound), detail)


def matches(samples: ArrayLike, expected: float) -> Check:
    """Check that a closed form lies within the 99.9% interval of a simulated mean.

    Parameters
    ----------
    samples : array_like
        Independent samples. If they are booleans, the interval is Clopper and Pearson's.
    expected : float
        Their calculated expectation.

    Returns
    -------
    Check

    Examples
    --------
    >>> matches([0.9, 1.0, 1.1] * 10, 1).outcome
    'holds'
    """
    gives = f"the formula gives ${shown(float(expected))}$"
    if (events := np.asarray(samples)).dtype == bool:
        # Student's interval has no width if a rare event is never seen.
        count = int(events.sum())
        low, high = proportion(count, events.size, LEVEL)
        miss = abs(float(expected) - (low + high) / 2)
        detail = f"It happened in {count:,} of {events.size:,} runs, and {gives}."
        return _interval_below(miss, miss, (high - low) / 2, detail)
    found = estimate(samples, LEVEL)
    gap = abs(found.mean - float(expected)) if np.isfinite(samples).all() else math.nan
    detail = f"The mean is {found} (99.9%), and {gives}."
    return _interval_below(gap, gap, found.margin, detail)
