"""The certified interval holds the true mean, in every world that it does not refuse."""

import math

import numpy as np
import pytest
from pydantic import create_model
from scipy import stats

import metats as mt
from metats.bounds import certificate, interval, moments
from metats.bounds.interval import ORDERS
from metats.simulation.tables import ModelTable
from metats.simulation.user_code import UserCode
from metats.simulation.world import World

META = [[2.0, 0.9], [0.9, 0.6]]
TASK = [[0.3, -0.2], [-0.2, 1.1]]
GAUSSIAN = {"dim": 2, "noise_sd": 0.7, "meta_cov": META, "task_cov": TASK}
MIXTURE = {"kind": "mixture", "dim": 2, "noise_sd": 0.7, "components": 2}
SIGNS = {"kind": "fixed", "vectors": [[1, 0], [-1, 0]]}


def world(model=GAUSSIAN, arms=SIGNS, **top):
    sizes = {"runs": 40, "tasks": 2, "rounds": 3}
    return mt.Experiment.from_dict(sizes | {"model": model, "arms": arms} | top)


class First:
    """It pulls the first arm, whatever it sees."""

    def __init__(self, model, seed):
        pass

    def start_task(self):
        return self

    def select(self, contexts):
        return 0

    def update(self, context, reward):
        pass

    def finish_task(self, task):
        pass


@pytest.mark.parametrize("count", [1, 7, 300])
@pytest.mark.parametrize("deviation", [0.0, 0.3, 5.0])
def test_each_end_misses_rarely_when_few_runs_hold_all_the_regret(count, deviation):
    """The regret is 3 with some chance and otherwise 0, so the chance of a miss is a sum."""
    delta = 0.05
    hits = np.arange(count + 1)
    samples = [3.0 * (np.arange(count) < k) for k in hits]
    lowers = np.array([interval.lower_end(x, delta, deviation) for x in samples])
    norms = np.full(len(ORDERS), 3.0)
    uppers = np.array([interval.upper_end(x, norms, delta, deviation) for x in samples])
    chances = np.geomspace(1e-4, 1, 400)[:, None]
    weights = stats.binom.pmf(hits, count, chances)
    too_high = (weights * (lowers > 3 * chances)).sum(axis=1).max()
    too_low = (weights * (uppers < 3 * chances)).sum(axis=1).max()
    assert max(too_high, too_low) <= delta
    if deviation == 0:  # and neither end wastes its chance
        assert too_high > delta / 1000 and (count == 1 or too_low > delta / 4)


@pytest.mark.parametrize("order", [2, 6, 40])
def test_two_points_attain_the_mean_excess(order):
    sizes = np.linspace(5, 15, 20_001)
    excesses = (sizes - 5) * (2 / sizes) ** order  # the chances that give a p-norm of 2
    found = interval.mean_excess(interval.Tuning(order, 2.0, 5.0))
    assert found == pytest.approx(excesses.max(), rel=1e-5, abs=0)


@pytest.mark.parametrize("count", [5, 1000])
def test_runs_without_regret_leave_room_for_just_what_they_could_have_missed(count):
    """A regret of 3 that has this chance goes unseen with probability δ."""
    chance = 1 - 0.01 ** (1 / count)
    norms = 3 * chance ** (1 / ORDERS)
    assert interval.upper_end(np.zeros(count), norms, 0.01) == pytest.approx(3 * chance)


def test_it_covers_rare_regret_where_students_interval_does_not():
    """Only where μ₁ is negative does the first arm lose, and then it loses 2|μ₁|."""
    deviation = math.sqrt(META[0][0] + TASK[0][0])
    model = GAUSSIAN | {"meta_mean": [2.7 * deviation, 0]}
    truth = 2 * deviation * (stats.norm.pdf(2.7) - 2.7 * stats.norm.sf(2.7))
    stubborn = {"First": {"rule": "TS", "policy": "greedy"}}
    flat = 0
    for seed in range(20):
        experiment = world(model, tasks=1, rounds=1, runs=200, seed=seed)
        found = mt.certify(experiment.replace(agents=["First"], agent=stubborn), delta=0.05)
        assert found.lower <= truth <= found.upper
        flat += found.mean == 0
    assert flat > 5


