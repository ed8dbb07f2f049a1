"""Save models, agents and tasks as JSON. Loading builds only the types named here."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from metats import __version__
from metats.bandit import validate
from metats.bandit.agents import AdaTS, Agent, MarginalTS, MetaTS, MetaTSLB
from metats.bandit.features import Features, checked_names
from metats.bandit.gaussian import Categorical, Gaussian, GaussianMixture
from metats.bandit.models import GaussianModel, MixtureModel
from metats.bandit.rules import Rule
from metats.bandit.thompson import ThompsonSampling
from metats.bandit.validate import Array
from metats.files import replacing

FORMAT = 1
_AGENTS = {kind.__name__: kind for kind in (AdaTS, MarginalTS, MetaTS, MetaTSLB)}
Data = dict[str, Any]


class _RuleNeededError(ValueError):
    """The file is whole, but a rule is code, and the caller must supply it."""


def _logs(values: Array) -> list[float | None]:
    return [None if x == -np.inf else x for x in values.tolist()]  # JSON has no infinity


def _encoded(x: Any) -> Data:
    if isinstance(x, Gaussian):
        return {
            "type": "Gaussian",
            "mean": x._mean.tolist(),
            "root": x._root.tolist(),
            "names": x._names,
        }
    if isinstance(x, Categorical):
        return {"type": "Categorical", "log_weights": _logs(x._log_weights)}
    if isinstance(x, GaussianMixture):
        return {
            "type": "GaussianMixture",
            "mixing": _encoded(x._mixing),
            "parts": _encoded(x._parts),
        }
    if isinstance(x, GaussianModel | MixtureModel):
        shared = {
            "meta_prior": _encoded(x.meta_prior),
            "noise_sd": x.noise_sd,
            "names": x.feature_names,
        }
        if isinstance(x, GaussianModel):
            return {"type": "GaussianModel", "task_root": x._task_root.tolist()} | shared
        own = {"parts": _encoded(x._parts), "weight_update": x._weight_update}
        return {"type": "MixtureModel"} | own | shared
    if not isinstance(x, Agent | ThompsonSampling):
        raise TypeError(f"save takes an agent, a task or a model, got {type(x).__name__}")
    state = {
        "random_state": x._rng.bit_generator.state,
        "forced_rounds": x._forced_rounds,
        "names": x._features.names,
    }
    if isinstance(x, Agent):
        return {
            "type": next(
                (name for name, kind in _AGENTS.items() if isinstance(x, kind)), "Agent"
            ),
            "model": _encoded(x.model),
            "meta_posterior": _encoded(x.meta_posterior),
            "open_tasks": sorted(x._open),
            "finished_tasks": x._finished_tasks,
        } | state
    return {
        "type": "ThompsonSampling",
        "prior": _encoded(x.prior),
        "noise_sd": x._noise_sd,
        "log_weights": _logs(x._belief[0]),
        "means": x._belief[1].tolist(),
        "roots": x._belief[2].tolist(),
        "summary": x._summary.tolist(),
        "observations": x.observations,
        "ticket": x._ticket,
        "finished": x._finished,
    } | state


def _array(data: Data, key: str, shape: tuple[int, ...] | None = None) -> Array:
    """Compiled code trusts shapes, so each is checked here."""
    array = np.array(data[key], dtype=float)  # null reads as NaN
    if key == "log_weights":
        array[np.isnan(array)] = -np.inf
    finite = np.isfinite(array.max() if key == "log_weights" else array).all()
    if not finite or not array.size or shape not in (None, array.shape):
        raise ValueError(f"{key} is not a finite array of the right shape")
    return array


def _names(data: Data, dim: int) -> Any:
    names = data["names"] and [tuple(x) if isinstance(x, list) else x for x in data["names"]]
    return checked_names(names, dim)


def _gaussian(data: Data, shape: tuple[int, ...] | None = None, axes: int = 1) -> Gaussian:
    mean = _array(data, "mean", shape)
    if mean.ndim != axes:
        raise ValueError("a mean has the wrong number of axes")
    return Gaussian._of(mean, _array(data, "root", (*mean.shape, mean.shape[-1])))


def _mixture(mixing: Data, parts: Data) -> tuple[Categorical, Gaussian]:
    stack = _gaussian(parts, axes=2)
    return Categorical(_array(mixing, "log_weights", stack._mean.shape[:1])), stack


def _model(data: Data) -> GaussianModel | MixtureModel:
    model: GaussianModel | MixtureModel
    noise_sd = validate.positive(data["noise_sd"], "noise_sd")
    if data["type"] == "GaussianModel":
        prior = _gaussian(data["meta_prior"])
        model = GaussianModel._of(prior, _array(data, "task_root", prior._root.shape), noise_sd)
    else:
        candidates = _mixture(data["meta_prior"], data["parts"])
        model = MixtureModel._of(*candidates, noise_sd, data["weight_update"])
    model._feature_names = _names(data, model.dim)
    return model


def _agent(data: Data, rule: Rule | None) -> Agent:
    model, meta = _model(data["model"]), data["meta_posterior"]
    if data["type"] in _AGENTS:
        agent: Agent = _AGENTS[data["type"]](model)
    elif rule is None:
        raise _RuleNeededError(
            "this agent has a rule of your own: pass it as load(path, rule=...)"
        )
    else:
        agent = Agent(model, rule)
    if isinstance(model, GaussianModel):
        agent._meta = _gaussian(meta, (model.dim,))
    else:
        agent._meta = Categorical(_array(meta, "log_weights", model.weights.shape))
    agent._open = set(data["open_tasks"])
    agent._finished_tasks = validate.whole(data["finished_tasks"], "finished_tasks")
    return agent


def _task(data: Data) -> ThompsonSampling:
    saved = data["prior"]
    mixed = saved["type"] == "GaussianMixture"
    prior = (
        GaussianMixture(*_mixture(saved["mixing"], saved["parts"]))
        if mixed
        else _gaussian(saved)
    )
    task = ThompsonSampling(prior, data["noise_sd"])
    keys = zip(("log_weights", "means", "roots"), task._belief, strict=True)
    task._belief = tuple(_array(data, key, blank.shape) for key, blank in keys)
    task._summary = _array(data, "summary", task._summary.shape)
    task._observations = validate.whole(data["observations"], "observations")
    task._ticket, task._finished = data["ticket"], bool(data["finished"])
    return task


def _decoded(data: Data, rule: Rule | None) -> Any:
    if data["type"] == "Gaussian":
        gaussian = _gaussian(data)
        gaussian._names = _names(data, len(gaussian.mean))
        return gaussian
    if data["type"] in ("GaussianModel", "MixtureModel"):
        return _model(data)
    if data["type"] not in (*_AGENTS, "Agent", "ThompsonSampling"):
        raise ValueError(f"unknown type {data['type']!r}")
    x = _task(data) if data["type"] == "ThompsonSampling" else _agent(data, rule)
    x._rng.bit_generator.state = data["random_state"]
    x._forced_rounds = validate.whole(data["forced_rounds"], "forced_rounds")
    x._features = Features(x._features.dim, _names(data, x._features.dim))
    return x


def save(item: Any, path: str | os.PathLike[str]) -> None:
    """Write an agent, a task or a model as JSON, with its random state, atomically.

    An agent's file lists its open tasks but does not hold them: save each one too. After
    loading both, `finish_task` accepts the task as before.
    """
    if isinstance(item, Categorical | GaussianMixture):
        raise TypeError("save the agent or task that this posterior belongs to")
    document = {"format": FORMAT, "metats_version": __version__} | _encoded(item)
    text = json.dumps(document, allow_nan=False, default=np.generic.item)
    with replacing(Path(path)) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def load(path: str | os.PathLike[str], *, rule: Rule | None = None) -> Any:
    """Read what `save` wrote. No code in the file is run.

    An `Agent` with a rule of your own needs that `rule` again.
    """
    content = Path(path).read_bytes()
    try:
        data = json.loads(content)
        if (version := validate.whole(data["format"], "format", 1)) <= FORMAT:
            return _decoded(data, rule)
    except _RuleNeededError:
        raise
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path} is truncated, damaged or not a metats file: {cause}"
        ) from None
    raise ValueError(
        f"{path} has format {version}, from a newer version of metats; this one reads "
        f"format {FORMAT}. Upgrade metats to load it"
    )
