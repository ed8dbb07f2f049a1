"""All compiled arithmetic, shared by the online classes and the simulator.

It is one file because Numba's cache misses edits to functions in other files. `compiling.py`
makes it see those to `lanes.py`.

A Gaussian is a mean and a *root* L with covariance L Lᵀ, so no update can make a variance
negative. A task's data are a *summary*: the upper triangle T with TᵀT = [X r]ᵀ[X r], for
contexts X and rewards r. Its first d rows [R z] give V = RᵀR and Y = Rᵀz.

A function that takes `lanes` works on that many runs at once, and its arrays end in an axis of
that length. The online classes call the same functions with one lane. A lone run fills
the vector instructions with a *group* of its rows, its columns or its players instead.

Scores that differ only by rounding are *tied*, since symmetric arms need not round alike.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from metats.bandit.compiling import Arguments, Result, cached
from metats.bandit.lanes import (
    EIGHT,
    ONE,
    Untyped,
    Width,
    add_products,
    any_above,
    gather,
    group_size,
    if_above,
    load,
    load_group,
    log,
    member,
    prefetch,
    repeated,
    slots,
    spread,
    sqrt,
    store,
    store_group,
)
from metats.support.arrays import Array, Integers

THOMPSON, GREEDY, UCB = range(3)

TIED_SCORES = 2.0**-44  # as a share of the top score: 256 units in the last place, or more
TIED_LOG_WEIGHTS = 1e-9
_NEGLIGIBLE_LOG_WEIGHT = 60.0  # far below the heaviest: a uniform's 53 bits cannot resolve it
_READ_AHEAD = 1024  # how many floats ahead a lone run asks for its arms


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For what Python calls. The machine code is kept on disk."""
    return cached(function, no_cfunc_wrapper=True)