def test_your_own_agent_is_certified_about_its_exact_regret():
    truth = 6 * math.sqrt(2 / math.pi * (META[0][0] + TASK[0][0]))
    found = mt.certify(world(runs=1500), agents={"First": First})
    assert found.agent == "First"
    assert 0.75 * truth < found.lower < truth < found.upper < 1.3 * truth


WORLDS = {
    "far mean": world(GAUSSIAN | {"meta_mean": [30, 0]}),
    "true mean": world(GAUSSIAN | {"true_mean": [30, 0]}),
    "scales": world(GAUSSIAN | {"meta_cov_scale": 50, "task_cov_scale": 20}),
    "shift": world(shift={"after": 0, "norm": 40}),
    "drift": world(tasks=9, shift={"every": 2, "norm": 40}),
    "heavy tails": world(GAUSSIAN | {"noise_df": 2.01}),
    "pool": world(
        arms={"kind": "pool", "count": 3, "vectors": [[9, 0], [-9, 1], [0, 5], [1, 1]]}
    ),
    "random covariances": world(
        {
            "dim": 1,
            "noise_sd": 3,
            "meta_cov": "random",
            "task_cov": "random",
            "task_cov_scale": 4,
        },
        {"kind": "fixed", "vectors": [[1], [-1]]},
    ),
    "random mixture": world(MIXTURE | {"task_cov_scale": 9}),
    "random means": world(MIXTURE | {"covs": [1e-6, 1e-6]}),
    "far mixture": world(MIXTURE | {"means": [[0, 0], [30, 0]], "covs": [META, TASK]}),
    "wide mixture": world(MIXTURE | {"covs": [0.1, 9], "task_cov_scale": 9}),
    "cycle": world(arms={"kind": "fixed", "vectors": [[[9, 0], [-9, 0]], [[0, 1], [0, 0]]]}),
    "basis": world(arms={"kind": "basis"}),
    "uniform": world(arms={"count": 2, "low": 20, "high": 27}),
    "many uniform": world(arms={"count": 30, "low": -3, "high": 4, "redraw": "task"}),
    "sphere": world(arms={"kind": "sphere", "count": 2, "radius": 5}),
    "normal": world(arms={"kind": "gaussian", "count": 2, "sd": 5, "redraw": "always"}),
    "one instance": world(
        arms={"kind": "gaussian", "count": 2, "redraw": "task"}, one_instance=True
    ),
    "polytope": world(arms={"kind": "polytope", "halfspaces": 0, "high": 3, "redraw": "task"}),
    "stages": world(arms={"kind": "sequential", "counts": [9, 9], "low": -5, "high": 2}),
}


def worst_regrets(experiment, runs):
    """What the worst arm of every round would lose, from the world's own draws."""
    total = np.zeros(runs)
    for task in World(experiment, range(runs)).tasks():
        arms = task.arms.vectors
        if experiment.arms.kind == "sequential":
            arms = (arms[:, ::2, :, None] * arms[:, 1::2, None]).reshape(runs, 3, -1, 2)
        ranges = np.ptp(np.einsum("rskd,rd->rsk", arms, task.mu), axis=2)
        total += ranges[:, np.arange(experiment.rounds) % ranges.shape[1]].sum(axis=1)
    return total


@pytest.mark.parametrize("name", WORLDS)
def test_the_moments_hold_for_the_worst_agent_and_are_close(name):
    experiment = WORLDS[name]
    worst = worst_regrets(experiment, 100 if name == "polytope" else 3000)
    norms = (worst[:, None] ** ORDERS[:3]).mean(axis=0) ** (1 / ORDERS[:3])
    ratios = norms / moments.regret_norms(experiment)[:3]
    assert 0.35 < ratios.max() <= 1
    found = mt.certify(experiment)
    assert 0 <= found.lower <= found.mean <= found.upper


