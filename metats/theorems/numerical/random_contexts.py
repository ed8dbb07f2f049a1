"""The quantities of the proofs about random contexts, and the families that measure them.

There are few enough rounds to go through every sequence of arms. Here chance includes the draw
of the contexts.
"""

import itertools
from functools import cached_property, partial

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv
from scipy.special import gamma

from metats.audit.family import Range
from metats.audit.sample import Sample
from metats.bounds.quadrature.problem import Problem
from metats.notation.quantity import CHANCE, FIXED
from metats.quantities.best_arm import normal_nodes
from metats.quantities.families.book import BookFamily
from metats.quantities.families.random_arms import REDRAWS, SHAPES, arms_table
from metats.simulation import probes
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.support.arrays import Array
from metats.theorems.numerical import diversity
from metats.theorems.numerical.ingredients import Ingredients
from metats.theorems.numerical.second_order import best_holder


def _directions(d: int) -> Array:
    """Evenly spread unit vectors."""
    if d != 2:
        return normal_nodes(d) / np.linalg.norm(normal_nodes(d), axis=1, keepdims=True)
    angles = (np.arange(512) + 0.5) * np.pi / 512
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _by_run(values: Array) -> Array:
    return values.reshape(-1, 1, 1)


class Contexts(Sample):
    """Each run draws N + 1 rounds of contexts, and the last round is bounded."""

    PROVIDES = frozenset(
        {"d", "epsilon", "earlier", "order", "reach", "least", "normal_moment", "radial_moment"}
    )

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        runs: int,
        arms: str,
        size: float,
        d: int,
        k: int,
        spare: int,
        order_share: float = 0,
        slab: float = 0,
        v: float = 1,
        meta_ratio: float = 1,
        redraw: str = "round",
    ) -> None:
        """N exceeds d by `spare`, and the power p is `order_share` of that."""
        super().__init__({})
        self.d = d
        self.earlier = d + spare
        self.order = order_share * spare
        self.epsilon = size * slab
        self.experiment = Experiment.from_dict(
            {
                "seed": int(rng.integers(2**31)),
                "runs": runs,
                "tasks": 2,
                "rounds": self.earlier + 1,
                "agents": ["MetaTSLB"],
                "arms": arms_table(arms, size, k, redraw),
                "model": {"dim": d, "noise_sd": v, "task_cov": 1, "meta_cov": meta_ratio},
            }
        )
        law = self.experiment.arm_source().law
        assert law is not None
        self.law = law
        self.reach = law.reach
        *_, last = World(self.experiment, range(runs)).tasks()
        shape = runs, self.experiment.rounds, k, d
        self.arms = np.broadcast_to(last.arms.vectors, shape)

    @cached_property
    def spectra(self) -> Array:
        """Of Σ b bᵀ, as (run, sequence, d)."""
        sequences = list(itertools.product(range(self.arms.shape[2]), repeat=self.earlier))
        pulled = self.arms[:, np.arange(self.earlier), sequences]
        return eigvalsh(pulled.mT @ pulled).clip(0)  # repeated arms leave exact zeros

    @cached_property
    def rho(self) -> Array:
        """λ_N, the least eigenvalue for the worst sequence."""
        return self.spectra[..., 0].min(axis=1)

    @property
    def least(self) -> float:
        return float(np.median(self.rho))

    @property
    def normal_moment(self) -> Array:
        return np.exp(diversity.log_normal_moment(np.array(self.order)))

    @property
    def radial_moment(self) -> Array:
        orders = np.array([self.order])
        arms = self.arms.shape[2]
        logs = diversity.log_radial_moment(self.earlier, orders, self.d, arms, self.law.density)
        return np.exp(logs)

    def integral(self, forms: Array) -> Array:
        """∫ |x|ᵖ exp(−q(x)/2) dx, from a quadratic q's values at the directions."""
        half = (self.order + self.d) / 2
        sphere = 2 * np.pi ** (self.d / 2) / gamma(self.d / 2)
        return sphere * gamma(half) * 2 ** (half - 1) * (forms**-half).mean(axis=-1)

    @cached_property
    def ingredients(self) -> Ingredients:
        return Ingredients(Problem(self.experiment, 0, samples=2048), "MetaTSLB")


