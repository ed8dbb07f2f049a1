"""Section V-B's infinite sets of arms."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metats.bandit import validate
from metats.bandit.labels import Names, along, matched_by_row
from metats.support.arrays import Array
from metats.support.errors import InputError

_INFEASIBLE = 2
_EXTREME = 1e4  # units that are closer than this need no help
_SLACK = 1e-6
_FREE = 1e-12  # a multiplier this small is rounding error, for a cost of size 1


def _units(A: Array, c: Array) -> Array:
    """A unit for each coordinate in which the numbers are near 1, as the solver needs.

    It fits log|entry| by a term for the row and one for the column. Least absolute deviations
    ignore an entry that is mere rounding error.
    """
    system = np.column_stack([A, c])
    used = (system != 0).astype(float)
    logs = np.log2(np.where(used, abs(system), 1))
    weights = used
    for _ in range(20):
        shares = weights / weights.sum(axis=1, keepdims=True).clip(1e-300)
        centred = logs - (shares * logs).sum(axis=1, keepdims=True)
        coupling = np.diag(weights.sum(axis=0)) - weights.T @ shares
        columns = np.linalg.lstsq(coupling, (weights * centred).sum(axis=0))[0]
        weights = used / abs(centred - columns + (shares @ columns)[:, None]).clip(1)
    units = np.exp2(np.round(columns[-1] - columns[:-1]))
    is_extreme = units.max() > _EXTREME * units.min() or units.min() < 1 / _EXTREME
    return units if is_extreme or units.max() > _EXTREME**4 else np.ones_like(units)


class Polytope:
    r"""Section V-B's infinite set of arms, :math:`\{x : Ax \le c\}`.

    Parameters
    ----------
    A : array_like of shape (h, d)
        The normal of each half-space. Labelled columns are matched to features by name.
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

        c = matched_by_row(A, c, "c")
        A, names = along(A, -1, None, "A")
        self._names = None if names is None else tuple(names)
        normals = validate.numbers(A, "A")
        limits = validate.vector(c, "c")
        if normals.ndim != 2 or len(normals) != len(limits) or not normals.size:
            raise InputError(f"A must have shape ({len(limits)}, d), got {normals.shape}")
        self._units = _units(normals, limits)
        normals = normals * self._units
        lengths = np.linalg.norm(normals, axis=1)
        lengths[lengths == 0] = 1
        self._A = normals / lengths[:, None]
        self._c = limits / lengths
        origin = np.zeros(self.dim)
        if linprog(origin, self._A, self._c, bounds=(None, None)).status == _INFEASIBLE:
            raise InputError("the polytope A x <= c is empty")
        # Bounded exactly when the rows span the space and a positive mix of them cancels.
        mix = linprog(np.zeros(len(limits)), A_eq=self._A.T, b_eq=origin, bounds=(1, None))
        if mix.status == _INFEASIBLE or np.linalg.matrix_rank(self._A) < self.dim:
            raise InputError(
                "the polytope A x <= c is unbounded, so it may have no best arm; "
                "add limits on each coordinate"
            )

    @property
    def dim(self) -> int:
        """The number of coordinates, d."""
        return self._A.shape[1]

    @property
    def names(self) -> Names | None:
        """:meta private: The labels of A's columns."""
        return self._names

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
        return self._furthest(self._cost(direction))[0]

    def random_best(self, direction: Array, rng: np.random.Generator) -> Array:
        """:meta private: As `best`; but if a whole face is best, a random vertex of it."""
        point, multipliers = self._furthest(self._cost(direction))
        # The best points are those at which every half-space with a multiplier is tight.
        is_tight = abs(multipliers) > _FREE
        if is_tight.sum() >= self.dim:
            return point
        return self._furthest(rng.standard_normal(self.dim), is_tight)[0]

    def _cost(self, direction: ArrayLike) -> Array:
        cost = -validate.vector(along(direction, 0, self._names, "direction")[0], "direction")
        if len(cost) != self.dim:
            raise InputError(f"direction must have width {self.dim}, got {len(cost)}")
        cost = cost * self._units
        # The solver's tolerances are absolute, so a tiny direction would look like zero.
        return cost / (abs(cost).max() or 1)

    def _furthest(
        self, cost: Array, is_tight: NDArray[np.bool] | None = None
    ) -> tuple[Array, Array]:
        """The cheapest point of the polytope, or of one face; and the Lagrange multipliers."""
        from scipy.optimize import linprog

        face = (
            {} if is_tight is None else {"A_eq": self._A[is_tight], "b_eq": self._c[is_tight]}
        )
        solution = linprog(cost, self._A, self._c, bounds=(None, None), **face)
        if not solution.success:
            raise InputError(f"no best point of the polytope was found: {solution.message}")
        sizes = abs(self._A) @ abs(solution.x) + abs(self._c)
        if (self._A @ solution.x - self._c > _SLACK * np.maximum(sizes, 1)).any():
            raise InputError("the polytope's numbers span too many decades for the solver")
        point = solution.x * self._units + 0.0  # this turns −0 into 0
        return point, solution.ineqlin.marginals

    def __repr__(self) -> str:
        return f"Polytope({len(self._c)} half-spaces in {self.dim} dimensions)"
