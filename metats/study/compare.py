"""Every bound beside the simulated regret of the agent that it is about."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from metats.bandit.built_in import BUILT_IN
from metats.bounds import certificate, moments
from metats.bounds.bound import Bound, Number, as_number
from metats.bounds.coverage import unmet_need
from metats.bounds.scope import Scope
from metats.simulation.experiment import Experiment
from metats.simulation.names import agent_name
from metats.simulation.user_code import UserCode
from metats.support.errors import InputError, InputTypeError
from metats.support.estimates import Estimate, estimate
from metats.support.prose import number
from metats.support.spelling import resolve
from metats.theorems import printed
from metats.theorems.index import READINGS
from metats.theorems.on_experiment import SHARPER, Found, bound_on, built_in

_FORCED = ", forced"  # after an agent's name
_KINDS = {"second-order": "upper", "lower": "lower", "prediction": "unproved"}


class _Row(NamedTuple):
    name: str
    kind: str
    agent: str
    found: Found


class _Regret(NamedTuple):
    """An agent's simulated regret, with its 95% error and its certified interval."""

    mean: float = math.nan
    error: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


def _of_formula(bound: Bound, experiment: Experiment, delta: float, q: int) -> Found:
    """The bound on the total regret, at the printed theorems' chance of failure."""
    if bound.quantity != "regret":
        return Found("", why_not=f"it bounds the {bound.quantity}, and not the regret")
    scope = Scope.of(bound)
    if scope.is_offset:
        return Found("", why_not="it is about a prior mean that is wrong by a given epsilon")
    if scope.is_forced and not q:
        return Found("", why_not="it needs forced rounds: give their number, as in q=4")
    m = experiment.tasks
    chance = bound.failure_probability
    values: dict[str, float] = {"q": q} if scope.is_forced else {}
    if chance is not None and "delta" in map(str, chance.free_symbols):
        sizes = {"m": m, "n": experiment.rounds, "d": experiment.model.dim}
        per_delta = chance.subs({x: sizes.get(x.name, 1) for x in chance.free_symbols})
        is_multiple = per_delta.is_positive  # a user's own may be any function of δ
        values["delta"] = delta * (m + 1) / float(per_delta) if is_multiple else delta
    elif "delta" in bound.mentions:  # Lemma 2's is free, and the paper takes 1/n
        values["delta"] = 1 / experiment.rounds
    found = bound_on(bound, experiment, agent=None, reading=None, **values)
    if found.value is None or scope.is_total:
        return found
    return replace(found, value=m * found.value, error=m * found.error)


def _agents_in_order() -> list[str]:
    """The learners, led by those that take an estimate for the true prior; then the oracle."""
    learners = [row for row in BUILT_IN.values() if row.learns]
    learners.sort(key=lambda row: (not row.has_true_covariance, row.alpha))
    oracles = [row for row in BUILT_IN.values() if row.knows_truth]
    return [row.name for row in learners + oracles]


def _player(bound: Bound, q: int) -> str:
    """Who must play for this bound."""
    agent = built_in(bound.agent)
    return agent + _FORCED if q and Scope.of(bound).is_forced else agent


def _yours(extra: Iterable[Bound], only: str | None) -> list[Bound]:
    """The reader's own bounds, or those of them that are about `only`."""
    bounds = list(extra) if isinstance(extra, Iterable) else [extra]
    if not all(isinstance(bound, Bound) for bound in bounds):
        raise InputTypeError("extra must be a list of Bound objects")
    for bound in bounds:
        if agent_name(bound.agent) not in BUILT_IN:
            raise InputError(
                f"{bound.name} is about {bound.agent}, but only built-in agents are played "
                "here; check_bound takes your own rule"
            )
    return [bound for bound in bounds if only in (None, built_in(bound.agent))]


