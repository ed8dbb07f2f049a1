"""The compiled loop against the online classes: given the same noise, the same arms."""

import itertools

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal

import metats as mt
from metats.bandit import lanes
from metats.simulation import arms, limits
from metats.simulation.streams import Streams, stream
from metats.simulation.trace import trace
from metats.simulation.world import World

CLASSES = {"TS": mt.MarginalTS, "MetaTS": mt.MetaTS, "MetaTSLB": mt.MetaTSLB, "AdaTS": mt.AdaTS}
MIXTURE = {"kind": "mixture", "dim": 3, "noise_sd": 0.7, "components": 4}
# A lone run takes these rows in two whole groups and part of a third.
WIDE = {"dim": 19, "noise_sd": 0.7, "meta_cov": "random", "task_cov": "random"}


class Replay:
    def __init__(self, normals, uniforms):
        self.normals, self.uniforms = iter(normals), iter(uniforms)

    def standard_normal(self, size):
        return next(self.normals)

    def random(self):
        return next(self.uniforms)


def online_regret(world, name, run):
    experiment, model = world.experiment, world.model.at(run)
    stages, forced = len(experiment.arms.counts or [1]), experiment.options(name).forced_rounds
    agent = CLASSES.get(name, mt.MetaTSLB)(model, forced_rounds=forced)
    rule_rng = stream(experiment.seed, run, "rule metats")
    for seen in world.tasks():
        prior = agent._rule(model, agent.meta_posterior, rule_rng)
        prior = model.given(seen.truth[run]) if name == "OracleTS" else prior
        task = mt.ThompsonSampling(prior, model.noise_sd, forced_rounds=forced)
        task._ticket = agent.start_task()._ticket
        normals, uniforms, errors = (part[run] for part in seen.noise[:3])
        task._rng = Replay(normals[forced:], uniforms[forced:])
        task._rng.bit_generator = np.random.PCG64()
        pairs = zip(seen.arms.vectors[run], seen.arms.counts[run], strict=True)
        sets = itertools.cycle([vectors[:count] for vectors, count in pairs])
        mu, regret, chosen = seen.mu[run], 0.0, None
        for error in errors:
            offers = list(itertools.islice(sets, stages))
            if stages == 1:
                context = offers[0][task.select(offers[0])]
            else:
                chosen, context = task.select_stages(offers, chosen)
            task.update(context, context @ mu + error)
            regret += (
                max(np.prod(b, axis=0) @ mu for b in itertools.product(*offers)) - context @ mu
            )
        agent.finish_task(task)
        yield regret


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"model": MIXTURE},
        {"arms.count": 400},
        {"model": WIDE},
        {"arms": {"kind": "sphere", "count": 4, "redraw": "task"}},
        {"arms": {"kind": "polytope", "halfspaces": 2}},
        {"arms": {"kind": "sequential", "counts": [4, 3, 2], "low": -1}},
        {
            "arms": {
                "kind": "fixed",
                "vectors": [[[1, 0, 0], [0, 1, 1]], [[0, 0, 1], [1, 2, 0]]],
            }
        },
        {"arms": {"kind": "gaussian", "count": 4, "redraw": "always"}},
        {"arms": {"kind": "basis"}},
        {"shift": {"after": 1, "norm": 2}},
        {"shift": {"every": 1, "norm": 2}, "model.noise_df": 2.5},
        {"model": MIXTURE | {"noise_df": 3}},
        {
            "arms": {
                "kind": "pool",
                "count": 3,
                "vectors": np.vander([-1, 0, 0.5, 2], 3).tolist(),
            }
        },
        {"agent.MetaTSLB.forced_rounds": 4},
    ],
    ids=str,
)
def test_the_compiled_loop_matches_the_online_classes(small, changes):
    experiment = small.replace(changes)
    regret, world = mt.simulate(experiment)["regret"], World(experiment, range(4))
    assert regret.dims == ("agent", "run", "task")
    assert regret.sum() > 0
    for name, run in itertools.product(experiment.agents, [0, 3]):
        expected = list(online_regret(world, name, run))
        assert_allclose(regret.sel(agent=name, run=run), expected, atol=1e-10)


