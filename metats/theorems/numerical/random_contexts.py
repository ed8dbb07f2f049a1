"""Families of random contexts, with few enough rounds to go through every sequence of arms."""

import itertools
from functools import cached_property

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv
from numpy.typing import ArrayLike
from scipy.special import gamma

from metats.audit.family import Family, Knob
from metats.bounds.quadrature.problem import Problem
from metats.quantities.runs import normal_nodes
from metats.simulation import probes
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.support.arrays import Array
from metats.theorems.numerical import diversity
from metats.theorems.numerical.second_order import SecondOrder, best_holder

_TABLES: dict[str, dict[str, float]] = {
    "cube": {"low": 0, "high": 1},
    "centred cube": {"low": -1, "high": 1},
    "sphere": {"radius": 1},
}


def _directions(d: int) -> Array:
    """Evenly spread unit vectors."""
    if d != 2:
        return normal_nodes(d) / np.linalg.norm(normal_nodes(d), axis=1, keepdims=True)
    angles = (np.arange(512) + 0.5) * np.pi / 512
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


class _Contexts:
    """Each run draws N + 1 rounds of contexts, and the last round is bounded."""

    def __init__(self, rng: np.random.Generator, runs: int, arms: str, **knobs: float) -> None:
        self._knobs, self.d = knobs, int(knobs["d"])
        self.earlier = self.d + int(knobs["spare"])
        self.order = (
            knobs["order share"] * (self.earlier - self.d) if "order share" in knobs else 0
        )
        table = {key: knobs["size"] * x for key, x in _TABLES[arms].items()}
        kind = {"kind": "sphere" if arms == "sphere" else "uniform", "count": knobs["k"]}
        model = {"dim": self.d, "noise_sd": knobs.get("v", 1), "task_cov": 1}
        self._experiment = Experiment.from_dict(
            {"seed": int(rng.integers(2**31)), "runs": runs, "tasks": 2, "agents": ["MetaTSLB"]}
            | {"rounds": self.earlier + 1, "arms": table | kind}
            | {"model": model | {"meta_cov": knobs.get("meta_ratio", 1)}}
        )
        self._law = self._experiment.arm_source().law
        assert self._law is not None
        self.reach, self.density = self._law.reach, self._law.density
        self._arms = next(World(self._experiment, range(runs)).tasks()).arms.vectors
        self.epsilon = knobs["size"] * knobs.get("slab", 0)

    def __getitem__(self, name: str) -> ArrayLike:
        found = np.asarray(getattr(self, name))
        return found.reshape(-1, 1, 1)

    @property
    def in_slab(self) -> Array:
        """Across a diagonal of a face, where a cube is widest."""
        normal = np.array([1, -1, *[0] * self.d][: self.d]) / np.sqrt(min(self.d, 2))
        return (abs(self._arms @ normal) <= self.epsilon).mean(axis=(1, 2))

    @cached_property
    def _spectra(self) -> Array:
        """Of Σ b bᵀ, as (run, sequence, d)."""
        sequences = list(itertools.product(range(self._arms.shape[2]), repeat=self.earlier))
        pulled = self._arms[:, np.arange(self.earlier), sequences]
        return eigvalsh(pulled.mT @ pulled).astype(float)

    @cached_property
    def _rho(self) -> Array:
        return self._spectra[..., 0].min(axis=1)

    @property
    def least(self) -> float:
        return float(np.median(self._rho))

    @property
    def starved(self) -> ArrayLike:
        return self._rho <= self.least

    @property
    def inverse_power(self) -> Array:
        return self._rho ** (-(self.order + 1) / 2)

    @property
    def worst_determinant(self) -> Array:
        weakest = self._spectra[..., 0] ** (-self.order / 2)
        return (weakest / np.sqrt(self._spectra.prod(axis=-1))).max(axis=1)

    def _integral(self, forms: Array) -> Array:
        """∫ |x|ᵖ exp(−q(x)/2) dx, from a quadratic q's values at the directions."""
        half, sphere = (self.order + self.d) / 2, 2 * np.pi ** (self.d / 2) / gamma(self.d / 2)
        return sphere * gamma(half) * 2 ** (half - 1) * (forms**-half).mean(axis=-1)

    @cached_property
    def worst_integral(self) -> Array:
        """After whitening, what is left to average over directions is smooth."""
        lengths = (1 / self._spectra) @ (_directions(self.d) ** 2).T
        mean = (lengths ** (self.order / 2)).mean(axis=-1) * self._integral(np.ones(1))
        return (mean / np.sqrt(self._spectra.prod(axis=-1))).max(axis=1)

    @cached_property
    def product_integral(self) -> Array:
        scores = self._arms[:, :-1] @ _directions(self.d)[: 1 if self.d == 1 else None].T
        return self._integral((scores**2).min(axis=2).sum(axis=1))

    @property
    def normal_moment(self) -> Array:
        return np.exp(diversity.log_normal_moment(np.array(self.order)))

    @property
    def radial_moment(self) -> Array:
        sizes = self.d, self._arms.shape[2], self.density
        return np.exp(diversity.log_radial_moment(self.earlier, np.array([self.order]), *sizes))

    @cached_property
    def round_loss(self) -> Array:
        seen = observe(self._experiment, {"mu": probes.mu, "pulled": probes.pulled})
        mu, pulled = seen["mu"][:, -1], seen["pulled"][:, -1, 0, -1]
        return (np.matvec(self._arms[:, -1], mu).max(axis=1) - np.vecdot(pulled, mu)).clip(0)

    @cached_property
    def _bound(self) -> SecondOrder:
        return SecondOrder(Problem(self._experiment, 0, samples=2048), "MetaTSLB")

    @cached_property
    def given_contexts(self) -> Array:
        """The bound for given contexts, by direct quadrature with each run's own arms."""
        model, arms, nodes = self._experiment.model, self._arms[:, -1], normal_nodes(self.d)
        ceilings = inv(
            np.eye(self.d) + self._rho[:, None, None] * np.eye(self.d) / model.noise_sd**2
        )
        spread, white = np.sqrt(1 + model.meta_cov), arms @ cholesky(ceilings)
        best = np.take_along_axis(arms, (nodes @ arms.mT).argmax(axis=-1)[..., None], axis=1)
        apart = np.linalg.norm(white[:, None] - white[:, :, None], axis=-1)
        values = {
            "curvature": np.vecdot(best @ ceilings, nodes).mean(axis=1) / spread,
            "noise_ceiling": (white @ nodes.T).max(axis=1).mean(axis=1),
            "diameter_ceiling": apart.max(axis=(1, 2)),
            "reward_range": spread * np.ptp(arms @ nodes.T, axis=1).mean(axis=1),
            "drift": np.einsum("ij,rij->r", self._bound.meta_ceilings[-1], ceilings),
        }
        return best_holder({name: x[None].clip(0) for name, x in values.items()}, 1)[0]

    @cached_property
    def given_floor(self) -> Array:
        knots = np.quantile(self._rho, np.linspace(0, 1, 30))
        values = self._bound.ingredients(
            knots[:, None, None] * np.eye(self.d), np.zeros(30, int)
        )
        return np.interp(self._rho, knots, best_holder(values, 1)[0][-1])

    @cached_property
    def staircase(self) -> Array:
        return (self._bound.cells.counts @ best_holder(self._bound.values, 1)[0][-1])[-1]