def _rows(experiment: Experiment, only: str | None, delta: float, q: int) -> Iterator[_Row]:
    for agent in [only] if only else _agents_in_order():
        for name, (_, agents, _) in SHARPER.items():
            if agent in agents:
                yield _Row(name, _KINDS[name], agent, bound_on(name, experiment, agent=agent))
        for name, readings in READINGS.items():
            for index, (reading, bound) in enumerate(readings.items()):
                if bound.agent == agent and (index == 0 or bound.quantity == "regret"):
                    as_printed = "derived" if reading == "derived" else "printed"
                    yield _Row(
                        f"{name}, {reading}" if index else name,
                        as_printed if name in printed.READINGS else "upper",
                        _player(bound, q),
                        _of_formula(bound, experiment, delta, q),
                    )


def _regrets(experiment: Experiment, agents: list[str], q: int) -> dict[str, _Regret]:
    tables = {
        agent: {"rule": agent.removesuffix(_FORCED), "forced_rounds": q}
        for agent in agents
        if agent.endswith(_FORCED)
    }
    playing = experiment.replace(agents=agents, agent=tables)
    played = certificate.sample_regrets(playing, UserCode({}, {}))
    norms = None if moments.why_not(playing) else moments.regret_norms(playing)
    regrets = {}
    for place, agent in enumerate(agents):
        regrets[agent] = _Regret(*estimate(played.samples[:, place]))
        if norms is not None:
            found = certificate.certificate_of(played, place, agent, norms, certificate.DELTA)
            regrets[agent] = regrets[agent]._replace(lower=found.lower, upper=found.upper)
    return regrets


def _beside_regret(row: _Row, regrets: dict[str, _Regret]) -> dict[str, object]:
    """One line of the table. A ratio r = B / R has the error √(δB² + r² δR²) / R."""
    unknown = (math.nan, math.nan)
    value, error = unknown if row.found.value is None else row.found.total
    regret, margin, lower, upper = regrets.get(row.agent, _Regret())
    ratio, ratio_error = unknown
    if regret:
        ratio = value / regret
        ratio_error = math.hypot(error, ratio * margin) / regret
    return {
        "bound": row.name,
        "agent": row.agent,
        "kind": row.kind,
        "value": value,
        "error": error,
        "regret": regret,
        "regret_error": margin,
        "certified_lower": lower,
        "certified_upper": upper,
        "ratio": ratio,
        "ratio_error": ratio_error,
        "failure_probability": row.found.failure_probability,
        "note": row.found.note,
        "why_not": row.found.why_not,
    }


