import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import random_cov
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from statsmodels.regression.mixed_linear_model import MixedLM

import metats as mt
from metats.support.errors import InputError

NAMES = ["one", "price", "size"]


def logs(rng, sizes, cov=None, noise_sd=0.7):
    cov = random_cov(rng, 3, 0.5) if cov is None else cov
    tasks = np.repeat(np.arange(len(sizes)), sizes)
    X = np.column_stack(
        [np.ones(len(tasks)), rng.normal(size=(len(tasks), 2)) @ [[1, 0.5], [0, 2]]]
    )
    slopes = rng.multivariate_normal([3, -1, 0.5], cov, len(sizes))
    rewards = (X * slopes[tasks]).sum(axis=1) + noise_sd * rng.normal(size=len(tasks))
    frame = pd.DataFrame(X, columns=NAMES).assign(user=[f"u{t}" for t in tasks], y=rewards)
    return frame.sample(frac=1, random_state=0)


def fitted(frame, features=NAMES, **options):
    return mt.fit(frame, task="user", reward="y", features=features, **options)


@pytest.fixture
def frame(rng):
    return logs(rng, rng.integers(1, 12, 80))


def test_the_fit_matches_statsmodels(frame):
    ours = fitted(frame, method="ml")
    theirs = MixedLM(frame.y, frame[NAMES], frame.user, frame[NAMES]).fit(reml=False, gtol=1e-7)
    assert_allclose(ours.meta_mean, theirs.fe_params, atol=1e-4)
    assert_allclose(ours.task_cov, theirs.cov_re, atol=1e-3)
    assert ours.noise_sd == pytest.approx(np.sqrt(theirs.scale), rel=1e-4)
    assert ours.feature_names == tuple(NAMES)

    information, likelihood = np.zeros((3, 3)), 0
    for _, rows in frame.groupby("user"):
        X = rows[NAMES].to_numpy()
        cov = X @ ours.task_cov @ X.T + ours.noise_sd**2 * np.eye(len(X))
        information += X.T @ np.linalg.solve(cov, X)
        likelihood += multivariate_normal.logpdf(rows.y, X @ ours.meta_mean, cov)
    assert_allclose(ours.meta_cov, np.linalg.inv(information))
    assert likelihood >= theirs.llf - 1e-6


def dense_objective(frame, mean, task_cov, noise_sd):
    total = np.linalg.slogdet(task_cov).logabsdet / 2 + len(mean) * np.log(noise_sd)
    for X, y in frame:
        cov = X @ task_cov @ X.T + noise_sd**2 * np.eye(len(X))
        errors = y - X @ mean
        total -= (np.linalg.slogdet(cov).logabsdet + errors @ np.linalg.solve(cov, errors)) / 2
    return total


@pytest.mark.parametrize("sizes", [[1, 2, 4, 7] * 3, [3] * 14], ids=["long", "no spare row"])
@pytest.mark.filterwarnings("ignore:noise_sd is poorly")
def test_the_default_fit_is_the_peak_of_the_dense_penalised_likelihood(rng, sizes):
    frame = logs(rng, sizes)
    tasks = [(x[NAMES].to_numpy(), x.y.to_numpy()) for _, x in frame.groupby("user")]

    def unpacked(numbers):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = numbers[3:9]
        return numbers[:3], root @ root.T, np.exp(numbers[9])

    start = [0, 0, 0, 1, 0, 1, 0, 0, 1, 0]
    best = minimize(lambda x: -dense_objective(tasks, *unpacked(x)), start)
    mean, task_cov, noise_sd = unpacked(best.x)
    ours = fitted(frame)
    assert_allclose(ours.meta_mean, mean, atol=1e-3)
    assert_allclose(ours.task_cov, task_cov, atol=1e-3)
    assert ours.noise_sd == pytest.approx(noise_sd, rel=1e-3)