_ARMS: dict[str, Knob] = {"arms": list(_TABLES), "size": (0.1, 50.0), "k": (1, 2)}

SEQUENCES = Family(
    "every sequence of up to two arms over up to six rounds of random contexts, with d ≤ 3",
    lambda rng, **knobs: _Contexts(rng, 9, **knobs),
    _ARMS | {"d": (1, 3), "spare": (1, 3), "order share": (0.01, 0.99)},
    draws=60,
    climbs=10,
    tolerance=0.02,
)
PLANES = Family(
    "every sequence of up to two arms over up to seven rounds of random contexts, with d ≤ 2",
    lambda rng, **knobs: _Contexts(rng, 9, **knobs),
    _ARMS | {"d": (1, 2), "spare": (4, 5), "order share": (0.01, 0.99)},
    draws=30,
    climbs=0,
    tolerance=0.02,
)
DRAWS = Family(
    "means over 500 draws of up to 14 rounds of random contexts, with d ≤ 2",
    lambda rng, **knobs: _Contexts(rng, 500, **knobs),
    _ARMS | {"d": [1, 1, 1, 2], "spare": (8, 12), "order share": (0.01, 0.1)},
    draws=12,
    simulated=True,
)
SLABS = Family(
    "means over 200 draws of many contexts from cubes and spheres with d ≤ 6",
    lambda rng, **knobs: _Contexts(rng, 200, k=20, spare=1, **knobs),
    {"arms": list(_TABLES), "size": (0.1, 50.0), "d": (1, 6), "slab": (0.1, 1.0)},
    draws=24,
    simulated=True,
)
AVERAGED = Family(
    "means over 2,000 runs of two tasks, on two random arms in each of up to six rounds",
    lambda rng, **knobs: _Contexts(rng, 2000, k=2, size=1, **knobs),
    {"arms": list(_TABLES), "d": (1, 2), "spare": (1, 3), "v": [0.3, 3, 30]}
    | {"meta_ratio": (1e-4, 0.3)},
    draws=5,
    tolerance=0.05,
    simulated=True,
)