@pytest.mark.parametrize("kind", ["uniform", "sphere", "gaussian"])
def test_two_random_arms_attain_their_second_moment(kind):
    experiment = world(arms={"kind": kind, "count": 2}, tasks=1, rounds=1)
    arms = next(World(experiment, range(20_000)).tasks()).arms.vectors[:, 0]
    gaps = (arms[:, 0] - arms[:, 1]) @ [0.6, 0.8]
    assert moments.range_norms(experiment)[0] == pytest.approx(gaps.std(), rel=0.02)


def test_the_highest_moments_hold_too_and_are_nearly_attained():
    """No sample shows these. Six normal arms have a range whose density is one integral."""
    model = {"dim": 1, "noise_sd": 0.7, "meta_cov": 5, "task_cov": 4}
    arms = {"kind": "gaussian", "count": 6, "sd": 2}
    step = 0.05
    sizes = np.arange(0, 25, step)[:, None]
    least = np.arange(-20, 10, step)
    between = stats.norm.cdf(least + sizes) - stats.norm.cdf(least)
    joint = 6 * 5 * stats.norm.pdf(least) * stats.norm.pdf(least + sizes) * between**4
    of_range = joint.sum(axis=1) @ (2 * sizes) ** ORDERS * step**2
    of_parameter = 2 * step * stats.norm.pdf(sizes[:, 0]) @ (3 * sizes) ** ORDERS
    exact = (of_range * of_parameter) ** (1 / ORDERS)
    ratios = exact / moments.regret_norms(world(model, arms, tasks=1, rounds=1))
    assert ratios.max() < 1 + 1e-9 and ratios[-1] > 0.999


def test_a_drift_on_a_line_attains_its_second_moment_and_keeps_within_the_others():
    """Task 10 follows three moves: a walk that ends at ±3 with chance 1/4, or else at ±1."""
    model = {"dim": 1, "noise_sd": 0.7, "meta_cov": 1e-30, "task_cov": 1e-30}
    experiment = world(model, {"count": 2}, tasks=10, shift={"every": 3, "norm": 5})
    exact = 5 * (3.0**ORDERS / 4 + 3 / 4) ** (1 / ORDERS)
    ratios = moments.parameter_norms(experiment) / exact
    assert ratios[0] == pytest.approx(1)
    assert (ratios > 1 - 1e-12).all() and ratios.max() < 1.25


def test_a_random_covariance_attains_its_ceiling_and_never_passes_it():
    for dim in (1, 4):
        model = {"dim": dim, "noise_sd": 0.7, "meta_cov": "random", "task_cov": "random"}
        experiment = world(model | {"meta_cov_scale": 5}, {"count": 2})
        drawn = World(experiment, range(500)).model
        largest = [
            np.trace(x, axis1=1, axis2=2).max() for x in (drawn.meta_cov, drawn.task_cov)
        ]
        shares = largest / np.square(moments.root_traces(experiment))
        assert (shares < 1 + 1e-12).all() and (shares > 1 - 0.03 * dim).all()


def test_many_arms_and_tiny_arms_keep_their_diameter(rng):
    arms = rng.normal(size=(1010, 2))
    diameter = np.linalg.norm(arms[:, None] - arms, axis=-1).max()
    many = world(arms={"kind": "fixed", "vectors": arms}, tasks=1, rounds=1)
    assert diameter <= moments.range_norms(many)[0] <= 2 * diameter
    tiny = many.replace({"arms.vectors": [[3e-200, 0], [0, 4e-200]]})
    assert moments.range_norms(tiny)[0] == pytest.approx(5e-200, abs=0)