def test_no_fit_of_a_small_log_costs_twice_a_vague_priors_regret():
    arms, truth = np.array([[1.0, 0], [1, 1]]), {"mean": [1, 0.1], "sd": [0.5, 0.3]}

    def regret(mean, cov, noise_sd):
        """Of 2,000 rounds of dense Thompson sampling, averaged over 40 tasks."""
        rng = np.random.default_rng(0)
        rewards = rng.normal(truth["mean"], truth["sd"], (40, 2)) @ arms.T
        precision = np.linalg.inv(cov)[:, None].repeat(40, axis=1)
        shift = np.linalg.solve(cov, mean[..., None])[:, None, :, 0].repeat(40, axis=1)
        lost, weight = 0, noise_sd[:, None, None] ** -2.0
        for _ in range(2000):
            # The second arm is pulled if a draw of the slope is positive.
            a, b, c = precision[..., 0, 0], precision[..., 0, 1], precision[..., 1, 1]
            slope = (a * shift[..., 1] - b * shift[..., 0]) / (a * c - b * b)
            pulled = (slope + rng.normal(size=40) * np.sqrt(a / (a * c - b * b)) > 0) * 1
            earned, contexts = rewards[np.arange(40), pulled], arms[pulled]
            precision += (weight * contexts)[..., None] * contexts[..., None, :]
            shift += weight * contexts * (earned + rng.normal(size=40))[..., None]
            lost += (rewards.max(axis=1) - earned).mean(axis=1)
        return lost

    frames = []
    for rng in map(np.random.default_rng, range(20)):
        X, users = arms[rng.integers(2, size=150)], np.repeat(np.arange(30), 5)
        y = (X * rng.normal(truth["mean"], truth["sd"], (30, 2))[users]).sum(axis=1)
        frames.append(pd.DataFrame(X).assign(user=users, y=y + rng.normal(size=150)))
    models = [mt.GaussianModel([0, 0], 1, 25, 1), *(fitted(x, [0, 1]) for x in frames)]
    models += [outcome(x, [0, 1], method="ml")[0] for x in frames[:5]]
    parts = ("meta_mean", "task_cov", "noise_sd")
    vague, *costs = regret(*(np.array([getattr(x, part) for x in models]) for part in parts))
    assert max(costs[:20]) < 2 * vague < max(costs[20:])


@pytest.mark.parametrize("method", ["penalised", "ml"])
def test_units_and_order_do_not_matter(frame, method):
    scales, plain = np.array([1, 1e6, 1e-5]), fitted(frame, method=method)
    rescaled = frame.assign(**frame[NAMES] * scales, y=1e4 * frame.y).iloc[::-1]
    other = fitted(rescaled, method=method)
    assert other.noise_sd == pytest.approx(1e4 * plain.noise_sd, rel=1e-5)
    assert_allclose(other.meta_mean * scales / 1e4, plain.meta_mean, atol=1e-5)
    assert_allclose(other.task_cov * np.outer(scales, scales) / 1e8, plain.task_cov, atol=1e-4)


def test_a_small_logs_fit_follows_any_mixing_of_the_features(rng):
    frame, mixing = logs(rng, [4] * 10), rng.normal(size=(3, 3))
    mixed = frame.copy()
    mixed[NAMES] = frame[NAMES].to_numpy() @ mixing
    plain, other = fitted(frame), fitted(mixed)
    assert_allclose(mixing @ other.meta_mean, plain.meta_mean, atol=1e-4)
    assert_allclose(mixing @ other.task_cov @ mixing.T, plain.task_cov, atol=1e-4)


@pytest.mark.parametrize(("rows", "noise_sd"), [(2, 0.7), (8, 1e-4)])
def test_short_tasks_and_tiny_noise_are_recovered(rng, rows, noise_sd):
    cov = random_cov(rng, 3, 0.2)
    model = fitted(logs(rng, [rows] * 8000, cov, noise_sd))
    assert model.noise_sd == pytest.approx(noise_sd, rel=0.08)
    assert_allclose(model.task_cov, cov, atol=0.1)


def test_tasks_that_do_not_vary_give_a_usable_model(rng):
    one = logs(rng, [10])
    frame = pd.concat([one.assign(user=i) for i in range(20)])
    model, said = outcome(frame, NAMES)
    assert not said
    # The penalty leaves about the variance of the pooled mean, which the log cannot resolve.
    assert_allclose(model.task_cov, model.meta_cov, rtol=0.1)
    with pytest.warns(UserWarning, match="singular"):
        model = fitted(frame, method="ml")
    assert np.linalg.eigvalsh(model.task_cov).min() > 0
    assert mt.MetaTS(model).start_task().select(one) in range(10)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.assign(price=f.price.mask(f.index == 5)), "'price' has 1 missing.*row 5"),
        (lambda f: f.assign(user=f.user.mask(f.index == 5)), "'user' has 1 missing"),
        (lambda f: f.assign(y=f.y.mask(f.index == 5, np.inf)), "'y' must be finite"),
        (lambda f: f.assign(price=f.price.astype(str)), "'price' must be numeric"),
        (lambda f: f.assign(price=pd.cut(f.price, 3)), "'price' must be numeric"),
        (
            lambda f: f.assign(size=2 * f.price - 1),
            r"'size' is collinear with \['one', 'price'\]",
        ),
        (lambda f: f.assign(size=0), "'size' is all zeros"),
        (lambda f: f.assign(size=1.0 * (f.user == "u3")), r"only one task .* \['size'\]"),
        (lambda f: f.drop(columns="size"), "'size' is not among"),
        (lambda f: f[f.user < "u11"], "too few tasks"),
        (lambda f: f.head(0), "too few tasks"),
        (lambda f: f.drop_duplicates("user"), "noise cannot be told"),
        (lambda f: f.drop_duplicates("user").head(6), "noise cannot be told"),
        (lambda f: f.assign(y=f.price), "noise is zero"),
        (lambda f: f.assign(y=f.price * pd.factorize(f.user)[0]), "noise is zero"),
        (lambda f: f.to_numpy(), "must be a DataFrame"),
    ],
)
def test_each_fault_is_named(frame, spoil, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fitted(spoil(frame))


@pytest.mark.filterwarnings("error")
def test_an_ordinary_log_gives_no_warning_from_the_optimiser():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"user": rng.integers(200, size=2000), "one": 1, "x": rng.random(2000)}
    )
    tastes = rng.normal([3, -1], 0.5, (200, 2))[frame.user]
    frame["y"] = tastes[:, 0] + tastes[:, 1] * frame.x + rng.normal(0, 0.3, 2000)
    assert fitted(frame, ["one", "x"]).noise_sd == pytest.approx(0.3, rel=0.05)


