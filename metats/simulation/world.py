"""Everything in a block of runs that does not depend on an agent."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metats.bandit import validate
from metats.bandit.built_in import BUILT_IN
from metats.bandit.gaussian import Categorical, Gaussian, GaussianMixture
from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.kernel import ActionSets, Noise
from metats.bandit.mixture_model import MixtureModel
from metats.simulation.experiment import Experiment
from metats.simulation.streams import Streams
from metats.simulation.tables import AgentTable, ModelTable
from metats.support.arrays import Array, Integers


class Task(NamedTuple):
    """One task of every run: μ* (or j*), μ, the arms, and the noise that agents share."""

    truth: Array | Integers
    mu: Array
    arms: ActionSets
    noise: Noise


def _roots(value: object, table: ModelTable, lead: tuple[int, ...], streams: Streams) -> Array:
    """Roots of a covariance. A "random" one is v² c (F Fᵀ + I / 20), with F uniform on ±1.

    The factor c makes the largest entry of c (F Fᵀ + I / 20) equal to 2.9.
    """
    shape = (*lead, table.dim, table.dim)
    if value != "random":
        return np.broadcast_to(validate.covariance_root(value, table.dim, "covariance"), shape)
    factor = streams.uniform(-1, 1, shape)
    matrix = factor @ factor.mT + 0.05 * np.eye(table.dim)
    matrix *= 2.9 / matrix.max(axis=(-2, -1), keepdims=True)
    return table.noise_sd * np.linalg.cholesky(matrix)


def _student(x: Array, y: Array, df: float) -> Array:
    """Student's t with variance 1, from two standard normals. It tends to x as df grows.

    The point (x, y) keeps its direction, and its squared length r² becomes
    (df − 2)(exp(r²/df) − 1), which is that of a Student's t in the plane. No draw is rejected,
    so worlds that differ only in df meet the same luck.
    """
    exponent = (x * x + y * y) / df + 1e-300  # never 0 / 0
    return x * np.sqrt((1 - 2 / df) * np.expm1(exponent) / exponent)


class World:
    """The true models, arms, tasks and noise of some runs of an experiment."""

    def __init__(self, experiment: Experiment, runs: range) -> None:
        self.experiment = experiment
        self.runs = runs
        self._shape = (len(runs), experiment.model.dim)
        is_mixture = experiment.model.kind == "mixture"
        self.model = self._mixture_model() if is_mixture else self._gaussian_model()

    def streams(self, purpose: str) -> Streams:
        return Streams(self.experiment.seed, self.runs, purpose)

    def _prior_streams(self, purpose: str) -> Streams:
        groups = [run // self.experiment.runs_per_prior for run in self.runs]
        return Streams(self.experiment.seed, groups, purpose)

    def _problem_streams(self, purpose: str) -> Streams:
        """Covariances, candidates and arms: what `one_instance` keeps from the first run."""
        if self.experiment.one_instance:
            return Streams(self.experiment.seed, [0] * len(self.runs), purpose)
        return self.streams(purpose) if purpose == "arms" else self._prior_streams(purpose)

    def _gaussian_model(self) -> GaussianModel:
        table = self.experiment.model
        lead = self._shape[:1]
        meta = _roots(table.meta_cov, table, lead, self._problem_streams("meta_cov"))
        task = _roots(table.task_cov, table, lead, self._problem_streams("task_cov"))
        mean = np.full(self._shape, table.meta_mean)
        meta_prior = Gaussian.from_root(mean, math.sqrt(table.meta_cov_scale) * meta)
        task_root = math.sqrt(table.task_cov_scale) * task
        return GaussianModel.from_parts(meta_prior, task_root, table.noise_sd)

    def _mixture_model(self) -> MixtureModel:
        table = self.experiment.model
        lead = (len(self.runs), table.components or 0)
        if table.means == "random":
            means = self._problem_streams("means").uniform(-1, 1, (*lead, table.dim))
        else:
            means = np.full((*lead, table.dim), table.means)
        streams = self._problem_streams("covs")
        if table.covs == "random":
            roots = _roots("random", table, lead, streams)
        else:
            roots = np.stack([_roots(c, table, lead[:1], streams) for c in table.covs], axis=1)
        with np.errstate(divide="ignore"):
            weights = Categorical(np.log(np.full(lead, table.weights or 1.0)))
        parts = Gaussian.from_root(means, math.sqrt(table.task_cov_scale) * roots)
        return MixtureModel.from_parts(GaussianMixture(weights, parts), table.noise_sd, "bayes")

    def assumed_model(self, options: AgentTable) -> GaussianModel | MixtureModel:
        """The true model, with an agent's departures from it."""
        true = self.model
        table = self.experiment.model
        noise_sd = options.noise_sd or true.noise_sd
        task_scale = options.task_cov_scale**0.5
        if isinstance(true, MixtureModel):
            roots = task_scale * true.predictive(true.meta_prior).parts.root
            mixture = GaussianMixture(true.meta_prior, Gaussian.from_root(true.means, roots))
            return MixtureModel.from_parts(mixture, noise_sd, options.weight_update)

        def root(given: object, truth: Array) -> Array:
            lead = self._shape[:1]
            unused = self.streams("")
            return truth if given is None else _roots(given, table, lead, unused)

        mean = table.meta_mean if options.meta_mean is None else options.meta_mean
        meta_root = options.meta_cov_scale**0.5 * root(options.meta_cov, true.meta_prior.root)
        task_root = task_scale * root(options.task_cov, true.task_root)
        meta_prior = Gaussian.from_root(np.full(self._shape, mean), meta_root)
        return GaussianModel.from_parts(meta_prior, task_root, noise_sd)

    def _errors(self) -> Iterator[Array]:
        """The noise in each task's rewards, as (run, round)."""
        table = self.experiment.model
        shape = (len(self.runs), self.experiment.rounds)
        rewards = self.streams("rewards")
        tails = self.streams("reward tails")
        while True:
            errors = rewards.standard_normal(shape)
            if table.noise_df is not None:
                errors = _student(errors, tails.standard_normal(shape), table.noise_df)
            yield table.noise_sd * errors

    def tasks(self) -> Iterator[Task]:
        experiment = self.experiment
        shift = self.experiment.shift
        runs, dim = self._shape
        rounds = experiment.rounds
        if experiment.model.true_mean is None:
            truth = self.model.meta_prior.sample(self._prior_streams("instance prior"))
        else:
            truth = np.full(self._shape, experiment.model.true_mean)
        parameters = self.streams("instances")
        contexts = self._problem_streams("arms")
        source = experiment.arm_source()
        normals = self.streams("posterior draws")
        picks = self.streams("components")
        directions = self._prior_streams("shift")
        errors = self._errors()
        ties = self.streams("ties")
        uniforms = np.zeros((runs, rounds))
        # A user's rule may return a mixture in a Gaussian model too.
        rules = {experiment.options(name).rule or name for name in experiment.agents}
        may_mix = experiment.model.kind == "mixture" or not rules.issubset(BUILT_IN)
        for index in range(experiment.tasks):
            if shift and shift.is_due(index):
                # μ* ← μ* + norm · u, with u uniform on the sphere.
                direction = directions.standard_normal(self._shape)
                length = np.linalg.norm(direction, axis=1, keepdims=True)
                truth = truth + shift.norm * direction / length
            if index == 0 or source.is_new_in_each_task:
                arms = source.draw(contexts)
            if may_mix:
                uniforms = picks.uniform(0, 1, (runs, rounds))
            noise = Noise(
                normals.standard_normal((runs, rounds, dim)),
                uniforms,
                next(errors),
                ties.uniform(0, 1, (runs,)),
            )
            yield Task(truth, self.model.given(truth).sample(parameters), arms, noise)
