"""The information that forced rounds are sure to gather: the g of the bounds.

Forced pulls ignore the rewards, so only ties make their Σ b bᵀ random. A bound must hold
however the ties fall, so every way of breaking them is followed.
"""

from typing import NamedTuple

import numpy as np

from metats.bandit import kernel
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.kernel import Beliefs
from metats.support.arrays import Array
from metats.support.errors import InputError

_MOST_PATHS = 2000
_TIED = 1e-9  # far looser than the agents' own test, so that no tie of theirs is missed


class _Path(NamedTuple):
    belief: Beliefs
    gram: Array  # Σ b bᵀ
    pulls: tuple[bytes, ...]  # sorted, since their order changes no posterior

    def after(self, arms: Array, noise_sd: float) -> "_Path":
        belief = Beliefs(*(part.copy() for part in self.belief))
        rows = np.column_stack([arms, np.zeros(len(arms))])
        kernel.observe(belief, np.zeros((rows.shape[1], rows.shape[1])), rows, noise_sd)
        pulls = sorted([*self.pulls, *(arm.tobytes() for arm in arms)])
        return _Path(belief, self.gram + arms.T @ arms, tuple(pulls))


def _least_certain(arms: Array, root: Array) -> Array:
    """The arms with the largest variance. Since b and -b teach alike, one is kept."""
    variances = ((arms @ root) ** 2).sum(axis=1)
    tied = arms[variances >= variances.max() * (1 - _TIED)]
    leading = tied[np.arange(len(tied)), (tied != 0).argmax(axis=1)]
    return np.unique(tied * np.sign(leading)[:, None] + 0.0, axis=0)


def _take_turns(tied: Array, root: Array, noise_sd: float, later: Array) -> bool:
    """Whether the next rounds pull each tied arm once, in some order.

    They do if the same arms stay on offer, and a pull lowers its own variance and no other.
    """
    if len(tied) > len(root) or (later[: len(tied)] != later[0]).any():
        return False
    cov = (tied @ root) @ (tied @ root).T
    between = abs(cov - np.diag(cov.diagonal())).max()
    return bool(between <= _TIED * cov[0, 0] and cov[0, 0] > 1000 * _TIED * noise_sd**2)


def least_information(model: GaussianModel, contexts: Array) -> float:
    """A g with Σ b bᵀ ⪰ g I for forced pulls from `contexts`, which is (round, arm, d)."""
    rounds, _, dim = contexts.shape
    noise_sd = model.noise_sd
    start = _Path(model.given(model.meta_mean).components(), np.zeros((dim, dim)), ())
    paths: list[dict[tuple[bytes, ...], _Path]] = [{} for _ in range(rounds + 1)]
    paths[0][start.pulls] = start
    for t in range(rounds):
        for path in paths[t].values():
            root = path.belief.roots[0]
            tied = _least_certain(contexts[t], root)
            if not _take_turns(tied, root, noise_sd, contexts[t:]):
                branches = [arm[None] for arm in tied]
            elif t + len(tied) <= rounds:
                branches = [tied]
            else:  # none of these arms is sure of its turn, so none is counted
                paths[rounds][path.pulls] = path
                continue
            for arms in branches:
                longer = path.after(arms, noise_sd)
                found = paths[t + len(arms)]
                found[longer.pulls] = longer
                if len(found) > _MOST_PATHS:
                    raise InputError(
                        f"g cannot be measured: ties let the forced rounds take over "
                        f"{_MOST_PATHS:,} paths; use fewer arms, or a less symmetric task_cov"
                    )
        paths[t].clear()
    spectra = np.linalg.eigvalsh([path.gram for path in paths[rounds].values()])
    return float(np.where(spectra[:, 0] > 1e-12 * spectra[:, -1], spectra[:, 0], 0).min())
