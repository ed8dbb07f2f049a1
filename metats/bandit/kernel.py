"""All compiled arithmetic, shared by the online classes and the simulator.

It is one file because Numba's cache misses edits to functions in other files.

A Gaussian is a mean and a *root* L with covariance L Lᵀ, so no update can make a variance
negative. A task's data are a *summary*: the upper triangle T with TᵀT = [X r]ᵀ[X r], for
contexts X and rewards r. Its first d rows [R z] give V = RᵀR and Y = Rᵀz.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]

compiled: Any = njit(cache=True, error_model="numpy")
inlined: Any = njit(inline="always", error_model="numpy")


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})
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
        for i in range(j + 1, size):
            overlap = 0.0
            for t in range(count):
                overlap += columns[j, t] * columns[i, t]
            step = (head * triangle[j, i] + overlap) / (norm * head)
            triangle[j, i] = step * head - triangle[j, i]
            for t in range(count):
                columns[i, t] -= step * columns[j, t]
        triangle[j, j] = norm


@compiled
def triangles(columns: Array) -> Array:
    """For each C in a stack, the upper triangle T with TᵀT = C Cᵀ. Overwrites the stack."""
    out = np.zeros((len(columns), columns.shape[1], columns.shape[1]))
    for b in range(len(columns)):
        fold(out[b], columns[b])
    return out


@inlined
def _solve_transposed(triangle: Array, right: Array) -> None:
    for i in range(right.shape[0]):
        for j in range(right.shape[1]):
            for q in range(i):
                right[i, j] -= triangle[q, i] * right[q, j]
            right[i, j] /= triangle[i, i]


@compiled
def marginalise(roots: Array, rows: Array) -> tuple[Array, Array]:
    """Turn data on μ into data on its prior mean, for each prior root L in a stack.

    Rows [R z] say z = R μ + N(0, I). With μ ~ N(m, L Lᵀ) that is z ~ N(R m, I + R L Lᵀ Rᵀ).
    Whitens the rows in place; returns them and half the covariance's log-determinant.
    """
    d = roots.shape[1]
    half_log_det = np.zeros(len(roots))
    triangle, spread = np.empty((d, d)), np.empty((d, d))
    for b in range(len(roots)):
        for i in range(d):
            for j in range(d):
                triangle[i, j] = i == j
                spread[i, j] = 0.0
                for q in range(d):
                    spread[i, j] += rows[b, i, q] * roots[b, q, j]
        fold(triangle, spread)
        _solve_transposed(triangle, rows[b])
        for i in range(d):
            half_log_det[b] += math.log(triangle[i, i])
    return rows, half_log_det


@compiled
def condition(means: Array, roots: Array, rows: Array) -> tuple[Array, Array]:
    """Bayes' rule in place for each N(m, L Lᵀ) in a stack, given z = R x + N(0, I)."""
    d = means.shape[1]
    triangle, columns = np.empty((d + 1, d + 1)), np.empty((d + 1, d))
    transposed = np.empty((d, d))
    for b in range(len(means)):
        # Write x = m + L u: the prior on u is standard, so nothing needs inverting.
        for i in range(d + 1):
            for j in range(d + 1):
                triangle[i, j] = i == j
        for i in range(d):
            columns[d, i] = rows[b, i, d]
            for j in range(d):
                columns[d, i] -= rows[b, i, j] * means[b, j]
                transposed[i, j] = roots[b, j, i]
                columns[j, i] = 0.0
                for q in range(d):
                    columns[j, i] += rows[b, i, q] * roots[b, q, j]
        fold(triangle, columns)
        _solve_transposed(triangle, transposed)
        for i in range(d):
            for j in range(d):
                roots[b, i, j] = transposed[j, i]
                means[b, i] += transposed[j, i] * triangle[j, d]
    return means, roots


@inlined
def _pick_component(log_weights: Array, first: int, stop: int, uniform: float) -> int:
    top = log_weights[first]
    for c in range(first + 1, stop):
        top = max(top, log_weights[c])
    total = 0.0
    for c in range(first, stop):
        total += math.exp(log_weights[c] - top)
    remaining = uniform * total
    for c in range(first, stop):
        remaining -= math.exp(log_weights[c] - top)
        if remaining < 0.0:
            return c
    return stop - 1


@inlined
def _draw(d: int, means: Array, roots: Array, c: int, normals: Array, out: Array) -> None:
    for i in range(d):
        total = means[c, i]
        for j in range(d):
            total += roots[c, i, j] * normals[j]
        out[i] = total


@inlined
def _observe(
    d: int, means: Array, roots: Array, c: int, row: Array, noise_sd: float, work: Array
) -> tuple[float, float]:
    """Potter's update for one row [b r]; returns the forecast's error and variance."""
    variance, error = noise_sd * noise_sd, row[d]
    for j in range(d):
        total = 0.0
        for i in range(d):
            total += roots[c, i, j] * row[i]
        work[j] = total
        variance += total * total
        error -= means[c, j] * row[j]
    gain = error / variance
    shrink = 1.0 / (variance + noise_sd * math.sqrt(variance))
    for i in range(d):
        total = 0.0
        for j in range(d):
            total += roots[c, i, j] * work[j]
        means[c, i] += total * gain
        total *= shrink
        for j in range(d):
            roots[c, i, j] -= total * work[j]
    return error, variance


@inlined
def _log_density(error: float, variance: float) -> float:
    return -0.5 * (error * error / variance + math.log(variance))


