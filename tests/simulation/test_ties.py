"""Every tie is broken at random, so that no regret depends on how things are listed."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import metats as mt
from metats.bandit import lanes
from metats.simulation import limits
from metats.simulation.streams import Streams
from metats.simulation.trace import trace

GREEDY = {"policy": "greedy"}
UCB = {"policy": "ucb"}
FORCED = {"forced_rounds": 1}
TWO_CANDIDATES = {"kind": "mixture", "dim": 1, "noise_sd": 1, "components": 2}


def experiment(arms, options, dim=2, model=None, **sizes):
    gaussian = {"dim": dim, "noise_sd": 0.7, "meta_cov": 1, "task_cov": 0.5}
    return mt.Experiment.from_dict(
        {"runs": 600, "tasks": 1, "rounds": 1, "agents": ["MetaTSLB"]}
        | {"model": model or gaussian, "arms": arms, "agent": {"MetaTSLB": options}}
        | sizes
    )


def fixed(vectors):
    return {"kind": "fixed", "vectors": [list(x) for x in vectors]}


def pulls(experiment, **own):
    return trace(experiment, pulls=True, **own)["pulled"].values[0]


def assert_evenly_spread(draws, kinds):
    _, counts = np.unique(draws.reshape(len(draws), -1).round(9), axis=0, return_counts=True)
    assert len(counts) == kinds
    assert abs(counts - len(draws) / kinds).max() < 4 * np.sqrt(len(draws) / kinds)


@pytest.mark.parametrize("options", [GREEDY, UCB, FORCED], ids=str)
def test_the_order_of_the_arms_changes_no_number(options):
    arms = [(0, 0), (1, 0), (-1, 0), (0, 1)]
    first, *others = (
        mt.simulate(experiment(fixed(order), options, runs=9, tasks=2, rounds=8))["regret"]
        for order in [*itertools.permutations(arms)][::5]
    )
    assert first.sum() > 0
    for other in others:
        assert_array_equal(other, first)


def test_greedy_leaves_an_arm_that_teaches_nothing():
    """Until it leaves 0, a round pulls ±1 with a chance of 2/3. Then it knows μ."""
    model = {"dim": 1, "noise_sd": 1e-6, "meta_cov": 1, "task_cov": 3}
    played = experiment(fixed([[0], [1], [-1]]), GREEDY, model=model, rounds=30, runs=4000)
    regret = mt.simulate(played)["regret"].values.ravel()
    expected = 1.5 * 2 * np.sqrt(2 / np.pi)  # 3/2 rounds, each at a mean cost of E|μ|
    assert regret.mean() == pytest.approx(expected, abs=4 * regret.std() / np.sqrt(4000))


@pytest.mark.parametrize("options", [GREEDY, UCB, FORCED], ids=str)
@pytest.mark.parametrize("correlation", [0, 0.3, 0.7])
def test_symmetric_arms_are_equally_likely_however_they_round(options, correlation):
    cov = 0.7 * (correlation + (1 - correlation) * np.eye(5))
    model = {"dim": 5, "noise_sd": 1, "meta_mean": 0.1, "meta_cov": 1, "task_cov": cov.tolist()}
    assert_evenly_spread(pulls(experiment({"kind": "basis"}, options, model=model)), 5)


def test_a_small_lead_is_no_tie():
    options = GREEDY | {"meta_mean": [1, 1 + 1e-11]}
    assert (pulls(experiment({"kind": "basis"}, options, runs=50)) == [0, 1]).all()


def test_a_draw_that_rounds_to_the_mean_ties_too():
    options = {"meta_mean": 1, "task_cov_scale": 1e-40}
    assert_evenly_spread(pulls(experiment({"kind": "basis"}, options)), 2)


def test_ties_in_different_rounds_and_tasks_are_independent():
    deaf = GREEDY | {"meta_mean": 1, "noise_sd": 1e20}
    assert_evenly_spread(pulls(experiment({"kind": "basis"}, deaf, tasks=2, rounds=2)), 16)


def test_each_stage_breaks_its_tie():
    staged = experiment({"kind": "sequential", "counts": [3, 2]}, GREEDY, one_instance=True)
    assert_evenly_spread(pulls(staged), 6)


@pytest.mark.parametrize(
    ("mean", "corners"), [(0, 8), ([1, 0, 0], 4), ([-1, 0, 0], 4), ([-1, -1, 0], 2)]
)
@pytest.mark.parametrize("high", [1, 0.7, 50])
def test_the_vertices_of_a_face_tie(mean, corners, high):
    box = {"kind": "polytope", "halfspaces": 0, "high": high}
    found = pulls(experiment(box, GREEDY | {"meta_mean": mean}, dim=3, runs=200))
    assert_evenly_spread(found + 0.0, corners)


@pytest.mark.parametrize("seed", range(5))
def test_vertices_tie_at_a_score_of_zero_however_they_round(seed):
    cut = {"kind": "polytope", "halfspaces": 2, "high": 50}
    options = GREEDY | {"meta_mean": [-1, 0, 0]}
    played = experiment(cut, options, dim=3, seed=seed, one_instance=True, runs=100)
    lowest = played.arm_source().draw(Streams(seed, [0], "arms")).vectors[0, 0, :, 0]
    assert_evenly_spread(pulls(played) + 1, (lowest < lowest.min() + 1e-9).sum())


@pytest.mark.parametrize(
    "arms",
    [{"kind": "basis"}, {"kind": "polytope"}, {"kind": "sequential", "counts": [3, 2]}],
    ids=str,
)
def test_blocks_lanes_and_other_agents_change_no_tie(arms, monkeypatch):
    alone = experiment(arms, GREEDY, runs=11, tasks=2, rounds=4)
    expected = mt.simulate(alone)["regret"][0]
    monkeypatch.setattr(limits, "block_size", lambda experiment: 5)
    monkeypatch.setattr(limits, "lanes_for", lambda experiment: lanes.ONE)
    assert_array_equal(
        mt.simulate(alone.replace(agents=["TS", "MetaTSLB"]))["regret"][1], expected
    )


def test_simulated_meta_tslb_picks_among_its_heaviest_candidates():
    model = TWO_CANDIDATES | {"components": 3, "weights": [2, 1, 2], "means": [[1], [2], [3]]}
    means = trace(experiment(fixed([[1], [-1]]), {}, model=model))["prior_mean"].values[0]
    assert set(means.ravel()) == {1, 3}
    assert_evenly_spread(means, 2)


def test_on_equal_weights_meta_tslb_and_meta_ts_share_their_luck():
    model = TWO_CANDIDATES | {"means": [[1], [-1]]}
    pair = experiment(fixed([[1], [-1]]), {}, model=model, agents=["MetaTSLB", "MetaTS"])
    assert_array_equal(*trace(pair)["prior_mean"].values)


def test_online_meta_tslb_picks_among_its_heaviest_candidates():
    model = mt.MixtureModel([0.1 + 0.2, 0.1, 0.3], [[1], [2], [3]], [1, 1, 1], noise_sd=1)
    means = np.array([mt.MetaTSLB(model, seed).start_task().prior.mean for seed in range(200)])
    assert set(means.ravel()) == {1, 3}
    assert_evenly_spread(means, 2)


def test_online_meta_tslb_draws_nothing_without_a_tie():
    model = mt.MixtureModel([1, 2], [[1], [0]], [1, 1], noise_sd=1)
    ours = mt.MetaTSLB(model, seed=0).start_task()
    told = mt.Agent(model, lambda model, meta, rng: model.given(1), seed=0).start_task()
    for _ in range(30):
        assert ours.select([[1], [-1]]) == told.select([[1], [-1]])


def test_a_forced_round_picks_among_the_heaviest_components():
    model = TWO_CANDIDATES | {"dim": 2, "means": [[0, 0], [0, 0]], "covs": [[1, 2], [2, 1]]}
    forced = experiment({"kind": "basis"}, {}, model=model)
    assert_evenly_spread(pulls(forced.replace(agents=["TS"], agent={"TS": FORCED})), 2)


def test_means_that_cancel_leave_a_tie():
    model = TWO_CANDIDATES | {"components": 3, "means": [[0.1], [0.2], [-0.3]]}
    mixed = experiment(fixed([[1], [-1]]), {}, model=model)
    assert_evenly_spread(pulls(mixed.replace(agents=["TS"], agent={"TS": GREEDY})), 2)


def test_a_rules_mixture_is_sampled_in_a_gaussian_model_too():
    mixture = mt.MixtureModel([1, 1], [[9], [-9]], [1, 1], noise_sd=1)

    def either(model, meta, rng):
        return mixture.predictive(mixture.meta_prior)

    own = experiment(fixed([[1], [-1]]), {}, dim=1).replace(agents=["either"], agent={})
    assert_evenly_spread(pulls(own, rules={"either": either}), 2)