@pytest.mark.parametrize("changes", [{}, {"model": MIXTURE}], ids=str)
def test_adding_an_agent_a_run_or_a_task_changes_no_other_number(small, changes):
    whole = mt.simulate(small.replace(changes))["regret"]
    fewer = small.replace(changes, agents=["AdaTS", "MetaTS"], runs=2, tasks=2)
    part = mt.simulate(fewer)["regret"]
    assert_array_equal(part, whole.sel(agent=part.agent, run=part.run, task=part.task))


@pytest.mark.parametrize(
    "changes",
    [
        {"model": MIXTURE, "agent.AdaTS.forced_rounds": 2},
        {"arms": {"kind": "polytope", "halfspaces": 2}},
        {"arms": {"kind": "sequential", "counts": [4, 3, 2]}},
        {"model.dim": 8},
        {"model": WIDE, "agent.TS.policy": "ucb", "agent.AdaTS.forced_rounds": 2},
        {"model": MIXTURE | {"dim": 19}, "agent.TS.policy": "greedy"},
    ],
    ids=str,
)
def test_block_size_and_lanes_change_no_number(small, changes, monkeypatch):
    experiment = small.replace(changes, runs=11)
    expected = mt.simulate(experiment)
    monkeypatch.setattr(limits, "block_size", lambda experiment: 3)
    monkeypatch.setattr(limits, "lanes_for", lambda experiment: lanes.ONE)
    assert mt.simulate(experiment).identical(expected)


@pytest.mark.parametrize("count", [7, 8, 9, 17])
@pytest.mark.parametrize("model", [WIDE, MIXTURE], ids=str)
def test_a_lone_run_seats_any_number_of_agents(small, model, count, monkeypatch):
    """Seven leave a seat for μ, eight leave none, and more need another group."""
    habits = itertools.cycle([{}, {"policy": "greedy"}, {"forced_rounds": 2}])
    agent = {
        f"agent{i}": {"rule": "AdaTS", "noise_sd": 0.3 + i / 10, **next(habits)}
        for i in range(count)
    }
    experiment = small.replace({"model": model}, agents=list(agent), agent=agent)
    expected = mt.simulate(experiment)
    monkeypatch.setattr(limits, "lanes_for", lambda experiment: lanes.ONE)
    assert mt.simulate(experiment).identical(expected)


def test_probes_take_workers_and_a_users_rule(small):
    def mine(model, meta, rng):
        return model.given(meta.mean)

    experiment = small.replace({"arms.low": 0, "arms.high": 0.5}, runs=520, one_instance=True)
    traced = trace(
        experiment.replace(agents=["MetaTSLB", "mine"]), rules={"mine": mine}, jobs=2
    )
    assert_array_equal(*traced["meta_mean"])
    assert_array_equal(
        traced["regret"][0], mt.simulate(experiment)["regret"].sel(agent="MetaTSLB")
    )
    m = sp.Symbol("m")
    ours = mt.check_bound(
        mt.Bound("m", m, agent="mine"), experiment, rules={"mine": mine}, jobs=2
    )
    assert ours.ratio == mt.check_bound(mt.Bound("m", m), experiment).ratio


@pytest.mark.parametrize("options", [{}, {"policy": "greedy"}, {"forced_rounds": 2}], ids=str)
def test_a_rule_may_return_a_mixture_in_some_runs_only(small, options, monkeypatch):
    sure = set()

    def hedge(model, meta, rng):
        is_sure = rng.random() < 0.5
        sure.add(is_sure)
        return model.given(1) if is_sure else model.predictive(meta)

    experiment = small.replace(model=MIXTURE, agents=["hedge"], agent={"hedge": options})
    together = mt.simulate(experiment, rules={"hedge": hedge})
    assert sure == {True, False}
    monkeypatch.setattr(limits, "block_size", lambda experiment: 1)
    assert mt.simulate(experiment, rules={"hedge": hedge}).identical(together)


def test_a_trace_too_large_for_memory_is_refused(small):
    with pytest.raises(ValueError, match="GiB; the limit is 4"):
        trace(small.replace(runs=10_000, tasks=100, rounds=1000), pulls=True)


