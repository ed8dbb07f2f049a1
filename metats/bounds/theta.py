"""The largest ϑ with λmin(B(t)) ≥ 4ϑ(t − 1) for t = 2, …, n, whichever arms are pulled."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.labels import along, as_pandas, ordered_by_label
from metats.support.arrays import Array, Integers
from metats.support.errors import InputError

MOST_SEQUENCES = 20_000  # of arms, that are enumerated


@dataclass(frozen=True)
class ThetaRange:
    """Where the largest valid ϑ lies. With one round, any ϑ is valid and both ends are inf.

    Attributes
    ----------
    lower : float
        Certified, up to rounding, so Assumption 1 holds with it.
    upper : float
        Attained by an arm sequence, so no larger ϑ is valid.
    adversary : tuple of int
        That arm sequence.
    recipe : float or None
        The paper's choice, or None if no window that is small enough to enumerate has full
        rank for all arms.
    decays : bool
        Whether `upper` falls nearly like 1/n, which makes the bounds linear in n.
    """

    lower: float
    upper: float
    adversary: tuple[int, ...]
    recipe: float | None
    decays: bool

    @property
    def exact(self) -> bool:
        """Whether the two ends meet."""
        return math.isclose(self.lower, self.upper, rel_tol=1e-9)


def _outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def _least_eigenvalue(matrices: Array) -> Array:
    return np.linalg.eigvalsh(matrices)[..., 0].astype(float)


def _least_by_sequence(start: Array, contexts: Array) -> list[Array]:
    """After each round, λmin of start + Σ b bᵀ for every arm sequence so far."""
    sums = start[None]
    least = []
    for arms in contexts:
        sums = (sums[:, None] + _outer(arms)).reshape(-1, *start.shape)
        least.append(_least_eigenvalue(sums))
    return least


def _eigenvalue_floor(precision: Array, contexts: Array) -> Array:
    """A floor under λmin(B(t)), sharp when each round's arms lie along one line.

    Split each arm along its round's principal axis. The parts along it give at least the
    shortest one's information; the rest can lower a singular value by its Frobenius norm:
    √λmin(B(t)) ≥ √λmin(B(1) + Σ a aᵀ) − √(Σ ‖w‖²), with a along the axis and w across it.
    """
    axes = np.linalg.eigh(contexts.mT @ contexts)[1][..., -1]
    along = np.einsum("tkd,td->tk", contexts, axes)
    across = ((contexts - along[..., None] * axes[:, None]) ** 2).sum(-1).max(-1)
    sure = precision + np.cumsum(_outer(abs(along).min(-1)[:, None] * axes), axis=0)
    margin = np.sqrt(_least_eigenvalue(sure).clip(0)) - np.sqrt(np.cumsum(across))
    return np.maximum.accumulate(np.maximum(margin.clip(0) ** 2, _least_eigenvalue(precision)))


def _adversary(precision: Array, contexts: Array) -> tuple[Array, Integers]:
    """Arms that starve one direction, found by alternating between the two; and λmin."""
    dim = len(precision)
    rounds = np.arange(len(contexts))
    starts = np.random.default_rng(0).normal(size=(8 * (dim - 1), dim))
    best_least = np.full(len(rounds), np.inf)
    best_arms = rounds
    for direction in [*np.linalg.eigh(precision)[1].T, *starts]:
        for _ in range(5):
            arms = abs(contexts @ direction).argmin(axis=1)
            pulled = contexts[rounds, arms]
            direction = np.linalg.eigh(precision + pulled.T @ pulled)[1][:, 0]
        least = _least_eigenvalue(precision + np.cumsum(_outer(pulled), axis=0))
        if _largest_theta(least) < _largest_theta(best_least):
            best_least = least
            best_arms = arms
    return best_least, best_arms


def _largest_theta(least: Array) -> float:
    """minₜ λmin(B(t)) / 4(t − 1), from λmin(B(t)) for t = 2, 3, …."""
    return float((least / (4 * np.arange(1, len(least) + 1))).min())


def _recipe(precision: Array, contexts: Array) -> float | None:
    """Section IV-A's min(ρ, λmin(B(1))) / 4Δ, at the shortest window Δ that has full rank."""
    rounds, arms, dim = contexts.shape
    for size in range(dim, min(rounds, 8 * dim)):
        if arms**size > MOST_SEQUENCES:
            break
        every_window = (contexts[t : t + size] for t in range(1, rounds - size + 1))
        windows = {window.tobytes(): window for window in every_window}  # a cycle repeats them
        if len(windows) * arms**size > 2 * MOST_SEQUENCES:
            break
        rho = np.inf
        for window in windows.values():
            rho = min(rho, _least_by_sequence(np.zeros((dim, dim)), window)[-1].min())
            if rho <= 1e-12 * (window**2).max():
                break
        else:
            return min(float(rho), float(_least_eigenvalue(precision))) / (4 * size)
    return None


