"""Screen problems cheaply, and spend many runs only on those that promise a violation.

Screening only chooses what to confirm. A violation is always `check_bound`'s own verdict, on a
seed that played no part in the choice.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from metats.bounds import one_round, tails
from metats.bounds.bound import Bound, Keywords
from metats.bounds.measure import (
    GROUP_ERROR,
    Report,
    Trial,
    check_bound,
    is_grouped,
    limits_vary,
    set_up,
)
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array
from metats.support.estimates import proportion

LEVEL = 1 - 1e-5

_FIRST_RUNS, _SECOND_RUNS, _FINALISTS, _CONFIRMATIONS = 64, 1024, 3, 3
_RUNS_BY_ROUNDS = {100: 8192, 6000: 4096}  # to confirm, if a run has at most so many rounds
_FEW_RUNS = 640
_GROUPS, _FIRST_GROUPS = 32, 4
# The first scores that earn a second look.
_AT_ONCE, _AT_ONCE_IF_PRECISE, _IN_THE_END = 1.3, 1.05, 0.6


class Counterexample(NamedTuple):
    report: Report
    values: Keywords


@dataclass
class Tally:
    """What became of the problems of one family."""

    drawn: int = 0
    tried: int = 0  # those that met the hypotheses
    unconfirmed: int = 0
    closest: float = 0.0  # the quantity over the bound, as screened
    refusal: str = ""  # why the bound last did not apply
    found: Counterexample | None = None


class _Entry(NamedTuple):
    score: float  # above 1 if a confirmation is likely to succeed
    is_precise: bool
    experiment: Experiment
    values: Keywords


def fresh_seed(rng: np.random.Generator) -> int:
    """Screening uses seeds below 2³¹, so this is none of them."""
    return 2**31 + int(rng.integers(2**31))


def _confirming_size(bound: Bound, experiment: Experiment) -> tuple[int, int]:
    """How many runs confirm a violation, and how many of them share a μ*."""
    rounds = (
        math.inf if limits_vary(bound, experiment) else experiment.tasks * experiment.rounds
    )
    affordable = [runs for most, runs in _RUNS_BY_ROUNDS.items() if rounds <= most]
    runs = max(_FEW_RUNS, experiment.runs, *affordable)
    group = runs // _GROUPS if is_grouped(bound) else 1
    return runs - runs % group, group


def _clear_ratio(
    trial: Trial, seen: Array, screened_group: int, runs: int, group: int
) -> float:
    """The multiple of the bound that `runs` runs like these would show to be exceeded."""
    limits, allowed = np.broadcast_to(trial.ceilings, seen.shape), trial.allowed
    if allowed is None:
        errors = (
            ndtri((1 + LEVEL) / 2) + 1
        )  # one to spare, so that a witness survives a new seed
        margin = errors * (seen - limits)[:, -1].std() / math.sqrt(runs)
        return (seen[:, -1].mean() - margin) / limits[:, -1].mean()
    ratios = (seen / limits).max(axis=1).clip(-1e30, 1e30).reshape(-1, screened_group)
    lows = ratios.mean(axis=1) - ndtri(1 - GROUP_ERROR) * ratios.std(axis=1) / math.sqrt(group)
    draws, share = runs // group, allowed + GROUP_ERROR * (group > 1)
    needed = bisect_left(range(draws), share, key=lambda k: proportion(k, draws, LEVEL)[0])
    return np.quantile(lows, 1 - needed / draws)


class Screen:
    """Takes the problems of one family in turn, and keeps count of what became of them."""

    def __init__(self, bound: Bound, rng: np.random.Generator) -> None:
        self._bound, self._rng = bound, rng
        self._seed = int(rng.integers(2**31))  # shared, so that scores differ by more than luck
        self._waiting: list[_Entry] = []
        self._early_looks = 0
        self.tally = Tally()

    def offer(self, experiment: Experiment, values: Keywords) -> float | None:
        """The problem's score, or None if the bound does not apply. It may end the search."""
        self.tally.drawn += 1
        entry = self._scored(experiment, values, self._seed, _FIRST_RUNS)
        if entry is None:
            return None
        self.tally.tried += 1
        enough = _AT_ONCE_IF_PRECISE if entry.is_precise else _AT_ONCE
        if entry.score > enough and self._early_looks < _FINALISTS:
            self._early_looks += 1
            self._look_again(entry)
        else:
            self._waiting.append(entry)
        return entry.score

    def finish(self) -> None:
        """Take a second look at the best problems that have not had one."""
        for entry in sorted(self._waiting, key=lambda entry: -entry.score)[:_FINALISTS]:
            if self.tally.found:
                return
            if entry.score > _IN_THE_END:
                self._look_again(entry)
            else:
                self.tally.closest = max(self.tally.closest, entry.score)

    def _scored(
        self, experiment: Experiment, values: Keywords, seed: int, runs: int
    ) -> _Entry | None:
        """Score by the exact tail, by many one-round runs, or else by `runs` simulated."""
        many, group = _confirming_size(self._bound, experiment)
        small_group = runs // _FIRST_GROUPS if group > 1 else 1
        sized = {"runs": runs, "runs_per_prior": small_group, "seed": seed}
        trial = set_up(self._bound, experiment, values, sized)
        if isinstance(trial, Report):
            self.tally.refusal = trial.summary
            return None
        variances = None if trial.allowed is None else trial.variances()
        with np.errstate(over="ignore"):
            if variances is not None:
                ratio = (
                    tails.least_radii(variances, trial.allowed or 0) / trial.ceilings
                ).max()
            elif trial.is_one_round:
                size = min(runs, many // _GROUPS)  # of a group, if runs are grouped
                shared, rng = size if group > 1 else 1, np.random.default_rng(seed)
                regret = one_round.regrets(trial.experiment, size * _GROUPS, shared, rng)
                seen = regret[:, :1] - regret[:, 1:].sum(axis=1, keepdims=True)
                ratio = _clear_ratio(trial, seen, shared, many, group)
            else:
                ratio = _clear_ratio(trial, trial.measured(), small_group, many, group)
        return _Entry(
            float(ratio), variances is not None or trial.is_one_round, experiment, values
        )

    def _look_again(self, entry: _Entry) -> None:
        """The best of many noisy scores flatters, so score it anew before a confirmation."""
        experiment, values = entry.experiment, entry.values
        runs, group = _confirming_size(self._bound, experiment)
        seed = int(self._rng.integers(2**31))
        again = self._scored(experiment, values, seed, min(runs // 4, _SECOND_RUNS))
        if again is None:  # random arms or covariances may break a hypothesis on a new seed
            return
        self.tally.closest = max(self.tally.closest, again.score)
        if again.score > 1 and self.tally.unconfirmed < _CONFIRMATIONS:
            if again.is_precise and self._bound.quantity.endswith("error"):
                runs = _FEW_RUNS  # the exact tail decides
            fresh = experiment.replace(
                runs=runs, runs_per_prior=group, seed=fresh_seed(self._rng)
            )
            report = check_bound(self._bound, fresh, level=LEVEL, **values)
            if report.status == "violated":
                self.tally.found = Counterexample(report, values)
            else:
                self.tally.unconfirmed += 1
