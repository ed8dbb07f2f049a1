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
# For code that allocates nothing, and so can do without Numba's costly reference counts.
uncounted: Any = njit(cache=True, error_model="numpy", _nrt=False)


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
def grouped_triangles(rows: Array, starts: Array) -> Array:
    """The summary of each group of rows [b r]; group i runs from starts[i] to starts[i + 1]."""
    out = np.zeros((len(starts) - 1, rows.shape[1], rows.shape[1]))
    for i in range(len(out)):
        fold(out[i], rows[starts[i] : starts[i + 1]].T.copy())
    return out


@uncounted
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


@uncounted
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


# A *tile* holds the beliefs of a few players side by side, one to a lane. It is one flat array
# of slots, so that with a constant d the loop over lanes compiles to vector instructions.
# The slots: the mean (d), the root (d²), an input (d + 1), an output (d), the noise's sd.
@uncounted
def _slots(d: int) -> tuple[int, int, int, int]:
    return d, d + d * d, 2 * d + d * d + 1, 3 * d + d * d + 1


@compiled
def _tiled(lanes: int, means: Array, roots: Array, noise_sds: Array) -> Array:
    count, d = means.shape
    root, _, _, sd = _slots(d)
    tiles = np.ones((-(-count // lanes), (sd + 1) * lanes))
    for c in range(count):
        tile, w = tiles[c // lanes], c % lanes
        tile[sd * lanes + w] = noise_sds[c]
        for i in range(d):
            tile[i * lanes + w] = means[c, i]
            for j in range(d):
                tile[(root + i * d + j) * lanes + w] = roots[c, i, j]
    return tiles


@inlined
def _draw(d: int, lanes: int, tile: Array, normals: Array) -> None:
    """Put mean + root · normals in each lane's output."""
    root, given, out, _ = _slots(d)
    for j in range(d):
        for w in range(lanes):
            tile[(given + j) * lanes + w] = normals[j]
    for w in range(lanes):
        for i in range(d):
            total = tile[i * lanes + w]
            for j in range(d):
                total += tile[(root + i * d + j) * lanes + w] * tile[(given + j) * lanes + w]
            tile[(out + i) * lanes + w] = total


@inlined
def _observe(d: int, lanes: int, tile: Array) -> None:
    """Potter's update for each lane's input [b r]. Leaves what `_log_density` needs."""
    root, given, out, sd = _slots(d)
    for w in range(lanes):
        noise_sd = tile[sd * lanes + w]
        variance, error = noise_sd * noise_sd, tile[(given + d) * lanes + w]
        for j in range(d):
            total = 0.0
            for i in range(d):
                total += tile[(root + i * d + j) * lanes + w] * tile[(given + i) * lanes + w]
            tile[(out + j) * lanes + w] = total
            variance += total * total
            error -= tile[j * lanes + w] * tile[(given + j) * lanes + w]
        gain = error / variance
        shrink = 1.0 / (variance + noise_sd * math.sqrt(variance))
        for i in range(d):
            total = 0.0
            for j in range(d):
                total += tile[(root + i * d + j) * lanes + w] * tile[(out + j) * lanes + w]
            tile[i * lanes + w] += total * gain
            total *= shrink
            for j in range(d):
                tile[(root + i * d + j) * lanes + w] -= total * tile[(out + j) * lanes + w]
        tile[given * lanes + w], tile[out * lanes + w] = error, variance


@uncounted
def _log_density(d: int, lanes: int, tiles: Array, c: int) -> float:
    """Of the reward that component c has just observed, up to a constant."""
    _, given, out, _ = _slots(d)
    tile, w = tiles[c // lanes], c % lanes
    error, variance = tile[given * lanes + w], tile[out * lanes + w]
    return -0.5 * (error * error / variance + math.log(variance))


@compiled
def draw(log_weights: Array, means: Array, roots: Array, uniform: float, noise: Array) -> Array:
    """One sample from a mixture of Gaussians, which may have a single component."""
    c, d = _pick_component(log_weights, 0, len(means), uniform), len(noise)
    tile = _tiled(1, means[c : c + 1], roots[c : c + 1], np.ones(1))[0]
    _draw(d, 1, tile, noise)
    _, _, out, sd = _slots(d)
    return tile[out:sd]


@compiled
def best_rows(arms: Array, sample: Array) -> Array:
    """Every row with the top score. BLAS might round equal rows differently and hide a tie."""
    found, count, top = np.empty(len(arms), np.int64), 0, -np.inf
    for i in range(len(arms)):
        score = 0.0
        for j in range(len(sample)):
            score += arms[i, j] * sample[j]
        if score > top:
            count, top = 0, score
        if score == top:
            found[count] = i
            count += 1
    return found[:count]


@compiled
def observe(
    log_weights: Array, means: Array, roots: Array, summary: Array, rows: Array, noise_sd: float
) -> None:
    """Take rows [b r] into a mixture's components and into the summary, in place."""
    count, d = means.shape
    root, given, _, _ = _slots(d)
    tiles, column = _tiled(1, means, roots, np.full(count, noise_sd)), np.empty((d + 1, 1))
    for row in rows:
        for i in range(d + 1):
            column[i, 0] = row[i]
            tiles[:, given + i] = row[i]
        fold(summary, column)
        for c in range(count):
            _observe(d, 1, tiles[c])
            if count > 1:
                log_weights[c] += _log_density(d, 1, tiles, c)
    for c in range(count):
        for i in range(d):
            means[c, i] = tiles[c, i]
            for j in range(d):
                roots[c, i, j] = tiles[c, root + i * d + j]


@inlined
def _score(d: int, arms: Array, at: int, arm: int, weights: Array) -> float:
    place, i = np.uint64(at), np.uint64(arm)  # unsigned, to skip the test for a negative index
    score = arms[place, 0, i] * weights[0]
    for j in range(1, d):
        score += arms[place, j, i] * weights[j]
    return score


@inlined
def _best_arm(d: int, arms: Array, at: int, count: int, weights: Array) -> tuple[int, float]:
    best, top = 0, -np.inf
    for i in range(count):
        score = _score(d, arms, at, i, weights)
        best = i if score > top else best
        top = max(top, score)
    return best, top


@uncounted
def _best_of_many(arms: Array, count: int, weights: Array, scores: Array) -> tuple[int, float]:
    """`_best_arm` with its loops exchanged, which is faster for a large action set."""
    scores[:count] = 0.0
    for j in range(len(arms)):
        for i in range(count):
            scores[i] += arms[j, i] * weights[j]
    best = int(scores[:count].argmax())
    return best, scores[best]


@inlined
def _is_beaten(d: int, arms: Array, at: int, count: int, weights: Array, arm: int) -> bool:
    """Unlike a search for the best arm, this compiles to vector instructions."""
    top, better = _score(d, arms, at, arm, weights), 0
    for i in range(count):
        better += _score(d, arms, at, i, weights) > top
    return better > 0


@compiled
def least_known_arm(arms: Array, root: Array) -> int:
    """The first of the arms whose mean reward has the largest variance, for a flat root."""
    best, top, d = 0, -1.0, arms.shape[1]
    for i in range(len(arms)):
        variance = 0.0
        for j in range(d):
            total = 0.0
            for q in range(d):
                total += arms[i, q] * root[q * d + j]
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
                out[j] *= arms[at + stage, j, chosen[stage]]


@uncounted
def _best_combination(
    width: Any, arms: Array, counts: Array, at: int, mu: Array, chosen: Array, work: Array
) -> float:
    """The largest mean reward over every combination of stages. Leaves `chosen` at zero."""
    d, top, stage = len(width), -np.inf, 0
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


@uncounted
def _sweep(
    width: Any, arms: Array, counts: Array, at: int, chosen: Array, vectors: Array
) -> None:
    """Algorithm 3's choice of stages for the sample, and the context that it gives."""
    d, sample, work, row, ones = len(width), vectors[0], vectors[1], vectors[2], vectors[3]
    for stage in range(len(chosen)):
        _times_other_stages(d, arms, at, chosen, stage, sample, work)
        chosen[stage] = _best_arm(d, arms, at + stage, counts[at + stage], work)[0]
    _times_other_stages(d, arms, at, chosen, -1, ones, row)


@uncounted
def _play_run(
    shape: tuple[Any, Any],
    action_sets: tuple[Array, Array],
    mu: Array,
    noise: tuple[Array, Array, Array],
    beliefs: tuple[Array, Array],
    players: tuple[Array, Array],
    out: tuple[Array, Array],
    vectors: Array,
    chosen: Array | None,
) -> None:
    d, lanes = len(shape[0]), len(shape[1])
    root, given, drawn, _ = _slots(d)
    (arms, counts), (normals, uniforms, errors) = action_sets, noise
    (log_weights, tiles), (first, forced) = beliefs, players
    (regret, history), sample, row = out, vectors[0], vectors[2]
    stages, at, optimal = 1, 0, 0
    if chosen is not None:  # Numba compiles only one side of each such test
        stages = chosen.shape[1]
        chosen.fill(0)
    for t in range(len(errors)):
        many = d * counts[at] > 1000
        if chosen is None:
            if many:
                optimal, best = _best_of_many(arms[at], counts[at], mu, vectors[1])
            else:
                optimal, best = _best_arm(d, arms, at, counts[at], mu)
        else:
            best = _best_combination(shape[0], arms, counts, at, mu, chosen[-1], vectors[1])
        for index in range(len(tiles)):
            _draw(d, lanes, tiles[index], normals[t])
        for p in range(len(forced)):
            c, stop = first[p], first[p + 1]
            if stop - c > 1:
                c = _pick_component(log_weights, c, stop, uniforms[t])
            for j in range(d):
                sample[j] = tiles[c // lanes, (drawn + j) * lanes + c % lanes]
            if chosen is None:
                arm = optimal  # a first guess; a different arm ties with it with chance zero
                if t < forced[p]:
                    c = first[p] + log_weights[first[p] : stop].argmax()
                    lane = tiles[c // lanes, root * lanes + c % lanes :: lanes]
                    arm = least_known_arm(arms[at].T[: counts[at]], lane)
                elif many:
                    arm = _best_of_many(arms[at], counts[at], sample, vectors[1])[0]
                elif _is_beaten(d, arms, at, counts[at], sample, arm):
                    arm = _best_arm(d, arms, at, counts[at], sample)[0]
                for j in range(d):
                    row[j] = arms[at, j, arm]
            else:
                _sweep(shape[0], arms, counts, at, chosen[p], vectors)
            reward = row[0] * mu[0]
            for j in range(1, d):
                reward += row[j] * mu[j]
            regret[p] += max(best - reward, 0.0)
            row[d] = reward + errors[t]
            for j in range(d + 1):
                history[p, j, t] = row[j]
            for c in range(first[p], stop):
                for j in range(d + 1):
                    tiles[c // lanes, (given + j) * lanes + c % lanes] = row[j]
        for index in range(len(tiles)):
            _observe(d, lanes, tiles[index])
        for p in range(len(forced)):
            if first[p + 1] - first[p] > 1:
                for c in range(first[p], first[p + 1]):
                    log_weights[c] += _log_density(d, lanes, tiles, c)
        at = at + stages if at + stages < len(counts) else 0


@compiled
def play(
    shape: tuple[Any, Any],
    chosen: Array | None,
    action_sets: tuple[Array, Array],
    instances: Array,
    noise: tuple[Array, Array, Array],
    priors: tuple[Array, Array, Array],
    players: tuple[Array, Array, Array],
    history: Array,
) -> Array:
    """Algorithms 1 and 3 for one task of each run; returns regret by run and player.

    shape        things as long as d and as a tile has lanes; a tuple's length is a constant
    chosen       room for an arm of each stage, by player and one more; None for one stage
    action_sets  vectors (run, set, d, arm) and their counts; rounds cycle through the sets
    noise        by run and round: d standard normals, a uniform, the reward's noise
    priors       log-weights, means and roots by run and component; the first is overwritten
    players      each one's first component and forced rounds; each component's noise sd
    history      receives the rows [b r] as (run, player, d + 1, round)
    """
    regret = np.zeros(history.shape[:2])
    vectors = np.ones((4, max(len(shape[0]) + 1, action_sets[0].shape[3])))
    for run in range(len(instances)):
        _play_run(
            shape,
            (action_sets[0][run], action_sets[1][run]),
            instances[run],
            (noise[0][run], noise[1][run], noise[2][run]),
            (priors[0][run], _tiled(len(shape[1]), priors[1][run], priors[2][run], players[2])),
            (players[0], players[1]),
            (regret[run], history[run]),
            vectors,
            chosen,
        )
    return regret
