"""Each row of the table of agents, held to what the simulator and the agent's class do."""

import numpy as np
import pytest

import metats as mt
import metats.notebook as nb
from metats.bandit.built_in import BUILT_IN
from metats.simulation.driver import observe

each_row = pytest.mark.parametrize("row", BUILT_IN.values(), ids=list(BUILT_IN))
each_online_row = pytest.mark.parametrize(
    "name", [row.name for row in BUILT_IN.values() if not row.knows_truth]
)

TASK_COV = np.array([[0.5, 0.2], [0.2, 0.3]])
RUNS = 4000


def experiment(agents, runs, **model):
    arms = {"kind": "uniform", "count": 4, "low": -1, "high": 1}
    model = {"dim": 2, "noise_sd": 0.7} | model
    sizes = {"runs": runs, "tasks": 2, "rounds": 4}
    return mt.Experiment.from_dict(sizes | {"agents": agents, "model": model, "arms": arms})


@pytest.fixture(scope="module")
def seen():
    """The last task's beliefs, as (run, agent, ...)."""
    probes = {
        "mu": lambda x: x.task.mu[:, None],
        "truth": lambda x: x.task.truth[:, None],
        "mean": lambda x: x.prior_means,
        "root": lambda x: np.concatenate([prior.roots for prior in x.priors], axis=1),
        "meta_root": lambda x: np.stack([meta.root for meta in x.metas], axis=1),
    }
    covariances = {"meta_cov": [[3, -1], [-1, 2]], "task_cov": TASK_COV.tolist()}
    readings = observe(experiment(list(BUILT_IN), RUNS, **covariances), probes)
    # The simulator draws no component in a Gaussian model, so no prior may have several.
    assert readings["root"].shape[2] == len(BUILT_IN)
    return {name: values[:, -1] for name, values in readings.items()}


def has_covariance(errors, roots, times=1):
    """Whether the whitened errors' second moments are `times` I, to five standard errors."""
    white = np.linalg.solve(roots, errors[..., None])
    products = white @ white.mT
    margin = 5 * products.std(axis=0) / RUNS**0.5
    return bool((abs(products.mean(axis=0) - times * np.eye(2)) <= margin).all())


@each_row
def test_a_row_tells_the_truth_about_the_simulator(row, seen):
    place = list(BUILT_IN).index(row.name)
    mean, root, meta_root = (seen[x][:, place] for x in ("mean", "root", "meta_root"))
    error = mean - seen["truth"][:, 0]
    assert row.knows_truth == np.allclose(error, 0)
    assert row.learns == (not np.allclose(meta_root, meta_root[0]))
    assert row.has_true_covariance == np.allclose(root @ root.mT, TASK_COV)
    is_calibrated = has_covariance(seen["mu"][:, 0] - mean, root)
    uses_all_it_knows = row.learns or row.knows_truth
    assert row.has_right_prior == (is_calibrated and uses_all_it_knows)
    if row.learns:
        assert has_covariance(error, meta_root, row.alpha)
        assert not has_covariance(error, meta_root, row.alpha + 1)
    else:
        assert row.alpha == 0


@each_online_row
def test_a_row_says_whether_its_prior_is_a_mixture(name, mixture, rng):
    row = BUILT_IN[name]
    prior = row.rule(mixture, mixture.meta_prior, rng)
    assert row.mixes == (len(prior.components().means) > 1)


@each_online_row
def test_a_row_has_an_exported_class_that_follows_it_and_is_saved(name, model, tmp_path):
    row = BUILT_IN[name]
    assert row.class_name in mt.__all__
    agent = getattr(mt, row.class_name)(model, seed=3)
    task = agent.start_task()
    task.update([1, 2, 3], 4)
    agent.finish_task(task)
    assert row.learns == (not np.allclose(agent.meta_posterior.cov, model.meta_cov))
    mt.save(agent, tmp_path / "agent.json")
    loaded = mt.load(tmp_path / "agent.json")
    assert type(loaded) is type(agent)

    prior = getattr(mt, row.class_name)(model, seed=3).start_task().prior
    by_rule = mt.Agent(model, row.rule, seed=3).start_task().prior
    assert np.array_equal(prior.mean, by_rule.mean)
    assert np.array_equal(prior.cov, by_rule.cov)


@each_row
def test_a_row_gets_no_upper_bound_that_its_regret_exceeds(row):
    """The meta-prior is wide, so an agent that trusts it loses far more than the oracle."""
    wide = nb.fixed_arms_experiment(
        [[1], [-1]], m=3, n=10, v=0.7, Sigma_star=0.01, Sigma_Q=4, runs=200, agents=[row.name]
    )
    found = mt.bound_on("second-order", wide, agent=row.name)
    if found.value is None:
        assert found.why_not.startswith("it is about")
    else:
        regret = nb.estimate(mt.simulate(wide)["regret"].sum("task").squeeze())
        assert regret.low <= found.value


def test_no_two_rows_look_alike():
    looks = [nb.plots.style(name) for name in BUILT_IN]
    assert len({(x["color"], x["marker"]) for x in looks}) == len(BUILT_IN)
    assert len({x["label"] for x in looks}) == len(BUILT_IN)


def test_a_file_that_lists_no_agents_plays_the_same_five(small):
    assert small.agents == ("OracleTS", "TS", "MetaTS", "MetaTSLB", "AdaTS")


def trust_the_mode(model, meta, rng):
    assert meta.mode == meta.mode
    return model.given(meta.mode)


def test_a_rule_that_reads_the_mode_favours_no_tied_candidate():
    means = [[1, 0], [-1, 0], [9, 0]]
    model = mt.MixtureModel([0.4, 0.4, 0.2], means, [np.eye(2)] * 3, 0.7)
    agent = mt.Agent(model, trust_the_mode, seed=0)
    online = np.array([agent.start_task().prior.mean[0] for _ in range(200)])

    candidates = {"components": 3, "weights": [0.4, 0.4, 0.2], "means": means, "covs": "random"}
    tied = experiment(["mine"], 200, kind="mixture", **candidates)
    simulated = nb.trace(tied, rules={"mine": trust_the_mode})["prior_mean"][0, :, 0, 0].values
    for chosen in (online, simulated):
        assert set(chosen) == {1, -1}
        assert abs(chosen.mean()) < 4 / 200**0.5
