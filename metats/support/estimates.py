"""Means of samples, with confidence intervals."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

# A float or an array, by the shape of the samples, which no annotation can follow.
Numbers: TypeAlias = Any


class Estimate(NamedTuple):
    """A mean and the half-width of its confidence interval.

    Parameters
    ----------
    mean, margin : float or numpy.ndarray
        Arrays describe a curve. Only a single estimate can be written with `str`.

    Examples
    --------
    >>> print(Estimate(3.14159, 0.123))
    3.14 ± 0.12
    >>> print(Estimate(3.14159, 1e-12))
    3.141590 ± 0.000031
    """

    mean: Numbers
    margin: Numbers

    @property
    def low(self) -> Numbers:
        """The interval's lower end."""
        return self.mean - self.margin

    @property
    def high(self) -> Numbers:
        """The interval's upper end."""
        return self.mean + self.margin

    def __str__(self) -> str:
        """Rounded to the margin's second digit. A tiny margin is raised, to keep it short."""
        mean = float(self.mean)
        margin = float(self.margin)
        if not margin > 0:
            return f"{mean:.4g}".replace("-", "−")
        margin = max(margin, 1e-5 * abs(mean))
        places = 1 - int(np.floor(np.log10(margin)))
        shown = [f"{round(x, places):,.{max(places, 0)}f}" for x in (mean, margin)]
        return " ± ".join(shown).replace("-", "−")


def estimate(samples: ArrayLike, level: float = 0.95, axis: int = 0) -> Estimate:
    r"""Estimate a mean from :math:`N` independent samples, with Student's interval.

    .. math:: \bar x \pm t_{N-1,\,(1+\text{level})/2}\; s / \sqrt N

    Parameters
    ----------
    samples : array_like
        NaN, which pads a sweep, is left out.
    level : float, optional
        The interval's confidence.
    axis : int, optional
        The axis along which the samples lie.

    Returns
    -------
    Estimate
        Its margin is NaN if there are fewer than two samples, or if one is infinite.

    Examples
    --------
    >>> print(estimate([1, 2, 3, 4]))
    2.5 ± 2.1
    """
    values = np.asarray(samples, dtype=float)
    is_given = ~np.isnan(values)
    count = is_given.sum(axis=axis)
    freedom = np.where(count > 1, count - 1, np.nan)
    with np.errstate(invalid="ignore"):  # from no sample, or an infinite one
        mean = np.nansum(values, axis=axis) / count
        deviations = np.where(is_given, values - np.expand_dims(mean, axis), 0)
        error = np.sqrt((deviations**2).sum(axis=axis) / count / freedom)
    margin = stdtrit(freedom, (1 + level) / 2) * error
    return Estimate(mean[()], margin[()])


def ratio_of_means(top: ArrayLike, bottom: ArrayLike) -> Estimate:
    r"""Estimate the ratio :math:`R = \bar x / \bar y` of two paired samples' means.

    By the delta method, the 95% margin is that of the mean of :math:`(x_i - R y_i) / \bar y`.

    Parameters
    ----------
    top, bottom : array_like
        The samples :math:`x` and :math:`y`, one pair for each run.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> print(ratio_of_means([2, 4, 7], [1, 2, 3]))
    2.17 ± 0.55
    """
    top = np.asarray(top)
    bottom = np.asarray(bottom)
    ratio = top.mean() / bottom.mean()
    return Estimate(ratio, estimate((top - ratio * bottom) / bottom.mean()).margin)


def growth_exponent(sizes: ArrayLike, samples: ArrayLike) -> Estimate:
    r"""Estimate :math:`p` in :math:`\text{mean} \propto \text{size}^p`, as a log-log slope.

    Parameters
    ----------
    sizes : array_like
        The sizes.
    samples : array_like
        Of shape (size, run). A run may be correlated across sizes.

    Returns
    -------
    Estimate
        The least-squares slope, with a 95% interval by the delta method.

    Examples
    --------
    >>> print(f"{growth_exponent([1, 4], [[1, 3], [3, 5]]).mean:.1f}")
    0.5
    """
    centred = np.log(sizes) - np.log(sizes).mean()
    values = np.asarray(samples)
    weights = centred / (centred @ centred)
    means = values.mean(axis=1)
    return Estimate(weights @ np.log(means), estimate(weights / means @ values).margin)


def proportion(count: int, total: int, level: float = 0.95) -> tuple[float, float]:
    """The Clopper-Pearson interval for a probability."""
    tail = (1 - level) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0.0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1.0
    return float(low), float(high)
