"""Search small instances for a counterexample to a bound."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from threadpoolctl import threadpool_limits

from metats.bandit import validate
from metats.bounds.arithmetic import Keywords, Number
from metats.bounds.bound import Bound
from metats.bounds.search.families import Family, Point, families_for
from metats.bounds.search.screen import Counterexample, Screen, Tally
from metats.simulation.experiment import Experiment
from metats.support.errors import InputError, InputTypeError

OwnFamily = Iterable[Experiment] | Callable[[np.random.Generator], Experiment]
_Stage = tuple[Tally, str]  # with the words for what it tried

_DRAWS_PER_PROBLEM = 3  # since some repeat a problem, or break a hypothesis


@dataclass(frozen=True)
class Search:
    """What `falsify` found.

    Attributes
    ----------
    violated : bool
        Whether a violation was confirmed on fresh seeds.
    witness : str or None
        The text of an experiment file that shows it.
    values : dict
        The `delta`, `epsilon`, `q`, `theta` and constants that go with the witness.
    evidence : str
        The confirming run, or the closest that the search came.
    searched : str
        What was tried.
    """

    violated: bool
    witness: str | None
    values: Keywords
    evidence: str
    searched: str


def _climb(
    bound: Bound, family: Family, given: Keywords, instances: int, rng: np.random.Generator
) -> Tally:
    """A third of the problems are random, and the rest vary the most promising so far."""
    screen = Screen(bound, rng)
    tally = screen.tally
    wanted = max(1, round(family.effort * instances))
    leaders: list[tuple[float, Point]] = []  # the best three, with their scores
    seen = set()
    for _ in range(_DRAWS_PER_PROBLEM * wanted):
        if tally.found or tally.tried == wanted:
            break
        if leaders and tally.tried >= wanted // 3:
            _, parent = leaders[rng.integers(len(leaders))]
            point = family.near(parent, rng)
        else:
            point = family.draw(rng)
        if (key := tuple(point.values())) in seen:
            continue
        seen.add(key)
        experiment, free = family.problem_at(point)
        if (score := screen.offer(experiment, free | given)) is not None:
            leaders = sorted([(score, point), *leaders], key=lambda x: -x[0])[:3]
    screen.finish()
    return tally


def _search_built_in(
    bound: Bound, given: Keywords, instances: int, rng: np.random.Generator
) -> Iterator[_Stage]:
    for family in families_for(bound, given):
        yield _climb(bound, family, given, instances, rng), f"{family.name}, with {family}"


def _members(family: OwnFamily, rng: np.random.Generator) -> Iterator[object]:
    if callable(family):
        return (family(rng) for _ in count())
    if isinstance(family, Experiment | str | Mapping) or not isinstance(family, Iterable):
        raise InputTypeError(
            "family must be an iterable of Experiments, such as a list, or a function from a "
            f"NumPy generator to an Experiment; got {type(family).__name__}"
        )
    return iter(family)


def _search_own(
    bound: Bound, family: OwnFamily, given: Keywords, instances: int, rng: np.random.Generator
) -> Iterator[_Stage]:
    screen = Screen(bound, rng)
    for index, member in enumerate(islice(_members(family, rng.spawn(1)[0]), instances)):
        if not isinstance(member, Experiment):
            raise InputTypeError(
                f"family must give Experiments, but its member {index} is {member!r:.60}"
            )
        try:
            screen.offer(member, given)
        except ValueError as error:
            error.add_note(f"(in member {index} of family)")
            raise
        if screen.tally.found:
            break
    if not screen.tally.drawn:
        raise InputError("family is empty")
    screen.finish()
    size = f", which has {len(family)}" if isinstance(family, Sized) else ""
    yield screen.tally, f"your family{size}"


def _witness(bound: Bound, found: Counterexample) -> str:
    given = " ".join(f"{name}={value}" for name, value in found.values.items())
    title = f"# A counterexample to {bound.name!r}, with {given or 'no further values'}."
    return f"{title}\n{found.report.experiment.to_toml()}"


def _conclude(bound: Bound, stages: Iterator[_Stage], given: Keywords, seed: int) -> Search:
    """Go through the stages until one finds a violation."""
    tallies = []
    lines = []
    for tally, words in stages:
        tallies.append(tally)
        lines.append(
            f"{tally.tried} instances that meet the hypotheses, "
            f"of {tally.drawn} drawn with seed {seed}: {words}"
        )
        if found := tally.found:
            witness = _witness(bound, found)
            return Search(True, witness, found.values, found.report.summary, "\n".join(lines))
    if not any(tally.tried for tally in tallies):
        if not tallies:
            raise InputError("no instance in the ranges of the search met the hypotheses")
        drawn = sum(tally.drawn for tally in tallies)
        raise InputError(f"none of {drawn} instances met the hypotheses; {tallies[0].refusal}")
    evidence = (
        f"none found; in screening, {bound.quantity} reached "
        f"{max(tally.closest for tally in tallies):.2g} of the bound, "
        f"and {sum(tally.unconfirmed for tally in tallies)} candidates failed to confirm"
    )
    return Search(False, None, given, evidence, "\n".join(lines))


def falsify(
    bound: Bound,
    *,
    seed: int = 0,
    instances: int = 120,
    family: OwnFamily | None = None,
    **constants: Number,
) -> Search:
    """Look for a problem that meets the hypotheses of `bound` and violates it.

    A family of many scales comes first. Then come families on which bounds tend to be
    tight: one round, few arms, and exact tails for radii. These go wherever the hypotheses do
    not forbid. A candidate counts only if an exact tail confirms it, or fresh seeds do at
    99.999% confidence, allowing for the bound's own failure probability. Finding nothing is
    not a proof.

    Parameters
    ----------
    bound : Bound
        What to attack.
    seed : int
        Makes the search repeatable.
    instances : int
        How many problems the first family screens; the others' shares scale with it. With
        `family`, the most that are taken from it.
    family : iterable of Experiment, or callable, optional
        Your own problems, to search instead: experiments that `check_bound` accepts, or a
        function from a `numpy.random.Generator` to one. The search chooses their seeds, and
        raises their `runs` to what a confirmation needs.
    **constants
        New values for constants of the bound. A value for `delta`, `epsilon` or `q` fixes it;
        with `family`, those that the bound mentions must be given.

    Returns
    -------
    Search
        It has `violated`, and a `witness` that is the text of an experiment file.

    Raises
    ------
    ValueError
        If no problem that was drawn meets the hypotheses, or `check_bound` refuses a member
        of `family`.
    TypeError
        If `family` gives anything but experiments.

    Examples
    --------
    >>> import metats as mt
    >>> mt.falsify(mt.get_bound("lemma-2-repaired"), leading="1/10").violated
    True
    >>> standard = mt.Experiment.from_toml("paper/experiments/assumption-1.toml")
    >>> short = [standard.replace(rounds=n) for n in (1, 2, 5)]
    >>> mt.falsify(mt.get_bound("lemma-2-repaired"), family=short).searched
    '3 instances that meet the hypotheses, of 3 drawn with seed 0: your family, which has 3'
    """
    if not isinstance(bound, Bound):
        raise InputTypeError(f"bound must be a Bound, got {type(bound).__name__}")
    rng = np.random.default_rng(validate.whole(seed, "seed"))
    instances = validate.whole(instances, "instances", 1)
    given = bound.spelled(constants)
    if family is None:
        stages = _search_built_in(bound, given, instances, rng)
    else:
        stages = _search_own(bound, family, given, instances, rng)
    with threadpool_limits(1):  # the matrices are tiny, so more threads would only spin
        return _conclude(bound, stages, given, seed)