def test_an_unknown_method_is_refused(frame):
    with pytest.raises(ValueError, match="did you mean 'penalised'"):
        fitted(frame, method="penalized")


def test_failure_to_converge_is_an_error(rng):
    with pytest.raises(ValueError, match="did not converge"):
        fitted(logs(rng, [2] * 300), max_iterations=1)


def outcome(frame, features, **options):
    """The model or the refusal, and what was warned of."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            found = fitted(frame, features, **options)
        except InputError as error:
            found = error
    return found, " ".join(str(x.message) for x in said)


@pytest.mark.parametrize("seed", range(6))
def test_a_variance_that_the_log_cannot_identify_is_named(seed):
    rng = np.random.default_rng(seed)
    frame = logs(rng, [6] * 100)
    group = pd.factorize(frame.user)[0]
    frame = frame.assign(arm=group % 2 * 10.0 ** rng.integers(-3, 4), age=group % 7)
    said = outcome(frame, [*NAMES, "arm"])[1]
    assert re.search(r"cannot identify the task variance of \[[^]]*'arm'", said)
    assert not re.search(r"cannot identify[^]]*'price'", said)
    # Three values or more are enough, since the variance is then a known quadratic.
    assert "cannot identify" not in outcome(frame, [*NAMES, "age"])[1]


def dense_deviance(frame, variance, noise_variance):
    """For a lone intercept, with its mean maximised out."""
    tasks = frame.groupby("user").y
    sizes, means = tasks.size(), tasks.mean()
    spread = variance + noise_variance / sizes
    between = (means - np.average(means, weights=1 / spread)) ** 2 / spread + np.log(spread)
    within = tasks.var(ddof=0) * sizes / noise_variance + (sizes - 1) * np.log(noise_variance)
    return between.sum() + within.sum()


@pytest.mark.parametrize(
    ("long", "far"), [(5000, 3.5), (500, 3), (50, 5), (5000, 6), (200, 2.5)]
)
@pytest.mark.parametrize("method", ["penalised", "ml"])
def test_the_higher_of_two_peaks_is_found(long, far, method):
    frame = pd.DataFrame({"user": [*np.repeat(range(8), long), *range(8, 14)], "one": 1})
    frame["y"] = [1, -1] * 4 * long + [far, -far] * 3
    model, _ = outcome(frame, ["one"], method=method)

    def deviance(variance):
        penalty = np.log(variance) if method == "penalised" else 0
        return dense_deviance(frame, variance, model.noise_sd**2) - penalty

    grid = [1e-12, *np.geomspace(0.01, 30, 15)]
    assert deviance(model.task_cov[0, 0]) <= min(map(deviance, grid)) + 0.01


@pytest.mark.parametrize(
    ("tasks", "dim", "seeds", "method"),
    [(20, 5, 6, "ml"), (200, 10, 3, "ml"), (20, 5, 6, "penalised")],
)
def test_a_small_log_of_short_tasks_never_gives_a_noiseless_model(tasks, dim, seeds, method):
    for rng in map(np.random.default_rng, range(seeds)):
        users, X = np.repeat(np.arange(tasks), 3), rng.normal(size=(3 * tasks, dim))
        y = (X * rng.normal(1, 0.5, (tasks, dim))[users]).sum(axis=1)
        frame = pd.DataFrame(X).assign(user=users, y=y + rng.normal(0, 0.3, len(X)))
        found, said = outcome(frame, range(dim), method=method)
        if isinstance(found, InputError):
            assert "noise cannot be told" in str(found)
        else:
            assert found.noise_sd > 0.05 or "poorly determined" in said
