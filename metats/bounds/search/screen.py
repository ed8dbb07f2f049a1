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
from metats.bounds.arithmetic import Keywords
from metats.bounds.bound import Bound
from metats.bounds.judge import GROUP_ERROR, Report, check_bound, worst_ratios
from metats.bounds.measure import ERRORS, Refusal, Trial, is_grouped, limits_vary, set_up
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array
from metats.support.estimates import proportion

LEVEL = 1 - 1e-5

_FIRST_RUNS = 64
_SECOND_RUNS = 1024
_FINALISTS = 3  # problems that get a second look at once, and as many in the end
_CONFIRMATIONS = 3  # that may fail in one family
# To confirm, if a run has at most so many rounds.
_RUNS_BY_ROUNDS = {1: 32768, 100: 8192, 6000: 4096}
_FEW_RUNS = 640
_GROUPS = 32  # draws of μ* in a confirmation, if runs are grouped
_SCREENING_GROUPS = 4

# The first scores that earn a second look.
_AT_ONCE = 1.3
_AT_ONCE_IF_PRECISE = 1.05
_IN_THE_END = 0.6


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


class _Candidate(NamedTuple):
    score: float  # above 1 if a confirmation is likely to succeed
    is_precise: bool
    experiment: Experiment
    values: Keywords


def _fresh_seed(rng: np.random.Generator) -> int:
    """Screening uses seeds below 2³¹, so this is none of them."""
    return 2**31 + int(rng.integers(2**31))


def _confirming_size(bound: Bound, experiment: Experiment) -> tuple[int, int]:
    """How many runs confirm a violation, and how many of them share a μ*."""
    runs = max(_FEW_RUNS, experiment.runs)
    if not limits_vary(bound, experiment):  # evaluating the bound in each run is slow
        rounds = experiment.tasks * experiment.rounds
        affordable = [count for most, count in _RUNS_BY_ROUNDS.items() if rounds <= most]
        runs = max([runs, *affordable])
    group = runs // _GROUPS if is_grouped(bound) else 1
    return runs - runs % group, group


def _clear_ratio(
    trial: Trial, seen: Array, screened_group: int, runs: int, group: int
) -> float:
    """The multiple of the bound that `runs` runs like these would show to be exceeded."""
    if trial.allowed is None:
        # (mean − z σ/√runs) ÷ bound. One error is spare, so a witness survives a new seed.
        limits = np.broadcast_to(trial.ceilings, seen.shape)
        z = ndtri((1 + LEVEL) / 2) + 1
        margin = z * (seen - limits)[:, -1].std() / math.sqrt(runs)
        return (seen[:, -1].mean() - margin) / limits[:, -1].mean()
    # The low end of each group's interval, at the size that a confirmation would have.
    ratios = worst_ratios(trial, seen, screened_group)
    lows = ratios.mean(axis=1) - ndtri(1 - GROUP_ERROR) * ratios.std(axis=1) / math.sqrt(group)
    # How many groups must exceed the bound to refute its failure probability.
    draws = runs // group
    share = trial.allowed + GROUP_ERROR if group > 1 else trial.allowed
    needed = bisect_left(range(draws), share, key=lambda k: proportion(k, draws, LEVEL)[0])
    return np.quantile(lows, 1 - needed / draws)


class Screen:
    """Takes the problems of one family in turn, and keeps count of what became of them."""

    def __init__(self, bound: Bound, rng: np.random.Generator) -> None:
        self._bound = bound
        self._rng = rng
        self._seed = int(rng.integers(2**31))  # shared, so that scores differ by more than luck
        self._waiting: list[_Candidate] = []
        self._early_looks = 0
        self.tally = Tally()

    def offer(self, experiment: Experiment, values: Keywords) -> float | None:
        """The problem's score, or None if the bound does not apply. It may end the search."""
        self.tally.drawn += 1
        candidate = self._score(experiment, values, self._seed, _FIRST_RUNS)
        if candidate is None:
            return None
        self.tally.tried += 1
        enough = _AT_ONCE_IF_PRECISE if candidate.is_precise else _AT_ONCE
        if candidate.score > enough and self._early_looks < _FINALISTS:
            self._early_looks += 1
            self._look_again(candidate)
        else:
            self._waiting.append(candidate)
        return candidate.score

    def finish(self) -> None:
        """Take a second look at the best problems that have not had one."""
        for candidate in sorted(self._waiting, key=lambda candidate: -candidate.score)[
            :_FINALISTS
        ]:
            if self.tally.found:
                return
            if candidate.score > _IN_THE_END:
                self._look_again(candidate)
            else:
                self.tally.closest = max(self.tally.closest, candidate.score)

    def _score(
        self, experiment: Experiment, values: Keywords, seed: int, runs: int
    ) -> _Candidate | None:
        """Score by the exact tail, by many one-round runs, or else by `runs` simulated."""
        confirming_runs, group = _confirming_size(self._bound, experiment)
        screened_group = runs // _SCREENING_GROUPS if group > 1 else 1
        sizes = {"runs": runs, "runs_per_prior": screened_group, "seed": seed}
        trial = set_up(self._bound, experiment, values, sizes)
        if isinstance(trial, Refusal):
            self.tally.refusal = trial.why_not
            return None

        if trial.allowed is not None and (variances := trial.variances()) is not None:
            with np.errstate(over="ignore"):
                ratios = tails.least_radii(variances, trial.allowed) / trial.ceilings
            return _Candidate(float(ratios.max()), True, experiment, values)

        if is_one_round := trial.is_one_round:
            size = min(runs, confirming_runs // _GROUPS)
            screened_group = size if group > 1 else 1
            rng = np.random.default_rng(seed)
            regret = one_round.regrets(trial.experiment, size * _GROUPS, screened_group, rng)
            # A reward gap is the first agent's regret less the second's.
            seen = regret[:, :1] - regret[:, 1:].sum(axis=1, keepdims=True)
        else:
            seen = trial.measure()
        with np.errstate(over="ignore"):
            ratio = _clear_ratio(trial, seen, screened_group, confirming_runs, group)
        return _Candidate(float(ratio), is_one_round, experiment, values)

    def _look_again(self, candidate: _Candidate) -> None:
        """The best of many noisy scores flatters, so score it anew before a confirmation."""
        experiment = candidate.experiment
        values = candidate.values
        runs, group = _confirming_size(self._bound, experiment)
        seed = int(self._rng.integers(2**31))
        again = self._score(experiment, values, seed, min(runs // 4, _SECOND_RUNS))
        if again is None:  # random arms or covariances may break a hypothesis on a new seed
            return
        self.tally.closest = max(self.tally.closest, again.score)
        if again.score > 1 and self.tally.unconfirmed < _CONFIRMATIONS:
            if again.is_precise and self._bound.quantity in ERRORS:
                runs = _FEW_RUNS  # the exact tail decides
            fresh = experiment.replace(
                runs=runs, runs_per_prior=group, seed=_fresh_seed(self._rng)
            )
            report = check_bound(self._bound, fresh, level=LEVEL, **values)
            if report.status == "violated":
                self.tally.found = Counterexample(report, values)
            else:
                self.tally.unconfirmed += 1