def certified_theta(contexts: Array, precision: Array) -> float:
    """`ThetaRange.lower` alone, which is quicker."""
    used = contexts[:-1]
    if _is_enumerable(used):
        return _largest_theta(
            np.array([each.min() for each in _least_by_sequence(precision, used)])
        )
    return max(
        _largest_theta(_eigenvalue_floor(precision, used)), _recipe(precision, contexts) or 0
    )


def _is_enumerable(contexts: Array) -> bool:
    return len(contexts) * math.log(contexts.shape[1]) <= math.log(MOST_SEQUENCES)


def bracket(contexts: Array, precision: Array) -> ThetaRange:
    """`theta_range` for checked input, without its warning."""
    used = contexts[:-1]  # B(n) is the last precision that a round sees
    if not len(used):
        return ThetaRange(math.inf, math.inf, (), None, False)
    if _is_enumerable(used):
        sums = _least_by_sequence(precision, used)
        least = np.array([each.min() for each in sums])
        worst = int((least / np.arange(1, len(least) + 1)).argmin())
        arms = np.zeros(len(used), int)
        # A sequence's index, written in base k, lists its arms.
        sequence = int(sums[worst].argmin())
        for t in reversed(range(worst + 1)):
            sequence, arms[t] = divmod(sequence, used.shape[1])
    else:
        least, arms = _adversary(precision, used)
    lower = certified_theta(contexts, precision)
    upper = _largest_theta(least)
    recipe = _recipe(precision, contexts)
    # If ϑ falls like 1/n, then twice the rounds halve it.
    decays = len(least) >= 4 and upper < 0.6 * _largest_theta(least[: len(least) // 2])
    return ThetaRange(min(lower, upper), upper, tuple(arms.tolist()), recipe, decays)


def theta_range(contexts: ArrayLike, Sigma_star: ArrayLike) -> ThetaRange:
    r"""Bracket the largest constant with which Assumption 1 holds, whichever arms are pulled.

    .. math:: \lambda_{\min}(B(t)) \ge 4 \vartheta (t - 1), \qquad t = 2, \dots, n.

    The answer is exact when there are at most 20,000 arm sequences, or each round's arms are
    parallel.

    Parameters
    ----------
    contexts : array_like of shape (n, k, d)
        The arms of each round.
    Sigma_star : float or array_like
        The task covariance divided by v², whose inverse is B(1).

    Returns
    -------
    ThetaRange
        Its `lower` is certified, and its `upper` is attained.

    Raises
    ------
    ValueError
        If a shape is wrong, or `Sigma_star` is not positive definite.

    Warns
    -----
    UserWarning
        If ϑ decays like 1/n.

    Examples
    --------
    >>> import metats as mt
    >>> found = mt.theta_range([[[1], [-1]]] * 9, Sigma_star=0.5)
    >>> round(found.lower, 4), found.exact
    (0.3125, True)
    """
    names, (Sigma_star,) = ordered_by_label(None, Sigma_star=Sigma_star)
    rounds = as_pandas(contexts, "contexts")
    if isinstance(rounds, list | tuple):
        rounds = list(rounds)
        for t, offered in enumerate(rounds):
            rounds[t], names = along(offered, -1, names, f"contexts[{t}]")
    arms = validate.numbers(rounds, "contexts")
    if arms.ndim != 3 or not arms.size:
        raise InputError(f"contexts must have shape (n, k, d), got {arms.shape}")
    inverse_root = np.linalg.inv(
        validate.covariance_root(Sigma_star, arms.shape[2], "Sigma_star")
    )
    found = bracket(arms, inverse_root.T @ inverse_root)
    if found.decays:
        warnings.warn(
            "theta decays like 1/n on these contexts, so bounds that use Assumption 1 grow "
            "linearly in n: some arm sequence learns little about one direction",
            stacklevel=2,
        )
    return found