def allocation_free(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For inner code that makes no array, and so can do without costly reference counts."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


def allocation_free_entry(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Both: Python calls it, and it makes no array."""
    return cached(function, no_cfunc_wrapper=True, _nrt=False)


class Beliefs(NamedTuple):
    """A mixture of Gaussians, which may have a single component."""

    log_weights: Array  # (..., component)
    means: Array  # (..., component, d)
    roots: Array  # (..., component, d, d)


class ActionSets(NamedTuple):
    """Each round takes the next set, or the next one for each stage, and wraps round."""

    vectors: Array  # (run, set, arm, d)
    counts: Integers  # (run, set); where runs differ, the shorter sets repeat an arm


class Noise(NamedTuple):
    """What the agents of a run share."""

    normals: Array  # (run, round, d), for posterior draws
    uniforms: Array  # (run, round), to pick a mixture's component
    errors: Array  # (run, round), added to mean rewards
    tie_seeds: Array  # (run,), from which all the ties of a task are broken


class Players(NamedTuple):
    """Player p owns the components from first[p] up to first[p + 1]. With none, it sits out."""

    first: Integers
    playing: Integers  # those who do not sit out
    forced_rounds: Integers
    noise_sds: Array
    policies: Integers  # THOMPSON, GREEDY or UCB
    widths: Array


class Scratch(NamedTuple):
    """Working space for one tile. Players choose in groups, in which each has a *seat*."""

    guesses: Array  # (seat, d, lane), what each player takes μ to be
    roots: Array  # (seat, d, d, lane), of one component of a mixture
    weights: Array  # (d, seat × lane)
    scores: Array  # (arm, seat × lane)
    tops: Array  # (seat × lane)
    picked: Array  # (seat × lane), the index of a component or an arm
    row: Array  # (d + 1, lane), the pulled context and its reward
    spare: Array  # (d, lane)
    combination: Integers  # (stage), all zero

    @classmethod
    def sized(cls, d: int, stages: int, arms: int, lanes: Width) -> "Scratch":
        seats = len(EIGHT) // len(lanes)
        work = cls(
            guesses=slots((seats, d), lanes),
            roots=slots((seats, d, d), lanes),
            weights=slots((d,), EIGHT),
            scores=slots((arms,), EIGHT),
            tops=slots((), EIGHT),
            picked=slots((), EIGHT),
            row=slots((d + 1,), lanes),
            spare=slots((d,), lanes),
            combination=np.zeros(stages, np.int64),
        )
        work.weights.fill(0)  # empty seats are scored too
        return work


class Outcome(NamedTuple):
    """What a task's rounds write."""

    regret: Array  # (tile, player, lane)
    lost: Array  # (tile, round, player, lane), the regret of each round
    chosen: Array  # (tile, player, stage, lane), the arm last pulled
    history: Array  # (player, tile, d + 1, round, lane), the rows [b r]


@partial(cached, fastmath={"reassoc"})
def fold(triangle: Array, columns: Array) -> None:
    """Add C Cᵀ to TᵀT in place by Householder reflections. Overwrites C."""
    size, count = columns.shape
    for j in range(size):
        tail = 0.0
        for t in range(count):
            tail += columns[j, t] * columns[j, t]
        if tail < 1e-290:  # its reciprocal would overflow
            continue
        norm = math.sqrt(triangle[j, j] * triangle[j, j] + tail)
        head = triangle[j, j] + norm
        # The diagonal becomes `norm`, but by the same arithmetic as the rest of its row:
        # duplicated features then stay exactly equal over any number of updates.
        for i in range(size - 1, j - 1, -1):
            overlap = 0.0
            for t in range(count):
                overlap += columns[j, t] * columns[i, t]
            step = (head * triangle[j, i] + overlap) / (norm * head)
            triangle[j, i] = step * head - triangle[j, i]
            for t in range(count if i > j else 0):
                columns[i, t] -= step * columns[j, t]


@compiled
def triangles(columns: Array) -> Array:
    """For each C in a stack, the upper triangle T with TᵀT = C Cᵀ. Overwrites the stack."""
    out = np.zeros((len(columns), columns.shape[1], columns.shape[1]))
    for b in range(len(columns)):
        fold(out[b], columns[b])
    return out


@compiled
def interleaved_triangles(history: Array) -> Array:
    """The summary of each run, from its rows [b r] as (tile, d + 1, round, lane)."""
    tiles, size, rounds, width = history.shape
    out = np.zeros((tiles * width, size, size))
    columns = np.empty((size, rounds))
    for run in range(len(out)):
        tile = history[run // width]
        lane = run % width
        for j in range(size):
            for t in range(rounds):
                columns[j, t] = tile[j, t, lane]
        fold(out[run], columns)
    return out


@compiled
def grouped_triangles(rows: Array, starts: Integers) -> Array:
    """The summary of each group of rows [b r]; group i runs from starts[i] to starts[i + 1]."""
    out = np.zeros((len(starts) - 1, rows.shape[1], rows.shape[1]))
    for i in range(len(out)):
        fold(out[i], rows[starts[i] : starts[i + 1]].T.copy())
    return out


@allocation_free
def _solve_transposed(triangle: Array, right: Array) -> None:
    """Overwrite B with the X that solves TᵀX = B, by forward substitution."""
    rows, n = right.shape
    for j in range(0, n, group_size(ONE)):
        for i in range(rows):
            rest = load_group(ONE, right, i * n + j, n - j)
            for q in range(i):
                solved = load_group(ONE, right, q * n + j, n - j)
                rest -= spread(EIGHT, triangle[q, i]) * solved
            store_group(ONE, right, i * n + j, n - j, rest / spread(EIGHT, triangle[i, i]))


@allocation_free
def _overlap_group(lanes: Width, root: Array, row: Array, j: int) -> Untyped:
    """The entries of Lᵀb from j on, for the b with which `row` begins."""
    d = len(root)
    total = spread(EIGHT, 0.0)
    for i in range(d):
        total += load_group(lanes, root, i * d + j, d - j) * repeated(load(lanes, row, i))
    return total


@allocation_free
def _overlap(lanes: Width, root: Array, row: Array, out: Array) -> None:
    """All of Lᵀb."""
    d = len(root)
    for j in range(0, d, group_size(lanes)):
        store_group(lanes, out, j, d - j, _overlap_group(lanes, root, row, j))


@compiled
def marginalise(roots: Array, rows: Array) -> tuple[Array, Array]:
    """Turn data on μ into data on its prior mean, for each prior root L in a stack.

    Rows [R z] say z = R μ + N(0, I). With μ ~ N(m, L Lᵀ) that is z ~ N(R m, I + R L Lᵀ Rᵀ).
    Whitens the rows in place; returns them and half the covariance's log-determinant.
    """
    d = roots.shape[1]
    half_log_det = np.zeros(len(roots))
    triangle = np.empty((d, d))
    product = np.empty((d, d))
    for b in range(len(roots)):
        for i in range(d):
            for j in range(d):
                triangle[i, j] = 1.0 if i == j else 0.0
            _overlap(ONE, roots[b], rows[b, i], product[i])
        fold(triangle, product)
        _solve_transposed(triangle, rows[b])
        for i in range(d):
            half_log_det[b] += math.log(triangle[i, i])
    return rows, half_log_det


@compiled
def condition(means: Array, roots: Array, rows: Array) -> tuple[Array, Array]:
    """Bayes' rule in place for each N(m, L Lᵀ) in a stack, given z = R x + N(0, I).

    With TᵀT = I + LᵀRᵀR L, the new root is L' = L T⁻¹, and the new mean m + L' L'ᵀ Rᵀ(z − R m).
    """
    d = means.shape[1]
    triangle = np.empty((d + 1, d + 1))
    columns = np.empty((d + 1, d))
    transposed = np.empty((d, d))
    overlap = np.empty(d)
    for b in range(len(means)):
        # Write x = m + L u: the prior on u is standard, so nothing needs inverting.
        for i in range(d + 1):
            for j in range(d + 1):
                triangle[i, j] = 1.0 if i == j else 0.0
        for i in range(d):
            _overlap(ONE, roots[b], rows[b, i], overlap)
            columns[d, i] = rows[b, i, d]
            for j in range(d):
                columns[d, i] -= rows[b, i, j] * means[b, j]
                transposed[i, j] = roots[b, j, i]
                columns[j, i] = overlap[j]
        fold(triangle, columns)
        _solve_transposed(triangle, transposed)
        for i in range(d):
            for j in range(d):
                roots[b, i, j] = transposed[j, i]
                means[b, i] += transposed[j, i] * triangle[j, d]
    return means, roots


@allocation_free
def _pick_component(log_weights: Array, uniform: float, reach: float) -> int:
    """Draw by weight, among those whose log-weight is within `reach` of the heaviest."""
    top = log_weights[0]
    for c in range(1, len(log_weights)):
        top = max(top, log_weights[c])
    total = 0.0
    for c in range(len(log_weights)):
        if log_weights[c] >= top - reach:
            total += math.exp(log_weights[c] - top)
    remaining = uniform * total
    for c in range(len(log_weights)):
        if log_weights[c] >= top - reach:
            remaining -= math.exp(log_weights[c] - top)
            if remaining < 0.0:
                return c
    return len(log_weights) - 1


@allocation_free
def _draw(lanes: Width, mean: Array, root: Array, normals: Array, out: Array) -> None:
    """m + L z, which is a draw from N(m, L Lᵀ) if z is standard normal."""
    d = len(mean)
    for i in range(0, d, group_size(lanes)):
        total = load_group(lanes, mean, i, d - i)
        for j in range(0, d, group_size(lanes)):
            factors = load_group(lanes, normals, j, d - j)
            total = add_products(lanes, total, root, i, j, d, factors)
        store_group(lanes, out, i, d - i, total)


@allocation_free
def _observe(
    lanes: Width, mean: Array, root: Array, row: Array, noise_sd: float, overlap: Array
) -> tuple[Untyped, Untyped]:
    """Potter's update for a row [b r]. Returns the reward's surprise, and its variance.

    With f = Lᵀb, the surprise is e = r − bᵀm and its variance is s = v² + fᵀf. Then
    m ← m + L f e / s, and L ← L − L f fᵀ / (s + v √s).
    """
    d = len(mean)
    sd = spread(lanes, noise_sd)
    variance = sd * sd
    error = load(lanes, row, d)
    _overlap(lanes, root, row, overlap)
    for j in range(d):
        variance += load(lanes, overlap, j) * load(lanes, overlap, j)
        error -= load(lanes, mean, j) * load(lanes, row, j)
    gain = repeated(error / variance)
    shrink = repeated(spread(lanes, 1.0) / (variance + sd * sqrt(variance)))
    size = group_size(lanes)
    for i in range(0, d, size):
        total = spread(EIGHT, 0.0)
        for j in range(0, d, size):
            factors = load_group(lanes, overlap, j, d - j)
            total = add_products(lanes, total, root, i, j, d, factors)
        store_group(lanes, mean, i, d - i, load_group(lanes, mean, i, d - i) + total * gain)
        total *= shrink
        for place in range(min(size, d - i)):
            factor = repeated(member(lanes, total, place))
            start = (i + place) * d
            for j in range(0, d, size):
                entries = load_group(lanes, root, start + j, d - j)
                entries -= factor * load_group(lanes, overlap, j, d - j)
                store_group(lanes, root, start + j, d - j, entries)
    return error, variance


@allocation_free
def _learn(
    lanes: Width, beliefs: Beliefs, first: int, stop: int, row: Array, sd: float, work: Array
) -> None:
    """Take a row [b r] into the components from `first` to `stop`, and reweight them.

    With `_observe`'s e and s, each has log w ← log w − (e² / s + log s) / 2.
    """
    for c in range(first, stop):
        error, variance = _observe(lanes, beliefs.means[c], beliefs.roots[c], row, sd, work)
        if stop - first > 1:
            log_density = spread(lanes, -0.5) * (error * error / variance + log(variance))
            store(beliefs.log_weights, c, load(lanes, beliefs.log_weights, c) + log_density)


@allocation_free
def _variance(lanes: Width, arm: Array, root: Array) -> Untyped:
    """Of one arm's mean reward: ‖Lᵀb‖²."""
    variance = spread(lanes, 0.0)
    d = len(root)
    size = group_size(lanes)
    for j in range(0, d, size):
        overlap = _overlap_group(lanes, root, arm, j)
        for place in range(size):  # those past the last entry are zero
            variance += member(lanes, overlap * overlap, place)
    return variance


@allocation_free
def _optimistic(lanes: Width, mean: Untyped, variance: Untyped, width: float) -> Untyped:
    """One arm's mean reward plus `width` of its standard deviations."""
    return mean + spread(lanes, width) * sqrt(variance)


@allocation_free
def _mixture_mean(log_weights: Array, means: Array, out: Array, sizes: Array) -> None:
    """Σ w m, up to a positive factor, which changes no choice. `sizes` is working space."""
    top = log_weights[0]
    for c in range(1, len(log_weights)):
        top = max(top, log_weights[c])
    for j in range(len(out)):
        out[j] = sizes[j] = 0.0
    for c in range(len(log_weights)):
        if log_weights[c] > top - _NEGLIGIBLE_LOG_WEIGHT:
            weight = math.exp(log_weights[c] - top)
            for j in range(len(out)):
                out[j] += weight * means[c, j]
                sizes[j] += weight * abs(means[c, j])
    for j in range(len(out)):
        # Where the means cancel, the sign of what is left depends on their order.
        if abs(out[j]) < TIED_SCORES * sizes[j]:
            out[j] = 0.0


@compiled
def draw(beliefs: Beliefs, uniform: float, normals: Array) -> Array:
    """One sample from a mixture."""
    c = _pick_component(beliefs.log_weights, uniform, _NEGLIGIBLE_LOG_WEIGHT)
    sample = np.empty(len(normals))
    _draw(ONE, beliefs.means[c], beliefs.roots[c], normals, sample)
    return sample


@compiled
def tied_for_top(scores: Array) -> Integers:
    """The places of the top score, and of those that tie with it."""
    top = -np.inf
    for score in scores:
        top = max(top, score)
    least = min(top * (1 - TIED_SCORES), top * (1 + TIED_SCORES))
    found = np.empty(len(scores), np.int64)
    count = 0
    for i in range(len(scores)):
        if scores[i] >= least:
            found[count] = i
            count += 1
    return found[:count]


@allocation_free
def _dot(a: Array, b: Array) -> float:
    """Summed in order, as the simulator's scores are."""
    total = 0.0
    for j in range(len(b)):
        total += a[j] * b[j]
    return total


@compiled
def best_rows(arms: Array, sample: Array) -> Integers:
    """Every row that ties for the top score."""
    scores = np.empty(len(arms))
    for i in range(len(arms)):
        scores[i] = _dot(arms[i], sample)
    return tied_for_top(scores)


@compiled
def optimistic_scores(arms: Array, mean: Array, root: Array, width: float) -> Array:
    scores = np.empty(len(arms))
    for i in range(len(arms)):
        reward = spread(ONE, _dot(arms[i], mean))
        variance = _variance(ONE, arms[i], root)
        store(scores, i, _optimistic(ONE, reward, variance, width))
    return scores


@compiled
def mixture_mean(beliefs: Beliefs) -> Array:
    mean = np.empty(beliefs.means.shape[1])
    _mixture_mean(beliefs.log_weights, beliefs.means, mean, np.empty(len(mean)))
    return mean


@compiled
def observe(beliefs: Beliefs, summary: Array, rows: Array, noise_sd: float) -> None:
    """Take rows [b r] into a mixture and into the summary, in place."""
    work = np.empty(len(summary))
    column = np.empty((len(summary), 1))
    for t in range(len(rows)):
        _learn(ONE, beliefs, 0, len(beliefs.means), rows[t], noise_sd, work)
        for i in range(len(summary)):
            column[i, 0] = rows[t, i]
        fold(summary, column)


@allocation_free
def _larger(a: Untyped, b: Untyped) -> Untyped:
    return if_above(a, b, a, b)


@allocation_free
def _score_arms(
    lanes: Width, arms: Array, count: int, weights: Array, scores: Array
) -> Untyped:
    """Fill in each arm's linear score for each seat's weights, and return the top ones."""
    top = spread(EIGHT, -np.inf)
    d = len(weights)
    last = count - 1
    for i in range(0, count, 4):  # four at a time, so that no sum waits for the one before
        second = min(i + 1, last)
        third = min(i + 2, last)
        fourth = min(i + 3, last)
        a = b = c = e = spread(EIGHT, 0.0)
        for j in range(d):
            if len(lanes) == 1:  # four short rows at once defeat the processor's own guess
                prefetch(lanes, arms, i * d + 4 * j + _READ_AHEAD)
            weight = load(EIGHT, weights, j)
            a += repeated(load(lanes, arms, i * d + j)) * weight
            b += repeated(load(lanes, arms, second * d + j)) * weight
            c += repeated(load(lanes, arms, third * d + j)) * weight
            e += repeated(load(lanes, arms, fourth * d + j)) * weight
        store(scores, i, a)
        store(scores, second, b)
        store(scores, third, c)
        store(scores, fourth, e)
        top = _larger(_larger(_larger(a, b), _larger(c, e)), top)
    return top


@allocation_free
def _hashed(state: np.uint64, number: float) -> np.uint64:
    """Stir a number into a hash, by SplitMix64's output function."""
    bits = np.float64(number + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    state = (state ^ bits) + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@allocation_free
def _choose(arms: Array, count: int, seeds: Array, turn: int, work: Scratch) -> Untyped:
    """For each seat, a random one of the arms whose score reaches its top or ties with it.

    Each tied arm draws a lot: a hash of the run's seed, the turn and the arm's own numbers. So
    neither the order of the arms nor the copies that pad a set can change what is pulled.
    """
    zero = spread(EIGHT, 0.0)
    one = spread(EIGHT, 1.0)
    margin = spread(EIGHT, TIED_SCORES)
    top = load(EIGHT, work.tops, 0)
    least = top * if_above(top, zero, one - margin, one + margin)
    best = rival = spread(EIGHT, -1.0)  # the last two arms that reach `least`
    for i in range(count):
        score = load(EIGHT, work.scores, i)
        rival = if_above(least, score, rival, best)
        best = if_above(least, score, best, spread(EIGHT, i))
    if not any_above(rival, spread(EIGHT, -1.0)):
        return best
    store(work.picked, 0, least)
    for place in range(len(EIGHT)):
        lane = place % len(seeds)
        start = _hashed(_hashed(np.uint64(0), seeds[lane]), float(turn))
        winner = 0
        highest = np.uint64(0)
        for i in range(count):
            if work.scores[i, place] >= work.picked[place]:
                lot = start
                for j in range(arms.shape[1]):
                    lot = _hashed(lot, arms[i, j, lane])
                if lot >= highest:
                    winner = i
                    highest = lot
        work.picked[place] = winner
    return load(EIGHT, work.picked, 0)


@allocation_free
def _best_reward(lanes: Width, sets: ActionSets, at: int, mu: Array, work: Scratch) -> Untyped:
    """The largest mean reward over every combination of stages."""
    d = len(mu)
    combination = work.combination
    top = spread(EIGHT, -np.inf)
    stage = 0
    while stage < len(combination):
        for j in range(d):
            weight = load(lanes, mu, j)
            for later in range(1, len(combination)):
                weight *= load(lanes, sets.vectors[at + later], combination[later] * d + j)
            store(work.weights, j, repeated(weight))
        score = _score_arms(lanes, sets.vectors[at], sets.counts[at], work.weights, work.scores)
        top = _larger(score, top)
        stage = 1
        while stage < len(combination):
            combination[stage] += 1
            if combination[stage] < sets.counts[at + stage]:
                break
            combination[stage] = 0
            stage += 1
    return member(lanes, top, 0)


@allocation_free
def _times_stages(
    lanes: Width, sets: ActionSets, at: int, chosen: Array, skip: int, j: int, entry: Untyped
) -> Untyped:
    """`entry` times coordinate j of the chosen arm of every stage but `skip`."""
    d = sets.vectors.shape[2]
    for stage in range(len(chosen)):
        if stage != skip:
            start = load(lanes, chosen, stage) * spread(lanes, d)
            entry *= gather(sets.vectors[at + stage], j, start)
    return entry


@allocation_free
def _copy_one_component(
    lanes: Width,
    beliefs: Beliefs,
    first: int,
    stop: int,
    uniforms: Array,
    forced: bool,
    picked: Array,
    mean: Array,
    root: Array,
) -> None:
    """Copy a random component to each lane; in a forced round, one of the heaviest."""
    reach = TIED_LOG_WEIGHTS if forced else _NEGLIGIBLE_LOG_WEIGHT
    for lane in range(len(lanes)):
        own = beliefs.log_weights[first:stop, lane]
        picked[lane] = first + _pick_component(own, uniforms[lane], reach)
    d = len(mean)
    component = load(lanes, picked, 0)
    for i in range(d):
        store(mean, i, gather(beliefs.means, i, component * spread(lanes, d)))
    for i in range(d * d):
        store(root, i, gather(beliefs.roots, i, component * spread(lanes, d * d)))


@allocation_free
def _guess(
    lanes: Width,
    beliefs: Beliefs,
    players: Players,
    p: int,
    t: int,
    normals: Array,
    uniforms: Array,
    work: Scratch,
    seat: int,
) -> None:
    """Fill a seat with what player p takes μ to be in round t: a draw, or else the mean."""
    first = players.first[p]
    stop = players.first[p + 1]
    policy = players.policies[p]
    forced = t < players.forced_rounds[p]
    guess = work.guesses[seat]
    mean = beliefs.means[first]
    root = beliefs.roots[first]
    if stop - first > 1:
        mean = guess
        root = work.roots[seat]
        if forced or policy == THOMPSON:
            _copy_one_component(
                lanes, beliefs, first, stop, uniforms, forced, work.picked, mean, root
            )
        else:
            for lane in range(len(lanes)):
                weights = beliefs.log_weights[first:stop, lane]
                means = beliefs.means[first:stop, :, lane]
                _mixture_mean(weights, means, mean[:, lane], work.spare[:, lane])
    if policy == THOMPSON and not forced:
        _draw(lanes, mean, root, normals, guess)
    else:
        for j in range(len(guess)):
            store(guess, j, load(lanes, mean, j))


@allocation_free
def _score_spreads(
    lanes: Width,
    arms: Array,
    count: int,
    root: Array,
    forced: bool,
    width: float,
    work: Scratch,
    seat: int,
) -> Untyped:
    """Turn a seat's scores into UCB's, or if forced into variances. Returns the top one."""
    top = spread(lanes, -np.inf)
    for i in range(count):
        slot = i * group_size(lanes) + seat
        score = _variance(lanes, arms[i], root)
        if not forced:
            score = _optimistic(lanes, load(lanes, work.scores, slot), score, width)
        store(work.scores, slot, score)
        top = _larger(score, top)
    return top


@allocation_free_entry
def play(
    lanes: Width,
    all_sets: ActionSets,
    arm_error: float,
    all_mu: Array,
    noise: Noise,
    priors: Beliefs,
    players: Players,
    work: Scratch,
    out: Outcome,
) -> None:
    """Algorithms 1 and 3, for one task of each run.

    Runs come interleaved in tiles, with the largest count of arms in each. `priors` is
    overwritten. Rounding may have moved each coordinate of an arm by `arm_error`.
    """
    d = len(work.spare)
    stages = len(work.combination)
    rounds = noise.errors.shape[1]
    seats = group_size(lanes)
    # In a seat that no player needs, μ finds the best arm without a pass of its own.
    is_mu_seated = stages == 1 and 0 < len(players.playing) < seats
    zero = spread(lanes, 0.0)
    for tile in range(len(all_mu)):
        sets = ActionSets(all_sets.vectors[tile], all_sets.counts[tile])
        mu = all_mu[tile]
        beliefs = Beliefs(priors.log_weights[tile], priors.means[tile], priors.roots[tile])
        regret = out.regret[tile]
        chosen = out.chosen[tile]
        at = 0
        best = zero
        for p in range(len(regret)):
            store(regret, p, zero)
        for i in range(len(regret) * stages):
            store(chosen, i, zero)
        for j in range(d):
            store(work.weights, j * seats + seats - 1, load(lanes, mu, j))
        for t in range(rounds):
            normals = noise.normals[tile, t]
            uniforms = noise.uniforms[tile, t]
            if not is_mu_seated:
                best = _best_reward(lanes, sets, at, mu, work)
            for start in range(0, len(players.playing), seats):
                seated = min(seats, len(players.playing) - start)
                for seat in range(seated):
                    p = players.playing[start + seat]
                    _guess(lanes, beliefs, players, p, t, normals, uniforms, work, seat)
                # Algorithm 3's sweep, which for one stage is Algorithm 1's choice.
                for stage in range(stages):
                    arms = sets.vectors[at + stage]
                    count = sets.counts[at + stage]
                    for seat in range(seated):
                        p = players.playing[start + seat]
                        for j in range(d):
                            weight = load(lanes, work.guesses, seat * d + j)
                            weight = _times_stages(lanes, sets, at, chosen[p], stage, j, weight)
                            store(work.weights, j * seats + seat, weight)
                    tops = _score_arms(lanes, arms, count, work.weights, work.scores)
                    if is_mu_seated:
                        best = member(lanes, tops, seats - 1)
                    store(work.tops, 0, spread(EIGHT, np.inf))  # an empty seat has no ties
                    for seat in range(seated):
                        p = players.playing[start + seat]
                        top = member(lanes, tops, seat)
                        forced = t < players.forced_rounds[p]
                        if forced or players.policies[p] == UCB:
                            first = players.first[p]
                            is_mixture = players.first[p + 1] - first > 1
                            root = work.roots[seat] if is_mixture else beliefs.roots[first]
                            top = _score_spreads(
                                lanes, arms, count, root, forced, players.widths[p], work, seat
                            )
                        elif arm_error:  # a top score of zero does not show this error's size
                            for j in range(d):
                                weight = load(lanes, work.weights, j * seats + seat)
                                top -= spread(lanes, arm_error) * _larger(weight, zero - weight)
                        store(work.tops, seat, top)
                    turn = t * stages + stage
                    choices = _choose(arms, count, noise.tie_seeds[tile], turn, work)
                    for seat in range(seated):
                        p = players.playing[start + seat]
                        store(chosen, p * stages + stage, member(lanes, choices, seat))
                for seat in range(seated):
                    p = players.playing[start + seat]
                    reward = zero
                    for j in range(d):
                        entry = spread(lanes, 1.0)
                        entry = _times_stages(lanes, sets, at, chosen[p], stages, j, entry)
                        store(work.row, j, entry)
                        reward += entry * load(lanes, mu, j)
                    lost = if_above(best, reward, best - reward, zero)
                    store(regret, p, load(lanes, regret, p) + lost)
                    store(out.lost[tile, t], p, lost)
                    store(work.row, d, reward + load(lanes, noise.errors[tile], t))
                    first = players.first[p]
                    stop = players.first[p + 1]
                    sd = players.noise_sds[p]
                    _learn(lanes, beliefs, first, stop, work.row, sd, work.spare)
                    for j in range(d + 1):
                        store(out.history[p, tile], j * rounds + t, load(lanes, work.row, j))
            at = at + stages if at + stages < len(sets.counts) else 0