@compiled
def draw(log_weights: Array, means: Array, roots: Array, uniform: float, noise: Array) -> Array:
    """One sample from a mixture of Gaussians, which may have a single component."""
    out = np.empty(len(noise))
    _draw(
        len(out), means, roots, _pick_component(log_weights, 0, len(means), uniform), noise, out
    )
    return out


@compiled
def observe(
    log_weights: Array, means: Array, roots: Array, summary: Array, rows: Array, noise_sd: float
) -> None:
    """Take rows [b r] into a mixture's components and into the summary, in place."""
    d = means.shape[1]
    work, column = np.empty(d), np.empty((d + 1, 1))
    for row in rows:
        for c in range(len(means)):
            error, variance = _observe(d, means, roots, c, row, noise_sd, work)
            if len(means) > 1:
                log_weights[c] += _log_density(error, variance)
        for i in range(d + 1):
            column[i, 0] = row[i]
        fold(summary, column)


@inlined
def _best_arm(d: int, arms: Array, at: int, count: int, weights: Array) -> tuple[int, float]:
    best, top = 0, -np.inf
    for i in range(count):
        score = arms[at, i, 0] * weights[0]
        for j in range(1, d):
            score += arms[at, i, j] * weights[j]
        if score > top:
            best, top = i, score
    return best, top


@compiled
def least_known_arm(arms: Array, root: Array) -> int:
    """The first of the arms whose mean reward has the largest variance."""
    best, top = 0, -1.0
    for i in range(len(arms)):
        variance = 0.0
        for j in range(len(root)):
            total = 0.0
            for q in range(len(root)):
                total += arms[i, q] * root[q, j]
            variance += total * total
        if variance > top:
            best, top = i, variance
    return best


@inlined
def _times_other_stages(
    d: int, arms: Array, at: int, chosen: Array, skip: int, vector: Array, out: Array
) -> None:
    for j in range(d):
        out[j] = vector[j]
    for stage in range(len(chosen)):
        if stage != skip:
            for j in range(d):
                out[j] *= arms[at + stage, chosen[stage], j]


@inlined
def _best_combination(
    d: int, arms: Array, counts: Array, at: int, mu: Array, chosen: Array, work: Array
) -> float:
    """The largest mean reward over every combination of stages. Leaves `chosen` at zero."""
    top, stage = -np.inf, 0
    while stage < len(chosen):
        _times_other_stages(d, arms, at, chosen, 0, mu, work)
        top = max(top, _best_arm(d, arms, at, counts[at], work)[1])
        stage = 1
        while stage < len(chosen):
            chosen[stage] += 1
            if chosen[stage] < counts[at + stage]:
                break
            chosen[stage] = 0
            stage += 1
    return top


@compiled
def play(
    width: Any,
    stages: int,
    action_sets: tuple[Array, Array],
    instances: Array,
    noise: tuple[Array, Array, Array],
    priors: tuple[Array, Array, Array],
    players: tuple[Array, Array, Array],
    history: Array,
) -> Array:
    """Algorithms 1 and 3 for one task of each run; returns regret by run and player.

    width        anything of length d; a tuple makes d a constant, which unrolls the loops
    action_sets  vectors (run, set, arm, d) and their counts; rounds cycle through the sets
    noise        by run and round: d standard normals, a uniform, the reward's noise
    priors       log-weights, means and roots by run and component; overwritten
    players      each one's first component, assumed noise and number of forced rounds
    history      receives the rows [b r] as (player, run, d + 1, round)
    """
    d = len(width)
    first, noise_sds, forced = players
    regret = np.zeros((len(instances), len(noise_sds)))
    sample, work, row, ones = np.empty(d), np.empty(d), np.empty(d + 1), np.ones(d)
    odometer = np.zeros(stages, np.int64)
    for run in range(len(instances)):
        arms, counts, mu = action_sets[0][run], action_sets[1][run], instances[run]
        normals, uniforms, errors = noise[0][run], noise[1][run], noise[2][run]
        log_weights, means, roots = priors[0][run], priors[1][run], priors[2][run]
        chosen = np.zeros((len(noise_sds), stages), np.int64)
        at = 0
        for t in range(len(errors)):
            if stages == 1:
                best = _best_arm(d, arms, at, counts[at], mu)[1]
            else:
                best = _best_combination(d, arms, counts, at, mu, odometer, work)
            for p in range(len(noise_sds)):
                c, stop = first[p], first[p + 1]
                mixed = stop - c > 1
                if mixed:
                    c = _pick_component(log_weights, c, stop, uniforms[t])
                _draw(d, means, roots, c, normals[t], sample)
                if stages == 1:
                    if t < forced[p]:
                        c = first[p] + log_weights[first[p] : stop].argmax()
                        arm = least_known_arm(arms[at, : counts[at]], roots[c])
                    else:
                        arm = _best_arm(d, arms, at, counts[at], sample)[0]
                    for j in range(d):
                        row[j] = arms[at, arm, j]
                else:
                    for s in range(stages):
                        _times_other_stages(d, arms, at, chosen[p], s, sample, work)
                        chosen[p, s] = _best_arm(d, arms, at + s, counts[at + s], work)[0]
                    _times_other_stages(d, arms, at, chosen[p], -1, ones, row)
                reward = row[0] * mu[0]
                for j in range(1, d):
                    reward += row[j] * mu[j]
                regret[run, p] += max(best - reward, 0.0)
                row[d] = reward + errors[t]
                for j in range(d + 1):
                    history[p, run, j, t] = row[j]
                for c in range(first[p], stop):
                    error, variance = _observe(d, means, roots, c, row, noise_sds[p], work)
                    if mixed:
                        log_weights[c] += _log_density(error, variance)
            at = (at + stages) % len(counts)
    return regret