def test_runs_that_share_a_prior_are_one_sample_and_pilots_share_none():
    experiment = world(runs=43, runs_per_prior=5, agents=["AdaTS"])
    longer = mt.simulate(experiment.replace(runs=55))["regret"].sum("task").values[0]
    regrets = certificate.sample_regrets(experiment, UserCode({}, {}))
    own = [longer[at : min(at + 5, 43)].mean() for at in range(0, 43, 5)]
    np.testing.assert_allclose(regrets.samples[:, 0], own)
    np.testing.assert_allclose(regrets.pilots[:, 0], [longer[45:50].mean(), longer[50:].mean()])
    assert mt.certify(experiment).samples == 9
    assert mt.certify(experiment.replace(runs_per_prior=2**62)).samples == 1


def test_only_the_pilots_tune_the_interval():
    samples = np.array([[0.0], [4.0], [9.0]] * 50)
    regrets = certificate.Regrets(samples, np.array([[1.0], [1.0]]))
    found = certificate.certificate_of(regrets, 0, "mine", np.full(len(ORDERS), 9.0), 0.1)
    assert found.lower == 0  # with no lift, one run without regret makes the product vanish


def test_one_instance_is_bounded_by_its_own_arms_and_covariances():
    model = {"dim": 2, "noise_sd": 0.7, "meta_cov": "random", "task_cov": "random"}
    experiment = world(model, {"kind": "gaussian", "count": 2, "redraw": "always"})
    experiment = experiment.replace(one_instance=True)
    drawn = World(experiment, range(7, 8))
    gaps = [np.diff(task.arms.vectors[0], axis=1) for task in drawn.tasks()]
    trace = np.trace(drawn.model.meta_cov[0] + drawn.model.task_cov[0])
    expected = np.linalg.norm(gaps, axis=-1).sum() * math.sqrt(trace)
    assert moments.regret_norms(experiment)[0] == pytest.approx(expected)


def test_each_end_takes_half_of_delta():
    found = mt.certify(world(runs=1), agents={"First": First}, delta=0.5)
    assert found.mean > 0 and found.lower == pytest.approx(found.mean / 4)


def test_it_plays_the_agent_that_the_file_describes_on_any_workers():
    tables = {"MetaTSLB": {"prior_offset": 3}}
    experiment = world(runs=600, agent=tables)
    found = mt.certify(experiment, "meta-tslb")
    simulated = mt.simulate(experiment)["regret"].sel(agent="MetaTSLB").sum("task").mean()
    assert found.mean == pytest.approx(float(simulated))
    assert mt.certify(experiment, jobs=2) == found


def test_one_arm_has_no_regret():
    found = mt.certify(world(arms={"count": 1}))
    assert (found.lower, found.upper) == (0, 0)


@pytest.mark.parametrize(
    ("changes", "arguments", "reason"),
    [
        ({"sweep": {"rounds": [1, 2]}}, {}, "one point of a sweep"),
        ({"agents": ["TS", "AdaTS"]}, {}, "which agent"),
        ({}, {"agent": "TS+"}, "unknown agent"),
        ({}, {"delta": 1}, "between 0 and 1"),
        ({}, {"delta": math.nan}, "between 0 and 1"),
        ({"arms": {"kind": "sequential", "counts": [2] * 12, "high": 1e30}}, {}, "overflow"),
    ],
)
def test_what_cannot_be_certified_is_refused(changes, arguments, reason):
    with pytest.raises(ValueError, match=reason):
        mt.certify(world().replace(**changes), **arguments)


def test_a_world_that_the_proof_does_not_know_is_refused():
    experiment = world()
    new_arms = experiment.arms.model_copy(update={"kind": "adversarial"})
    with pytest.raises(ValueError, match="arms of kind 'adversarial'"):
        mt.certify(experiment.model_copy(update={"arms": new_arms}))
    table = create_model("Drifting", __base__=ModelTable, drift=(float, 0.0))
    new_model = table(**GAUSSIAN).model_copy(update={"drift": 2.0})
    with pytest.raises(ValueError, match=r"model\.drift"):
        mt.certify(experiment.model_copy(update={"model": new_model}))