def test_a_new_kind_of_arms_needs_only_its_class(small, monkeypatch):
    class Corners(arms.Arms):
        needs = ("count",)

        def draw(self, streams):
            vectors = np.sign(streams.standard_normal(self._shape(streams)))
            return arms.ActionSets(vectors, np.full(vectors.shape[:2], self.table.count))

    monkeypatch.setitem(arms.KINDS, "corners", Corners)
    experiment = small.replace(arms={"kind": "Corners", "count": 5})
    assert (abs(trace(experiment, pulls=True)["pulled"]) == 1).all()
    assert "length at most 1" in mt.check_bound(mt.get_bound("ada-ts"), experiment).summary
    with pytest.raises(ValueError, match="does not use radius"):
        experiment.replace({"arms.radius": 2})


def test_seeds_differ(small):
    assert not mt.simulate(small).regret.equals(mt.simulate(small.replace(seed=1)).regret)


def test_listed_vertices_agree_with_linear_programming(small, rng):
    changes = {"model.dim": 5, "arms": {"kind": "polytope", "high": 50}}
    source = small.replace(changes, rounds=6).arm_source()
    vectors, counts = source.draw(Streams(0, [0], "arms"))
    half_spaces = source.half_spaces(stream(0, 0, "arms"))
    for vertices, count, A, c in zip(vectors[0], counts[0], *half_spaces, strict=True):
        polytope, direction = mt.Polytope(A, c), rng.normal(size=5)
        assert (vertices[:count] @ direction).max() == pytest.approx(
            polytope.best(direction) @ direction
        )


@pytest.mark.parametrize(
    "kind",
    [{"kind": "polytope"}, {"count": 3}, {"kind": "sequential", "counts": [2, 2]}],
    ids=str,
)
def test_a_box_that_rounding_would_swallow_is_refused(small, kind):
    with pytest.raises(
        ValueError, match=r"a box of width 9.5e-07 at 1e\+09 is lost in rounding"
    ):
        small.replace(arms=kind | {"low": 1e9, "high": 1e9 + 1e-6})


def test_a_polytope_far_from_zero_is_the_same_one_moved(small):
    def vertices(low):
        box = {"kind": "polytope", "halfspaces": 50, "low": low, "high": low + 0.125}
        source = small.replace({"model.dim": 2}, arms=box, rounds=1000).arm_source()
        return source.draw(Streams(0, range(2), "arms")).vectors - low

    assert_allclose(np.sort(vertices(1e9), axis=2), np.sort(vertices(0), axis=2), atol=1e-6)


def test_random_covariances_follow_the_recipe(small):
    model = World(small, range(4)).model
    for cov in (model.meta_cov, model.task_cov):
        assert_allclose(cov.max(axis=(1, 2)), 2.9 * 0.7**2)
    assert not np.allclose(model.meta_cov, model.task_cov)


def test_the_meta_posterior_is_calibrated(small):
    last = trace(small.replace(runs=2000, agents=["MetaTSLB"])).isel(agent=0, task=-1)
    error = (last["meta_mean"] - last["mu_star"]).values
    squares = (error * np.linalg.solve(last["meta_cov"].values, error[..., None])[..., 0]).sum(
        1
    )
    assert squares.mean() == pytest.approx(3, abs=4 * np.sqrt(6 / 2000))


def test_a_shift_has_its_norm(small):
    truth = trace(small.replace(shift={"after": 2, "norm": 3}))["mu_star"]
    assert_allclose(np.linalg.norm(truth.diff("task"), axis=-1), [[0, 3]] * 4)


def test_figure_2a_agrees_with_a_separate_implementation():
    from metats.book.sources import ROOT

    experiment = mt.Experiment.from_toml(ROOT / "paper/experiments/figure-2a.toml")
    totals = mt.simulate(experiment.replace(runs=500))["regret"].sum("task")
    reference = {"OracleTS": 511, "MetaTSLB": 574, "AdaTS": 591, "MetaTS": 596, "TS": 1162}
    for name, mean in reference.items():
        error = np.hypot(totals.sel(agent=name).std() / np.sqrt(500), 8 if name == "TS" else 5)
        assert abs(totals.sel(agent=name).mean() - mean) < 3 * error
