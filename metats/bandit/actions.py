"""Action sets beyond a finite list: polytopes (Section V-B) and stages (Section V-C)."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit import validate
from metats.bandit.validate import Array

_INFEASIBLE = 2


class Polytope:
    r"""Section V-B's infinite set of arms, :math:`\{x : Ax \le c\}`.

    Parameters
    ----------
    A : array_like of shape (h, d)
        The normal of each half-space.
    c : array_like of shape (h,)
        The limit of each half-space.

    Raises
    ------
    ValueError
        If the set is empty or unbounded, or the shapes do not match.

    Examples
    --------
    >>> import metats as mt
    >>> mt.Polytope(A=[[-1, 0], [0, -1], [1, 2]], c=[0, 0, 4])
    Polytope(3 half-spaces in 2 dimensions)
    """

    def __init__(self, A: ArrayLike, c: ArrayLike) -> None:
        from scipy.optimize import linprog  # slow to import, and needed only here

        normals, limits = validate.numbers(A, "A"), validate.vector(c, "c")
        if normals.ndim != 2 or len(normals) != len(limits) or not normals.size:
            raise ValueError(f"A must have shape ({len(limits)}, d), got {normals.shape}")
        lengths = np.linalg.norm(normals, axis=1)
        lengths[lengths == 0] = 1
        self._A, self._c = normals / lengths[:, None], limits / lengths
        origin = np.zeros(self.dim)
        if linprog(origin, self._A, self._c, bounds=(None, None)).status == _INFEASIBLE:
            raise ValueError("the polytope A x <= c is empty")
        # Bounded exactly when the rows span the space and a positive mix of them cancels.
        mix = linprog(np.zeros(len(limits)), A_eq=self._A.T, b_eq=origin, bounds=(1, None))
        if mix.status == _INFEASIBLE or np.linalg.matrix_rank(self._A) < self.dim:
            raise ValueError(
                "the polytope A x <= c is unbounded, so it may have no best arm; "
                "add limits on each coordinate"
            )

    @property
    def dim(self) -> int:
        """The number of coordinates, d."""
        return self._A.shape[1]

    def best(self, direction: ArrayLike) -> Array:
        """Find a point that lies furthest in a direction, by linear programming.

        Parameters
        ----------
        direction : array_like of shape (d,)
            The weights of a linear reward.

        Returns
        -------
        ndarray of shape (d,)
            A vertex with the largest reward.

        Raises
        ------
        ValueError
            If `direction` has the wrong length, or the solver fails.

        Examples
        --------
        >>> import metats as mt
        >>> triangle = mt.Polytope(A=[[-1, 0], [0, -1], [1, 2]], c=[0, 0, 4])
        >>> print(triangle.best([1, 1]).sum().round(6))
        4.0
        """
        from scipy.optimize import linprog

        cost = -validate.vector(direction, "direction")
        if len(cost) != self.dim:
            raise ValueError(f"direction must have width {self.dim}, got {len(cost)}")
        # The solver's tolerances are absolute, so a tiny direction would look like zero.
        solution = linprog(cost / (abs(cost).max() or 1), self._A, self._c, bounds=(None, None))
        if not solution.success:
            raise ValueError(f"no best point of the polytope was found: {solution.message}")
        return solution.x

    def __repr__(self) -> str:
        return f"Polytope({len(self._c)} half-spaces in {self.dim} dimensions)"


def hadamard(*contexts: Array) -> Array:
    """The elementwise product: the Γ of the paper's experiments."""
    if len({context.shape for context in contexts}) > 1:
        raise ValueError(f"stages must share one width, got {[len(c) for c in contexts]}")
    return np.prod(contexts, axis=0)


def sweep(
    stages: Sequence[Array],
    combine: Callable[..., Array],
    previous: Sequence[int],
    sample: Array,
) -> tuple[tuple[int, ...], Array]:
    """Algorithm 3's inner loop: choose stage by stage, the later ones held at `previous`."""
    chosen = list(previous)
    for i, stage in enumerate(stages):
        parts = [arms[arm] for arms, arm in zip(stages, chosen, strict=True)]
        candidates = np.array([combine(*parts[:i], b, *parts[i + 1 :]) for b in stage])
        chosen[i] = int(np.argmax(candidates @ sample))
    return tuple(chosen), candidates[chosen[-1]]
