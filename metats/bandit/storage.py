"""Save models, agents and tasks as JSON. Loading builds only the types named here."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from metats import __version__
from metats.bandit import validate
from metats.bandit.agents import AGENTS, MODELS, Agent
from metats.bandit.gaussian import Categorical, Gaussian, GaussianMixture
from metats.bandit.live import Live
from metats.bandit.model import Meta, Model
from metats.bandit.rules import Rule
from metats.bandit.state import State
from metats.bandit.thompson import ThompsonSampling
from metats.bandit.validate import Seed
from metats.support import files
from metats.support.errors import InputError, InputTypeError

# Format 2 adds `policy` and `width`. Format 3 adds `finished_tickets` and `previous`, and has
# a null `random_state` where no seed was given.
FORMAT = 3
_PATIENCE = 10.0  # seconds to wait for other saves in the folder


class _RuleNeededError(InputError):
    """The file is whole, but a rule is code, and the caller must supply it."""


def _checksum(document: State) -> str:
    """Of its contents, so that a change of layout does no harm."""
    contents = {
        x: e for x, e in document.items() if x not in ("format", "metats_version", "sha256")
    }
    return files.digest(json.dumps(contents, sort_keys=True, default=np.generic.item).encode())


def _decoded(state: State, rule: Rule | None) -> object:
    kind = state["type"]
    if kind == "Gaussian":
        return Gaussian.from_state(state)
    if kind == "ThompsonSampling":
        return ThompsonSampling.from_state(state)
    if kind in MODELS:
        return MODELS[kind].from_state(state)
    if kind in AGENTS:
        return AGENTS[kind].from_state(state)
    if kind != "Agent":
        raise InputError(f"unknown type {kind!r}")
    if rule is None:
        raise _RuleNeededError(
            "this agent has a rule of your own: pass it as load(path, rule=...)"
        )
    return Agent.from_state(state, rule)


def _encoded(state: State) -> bytes:
    document = {"format": FORMAT, "metats_version": __version__} | state
    document["sha256"] = _checksum(document)
    text = json.dumps(document, allow_nan=False, default=np.generic.item)
    return f"{text}\n".encode()


def _real(path: str | os.PathLike[str]) -> Path:
    """One name for a file, however it is reached."""
    return Path(os.path.realpath(files.expanded(path)))


def _write_unless_changed(path: Path, content: bytes, digests: dict[str, str]) -> None:
    target = _real(path)
    with ExitStack() as held:
        if str(target) in digests and target.is_file():
            # Nobody may save between our check and our write. Saves are quick, so wait a turn.
            held.enter_context(files.locked(target.parent, "program", wait=_PATIENCE))
            if files.digest(target.read_bytes()) != digests[str(target)]:
                raise InputError(
                    f"{path} has changed since this copy loaded or saved it, and saving would "
                    "lose that change; load it again and repeat your update, or save elsewhere"
                )
        files.write(path, content)
    digests[str(target)] = files.digest(content)


def save(
    item: Agent[Meta] | Model[Meta] | ThompsonSampling | Gaussian, path: str | os.PathLike[str]
) -> None:
    """Write an agent, a task or a model as JSON, with its random state if it has a seed.

    The file is replaced atomically, and keeps its mode. An agent's file lists its open tasks
    but does not hold them, so save each one too. After both are loaded, `finish_task` accepts
    the task as before.

    Parameters
    ----------
    item : Agent, ThompsonSampling, GaussianModel, MixtureModel or Gaussian
        What to save.
    path : str or path
        The file, in a folder that exists.

    Raises
    ------
    TypeError
        If `item` is anything else.
    ValueError
        If the file has changed since this agent or task last loaded or saved it, so that
        somebody else's learning would be lost. Load it again, and give the new agent your
        tasks with `learn`.
    OSError
        If the file cannot be written. An earlier file is then left as it was.

    Examples
    --------
    >>> import tempfile, metats as mt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mt.save(mt.AdaTS(mt.GaussianModel([0], 1, 1, 0.5)), f"{folder}/agent.json")
    """
    if isinstance(item, Categorical | GaussianMixture):
        raise InputTypeError("save the agent or task that this posterior belongs to")
    if not isinstance(item, Agent | Model | ThompsonSampling | Gaussian):
        raise InputTypeError(
            f"save takes an agent, a task or a model, got {type(item).__name__}"
        )
    if isinstance(item, Live):
        with item.lock:
            _write_unless_changed(Path(path), _encoded(item.to_state()), item.file_digests)
    else:
        files.write(Path(path), _encoded(item.to_state()))


# Only the file knows its type. As for json.load, a union would make every caller narrow it.
def load(path: str | os.PathLike[str], *, rule: Rule | None = None, seed: Seed = None) -> Any:
    """Read what `save` wrote, in this or any earlier release. No code in the file is run.

    Parameters
    ----------
    path : str or path
        The file.
    rule : callable, optional
        An `Agent` with a rule of your own needs that rule again.
    seed : int or numpy.random.Generator, optional
        Gives an agent or a task this seed, in place of its saved random state.

    Returns
    -------
    object
        The agent, task or model. One that had a seed makes the choices that the original would
        have made. One that never had a seed makes fresh draws each time that it is loaded.

    Raises
    ------
    ValueError
        If the file is damaged, comes from a newer release, or needs a `rule`.

    Examples
    --------
    >>> import tempfile, metats as mt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mt.save(mt.GaussianModel([0], 1, 1, noise_sd=0.5), f"{folder}/model.json")
    ...     mt.load(f"{folder}/model.json").noise_sd
    0.5
    """
    target = _real(path)
    content = target.read_bytes()
    item = _parsed(content, path, rule)
    if isinstance(item, Live):
        item.file_digests[str(target)] = files.digest(content)
    if seed is not None:
        if not isinstance(item, Agent | ThompsonSampling):
            raise InputError(f"{path} holds a {type(item).__name__}, which takes no seed")
        item.reseed(seed)
    return item


def _parsed(content: bytes, path: str | os.PathLike[str], rule: Rule | None) -> object:
    try:
        data = json.loads(content)
        if (version := validate.whole(data["format"], "format", 1)) <= FORMAT:
            item = _decoded(data, rule)
            if data.get("sha256") not in (None, _checksum(data)):
                raise InputError("its contents do not match its sha256")
            return item
    except _RuleNeededError:
        raise
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is truncated, damaged or not a metats file: {cause}"
        ) from None
    raise InputError(
        f"{path} has format {version}, from a newer version of metats; this one reads "
        f"format {FORMAT}. Upgrade metats to load it"
    )