def compare_bounds(
    experiment: Experiment,
    *,
    agent: str | None = None,
    extra: Iterable[Bound] = (),
    **values: Number,
) -> pd.DataFrame:
    """Set every bound, the printed ones included, beside an experiment's simulated regret.

    Each bound is on the total over all tasks, and is compared with the agent that it is about.
    Those that may fail all do so with the same chance, (m + 1) `delta`.

    Parameters
    ----------
    experiment : Experiment
        It needs a Gaussian model, a list of arms, and no shift or sweep. Its runs are played.
    agent : str, optional
        Keep only the bounds about this agent.
    extra : list of Bound, optional
        Your own bounds on the regret of built-in agents. Each gets a row of the kind "yours",
        and is evaluated just as the book's formulas are.
    **values
        `delta` for the printed theorems, by default the smaller of 0.001 and 0.05/(m + 1); and
        `q`, the number of forced rounds for the bound that needs them.

    Returns
    -------
    pandas.DataFrame
        A row for each `bound` and `agent`. It has the `kind` of bound, its `value`, the
        `regret`, their `ratio`, a 95% `error` for each of those three, the
        `failure_probability`, a `note`, and `why_not` if the bound does not apply.
        `certified_lower` and `certified_upper` are the regret's interval from `certify`, at
        99.9% for each agent.

    Raises
    ------
    ValueError
        If the agent or a value is unknown, or no bound covers such an experiment.
    TypeError
        If `extra` holds anything but bounds.

    Examples
    --------
    >>> import metats as mt
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> table = mt.compare_bounds(standard, agent="AdaTS")
    >>> table["bound"].tolist()
    ['lower', 'prediction', 'second-order', 'ada-ts']
    >>> import sympy as sp
    >>> mine = mt.Bound("mine", 3 * sp.Symbol("n"), agent="TS")
    >>> table = mt.compare_bounds(standard, agent="TS", extra=[mine])
    >>> table.loc[table["kind"] == "yours", ["bound", "value"]].values.tolist()
    [['mine', 12000.0]]
    """
    if not isinstance(experiment, Experiment):
        raise InputTypeError(
            f"experiment must be an Experiment, got {type(experiment).__name__}"
        )
    if need := unmet_need(experiment):
        raise InputError(f"no bound applies to this experiment: each needs {need}")
    given = {resolve(x, ["delta", "q"], "value"): as_number(e, x) for x, e in values.items()}
    delta = float(given.get("delta", min(0.001, 0.05 / (experiment.tasks + 1))))
    if (q := given.get("q", 0)) != int(q) or q < 0:
        raise InputError(f"q must be a non-negative whole number, got {q}")
    only = built_in(agent) if agent else None
    rows = [
        _Row(x.name, "yours", _player(x, int(q)), _of_formula(x, experiment, delta, int(q)))
        for x in _yours(extra, only)
    ]
    rows = [*_rows(experiment, only, delta, int(q)), *rows]
    played = list(dict.fromkeys(row.agent for row in rows if row.found.value is not None))
    regrets = _regrets(experiment, played, int(q)) if played else {}
    frame = pd.DataFrame([_beside_regret(row, regrets) for row in rows])
    # Keep each agent's rows together, with the smallest bound first.
    place = {agent: i for i, agent in enumerate(dict.fromkeys(row.agent for row in rows))}
    order = frame.assign(place=frame["agent"].map(place)).sort_values(["place", "value"]).index
    return frame.loc[order].reset_index(drop=True)


def _written(value: float, error: float) -> str:
    is_short = 0 < error and 1e-3 <= abs(value) < 1e6
    return str(Estimate(value, error)) if is_short else number(value)


def readable(table: pd.DataFrame) -> str:
    """The table as text: a block for each agent, and then the bounds that do not apply."""
    blocks = []
    applies = table["why_not"].isna()
    for agent, rows in table[applies].groupby("agent", sort=False):
        regret = _written(*rows.iloc[0][["regret", "regret_error"]])
        lower, upper = rows.iloc[0][["certified_lower", "certified_upper"]]
        if not pd.isna(upper):
            regret += f", certified from {number(lower)} to {number(upper)}"
        lines = [f"{'bound':<34}{'kind':<10}{'value':>20}{'÷ regret':>20}  fails with chance"]
        for x in rows.itertuples():
            chance = "" if pd.isna(x.failure_probability) else number(x.failure_probability)
            value = _written(x.value, x.error)
            ratio = _written(x.ratio, x.ratio_error)
            lines.append(f"{x.bound:<34}{x.kind:<10}{value:>20}{ratio:>20}  {chance}".rstrip())
        blocks.append("\n  ".join([f"{agent}: simulated regret {regret}", *lines]))
    reasons = [f"{x.bound} ({x.agent}): {x.why_not}" for x in table[~applies].itertuples()]
    if reasons:
        blocks.append("\n  ".join(["These do not apply:", *reasons]))
    notes = [f"Note: {note}." for note in table["note"].dropna().unique()]
    legend = (
        "Each ± is a 95% interval. A printed or derived bound is the paper's, and may be "
        "false.\n"
        f"A certified interval misses with chance at most {certificate.DELTA}; "
        "more runs make it narrower."
    )
    return "\n\n".join([*blocks, "\n".join([*notes, legend])])