@Contexts.quantity("f", "a bound on a context's density along any line", FIXED)
def density(contexts: Contexts) -> float:
    return contexts.law.density


@Contexts.quantity(
    r"\mathbf 1_{|b^\top x|\le\varepsilon}", "whether a context lies in a slab", CHANCE
)
def in_slab(contexts: Contexts) -> Array:
    """Across a diagonal of a face, where a cube is widest."""
    normal = np.zeros(contexts.d)
    normal[:2] = [1, -1][: contexts.d]
    normal /= np.sqrt(min(contexts.d, 2))
    return _by_run((abs(contexts.arms @ normal) <= contexts.epsilon).mean(axis=(1, 2)))


@Contexts.quantity(
    r"\mathbf 1_{\underline\lambda_N\le a}",
    "whether some sequence of pulls starves a direction",
    CHANCE,
)
def starved(contexts: Contexts) -> Array:
    return _by_run((contexts.rho <= contexts.least).astype(float))


@Contexts.quantity(
    r"\underline\lambda_N^{-(p+1)/2}", "a negative power of the least eigenvalue", CHANCE
)
def inverse_power(contexts: Contexts) -> Array:
    return _by_run(contexts.rho ** (-(contexts.order + 1) / 2))


@Contexts.quantity("Y_1", r"the most that $\lambda_1^{-p/2}/\sqrt{\det A}$ can be", CHANCE)
def worst_determinant(contexts: Contexts) -> Array:
    weakest = contexts.spectra[..., 0] ** (-contexts.order / 2)
    return _by_run((weakest / np.sqrt(contexts.spectra.prod(axis=-1))).max(axis=1))


@Contexts.quantity(
    "Y_2", r"the most that $\int\lVert x\rVert^pe^{-x^\top Ax/2}dx$ can be", CHANCE
)
def worst_integral(contexts: Contexts) -> Array:
    """After whitening, what is left to average over directions is smooth."""
    lengths = (1 / contexts.spectra) @ (_directions(contexts.d) ** 2).T
    mean = (lengths ** (contexts.order / 2)).mean(axis=-1) * contexts.integral(np.ones(1))
    return _by_run((mean / np.sqrt(contexts.spectra.prod(axis=-1))).max(axis=1))


@Contexts.quantity("Y_3", "that integral, with the least arm taken in each round", CHANCE)
def product_integral(contexts: Contexts) -> Array:
    directions = np.ones((1, 1)) if contexts.d == 1 else _directions(contexts.d)
    scores = contexts.arms[:, :-1] @ directions.T
    return _by_run(contexts.integral((scores**2).min(axis=2).sum(axis=1)))


@Contexts.quantity(
    r"r^{\mathrm{good}}_t", "a round's regret, if the contexts taught enough", CHANCE
)
def round_loss(contexts: Contexts) -> Array:
    seen = observe(contexts.experiment, {"mu": probes.mu, "pulled": probes.pulled})
    mu = seen["mu"][:, -1]
    pulled = seen["pulled"][:, -1, 0, -1]
    best = np.matvec(contexts.arms[:, -1], mu).max(axis=1)
    return _by_run((best - np.vecdot(pulled, mu)).clip(0))


@Contexts.quantity(
    r"\Psi_t(\underline\lambda_{t-1},b(t))", "its bound, given the contexts", CHANCE
)
def given_contexts(contexts: Contexts) -> Array:
    """By direct quadrature, with each run's own arms."""
    model = contexts.experiment.model
    arms = contexts.arms[:, -1]
    nodes = normal_nodes(contexts.d)
    identity = np.eye(contexts.d)
    ceilings = inv(identity + contexts.rho[:, None, None] * identity / model.noise_sd**2)
    spread = np.sqrt(1 + model.meta_cov)
    white = arms @ cholesky(ceilings)
    best = np.take_along_axis(arms, (nodes @ arms.mT).argmax(axis=-1)[..., None], axis=1)
    apart = np.linalg.norm(white[:, None] - white[:, :, None], axis=-1)
    values = {
        "curvature": np.vecdot(best @ ceilings, nodes).mean(axis=1) / spread,
        "noise_ceiling": (white @ nodes.T).max(axis=1).mean(axis=1),
        "diameter_ceiling": apart.max(axis=(1, 2)),
        "reward_range": spread * np.ptp(arms @ nodes.T, axis=1).mean(axis=1),
        "drift": np.einsum("ij,rij->r", contexts.ingredients.meta_ceilings[-1], ceilings),
    }
    bounds, _ = best_holder({name: x[None].clip(0) for name, x in values.items()}, 1)
    return _by_run(bounds)


@Contexts.quantity(
    r"\Psi_t(\underline\lambda_{t-1})", "that bound, averaged over the round's arms", CHANCE
)
def given_floor(contexts: Contexts) -> Array:
    knots = np.quantile(contexts.rho, np.linspace(0, 1, 30))
    floors = knots[:, None, None] * np.eye(contexts.d)
    bounds, _ = best_holder(contexts.ingredients.at(floors, np.zeros(len(knots), int)), 1)
    return _by_run(np.interp(contexts.rho, knots, bounds[-1]))


@Contexts.quantity(
    r"\bar\Psi_t", r"that bound, averaged over levels of $\underline\lambda_{t-1}$ too", FIXED
)
def staircase(contexts: Contexts) -> Array:
    bounds, _ = best_holder(contexts.ingredients.values, 1)
    return (contexts.ingredients.cells.counts @ bounds[-1])[-1]


def _redrawn(
    rng: np.random.Generator, redraw: str, arms: str, size: float, noise: float
) -> Contexts:
    """`noise` is a share of the size. Where it is small, even a low floor changes the bound."""
    return Contexts(
        rng, runs=500, arms=arms, size=size, d=2, k=2, spare=3, v=noise * size, redraw=redraw
    )


_ARMS: dict[str, Range] = {"arms": SHAPES, "size": (0.1, 50.0), "k": (1, 2)}

SEQUENCES = BookFamily(
    "every sequence of up to two arms over up to six rounds of random contexts, with d ≤ 3",
    partial(Contexts, runs=9),
    _ARMS | {"d": (1, 3), "spare": (1, 3), "order_share": (0.01, 0.99)},
    draws=60,
    climbs=10,
    tolerance=0.02,
)
PLANES = BookFamily(
    "every sequence of up to two arms over up to seven rounds of random contexts, with d ≤ 2",
    partial(Contexts, runs=9),
    _ARMS | {"d": (1, 2), "spare": (4, 5), "order_share": (0.01, 0.99)},
    draws=30,
    climbs=0,
    tolerance=0.02,
)
DRAWS = BookFamily(
    "means over 500 draws of up to 14 rounds of random contexts, with d ≤ 2",
    partial(Contexts, runs=500),
    _ARMS | {"d": [1, 1, 1, 2], "spare": (8, 12), "order_share": (0.01, 0.1)},
    draws=12,
    simulated=True,
)
SLABS = BookFamily(
    "means over 200 draws of many contexts from cubes and spheres with d ≤ 6",
    partial(Contexts, runs=200, k=20, spare=1),
    {"arms": SHAPES, "size": (0.1, 50.0), "d": (1, 6), "slab": (0.1, 1.0)},
    draws=24,
    simulated=True,
)
AVERAGED = BookFamily(
    "means over 2,000 runs of two tasks, on two random arms in each of up to six rounds",
    partial(Contexts, runs=2000, k=2, size=1),
    {"arms": SHAPES, "d": (1, 2), "spare": (1, 3), "v": [0.3, 3, 30]}
    | {"meta_ratio": (1e-4, 0.3)},
    draws=5,
    tolerance=0.05,
    simulated=True,
)
REDRAWN = BookFamily(
    "means over 500 runs on two random arms in a plane, of size 0.03 or 30, with every redraw",
    _redrawn,
    {"redraw": REDRAWS, "arms": SHAPES, "size": [0.03, 30], "noise": [0.01, 0.01, 3]},
    draws=9,
    tolerance=0.05,
    simulated=True,
)
