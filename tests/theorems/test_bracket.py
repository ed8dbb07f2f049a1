"""The sharper bounds against the simulator, closed forms and enumeration."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats

import metats as mt
import metats.notebook as nb
from metats.bounds.quadrature import ellipsoids
from metats.bounds.quadrature.problem import Problem, Stretches
from metats.theorems.numerical import diversity, ingredients, lower
from metats.theorems.numerical.second_order import most_regret

AGENTS = ["OracleTS", "MetaTSLB", "MetaTS", "AdaTS"]
KINDS = ["fixed", "cycle", "fans", "uniform", "sphere"]
SHARING = [{}, {"one_instance": True}, {"arms.redraw": "task"}, {"runs_per_prior": 2}]
CASES = [
    *itertools.product(KINDS, SHARING),
    ("basis", {}),
    ("gaussian", {"one_instance": True}),
]
CASES += [(kind, {"arms.redraw": "always"}) for kind in ("uniform", "sphere")]


def covariance(rng, d, scale):
    root = rng.normal(size=(d, d))
    return scale * (root @ root.T / d + 0.2 * np.eye(d))


def small_experiment(seed, kind, sharing):
    rng = np.random.default_rng(seed)
    d, k, length = int(rng.integers(1, 4)), int(rng.integers(2, 5)), 10 ** rng.uniform(-1, 1)
    arms = {
        "fixed": {"kind": "fixed", "vectors": length * rng.normal(size=(k, d))},
        "cycle": {"kind": "fixed", "vectors": length * rng.normal(size=(3, k, d))},
        "fans": {"kind": "fixed", "vectors": length * nb.cone_arms(d, 4)},
        "basis": {"kind": "basis"},
        "gaussian": {"kind": "gaussian", "count": k, "sd": length},
        "uniform": {"count": k, "low": length * rng.uniform(-1, 0.5), "high": length},
        "sphere": {"kind": "sphere", "count": k, "radius": length},
    }[kind]
    model = {"dim": d, "noise_sd": 10 ** rng.uniform(-1, 0.5), "meta_mean": rng.normal(size=d)}
    for name in ("meta_cov", "task_cov"):
        model[name] = (
            "random" if seed % 4 == 0 else covariance(rng, d, 10 ** rng.uniform(-1, 0.5))
        )
    sizes = {"runs": 400, "tasks": int(rng.integers(1, 5)), "rounds": int(rng.integers(1, 40))}
    tables = {"model": model, "arms": arms, "agents": AGENTS, "seed": seed}
    return mt.Experiment.from_dict(sizes | tables).replace(sharing)


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES, 1)), ids=str)
def test_the_regret_lies_between_the_bounds(seed, case, monkeypatch):
    monkeypatch.setattr(lower, "_TREES", 256)
    monkeypatch.setattr(lower, "_PILOT_TREES", 64)
    experiment = small_experiment(seed, *case)
    totals = mt.simulate(experiment)["regret"].sum("task")
    for agent in AGENTS:
        groups = totals.sel(agent=agent).values.reshape(-1, experiment.runs_per_prior)
        regret = nb.estimate(groups.mean(axis=1), 0.9999)
        low, high = (
            mt.bound_on(name, experiment.replace(runs=16), agent=agent)
            for name in ("lower", "second-order")
        )
        assert low.value - 2 * low.error <= regret.high, agent
        assert regret.low <= high.value + 2 * high.error, agent
        assert low.value > 0 or experiment.arm_source().count == 1


def test_with_two_opposite_arms_the_oracle_meets_its_bound():
    v, task, meta, mean = 0.7, 0.4, 1.3, 0.9
    coin = nb.fixed_arms_experiment(
        [[2], [-2]], m=3, n=25, v=v, Sigma_star=task / v**2, Sigma_Q=meta / v**2, mu_Q=mean
    )
    variances = 1 / (1 / task + 4 * np.arange(25) / v**2)
    exact = 3 * 4 * stats.norm.pdf(0, mean, np.sqrt(task + meta)) * variances.sum()
    found = mt.bound_on("second-order", coin, agent="OracleTS")
    assert found.value == pytest.approx(exact, rel=1e-5)


def test_the_curvature_of_two_arms_is_their_density_at_a_tie_even_far_from_it():
    rng = np.random.default_rng(0)
    arms, task, meta = rng.normal(size=(2, 3)), covariance(rng, 3, 1), covariance(rng, 3, 1)
    apart = arms[0] - arms[1]
    spread = np.sqrt(4 * apart @ (task + meta) @ apart)
    for deviations in (0.5, 4.5, 12):
        mean = deviations * spread * apart / (apart @ apart)
        experiment = nb.fixed_arms_experiment(
            arms, m=1, n=1, v=2, Sigma_star=task, Sigma_Q=meta, mu_Q=mean
        )
        exact = 4 * apart @ task @ apart * stats.norm.pdf(deviations) / spread
        found = mt.bound_on("prediction", experiment, agent="OracleTS").value
        assert found == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(6))
def test_every_sequence_of_pulls_lies_between_the_floor_and_the_ceiling(seed):
    rng = np.random.default_rng(seed)
    d = 2 + seed % 2
    arms = nb.cone_arms(d, 2).repeat(2, axis=1)[:, :3] + 0.1 * rng.normal(size=(d, 3, d))
    experiment = nb.fixed_arms_experiment(
        arms, m=1, n=6, v=0.3, Sigma_star=covariance(rng, d, 1)
    )
    problem, counts = Problem(experiment, 0), np.arange(7)
    floors = ellipsoids.least_information(problem, counts)
    ceilings = ellipsoids.most_information(problem, counts)
    for sequence in itertools.product(range(3), repeat=6):
        pulled = arms[np.arange(6) % d, sequence]
        sums = np.array([pulled[:t].T @ pulled[:t] for t in counts])
        assert np.linalg.eigvalsh(sums - floors).min() > -1e-9
        assert np.linalg.eigvalsh(ceilings - sums).min() > -1e-9
    assert np.linalg.eigvalsh(floors[-1])[0] > 0.1


@pytest.mark.parametrize(("earlier", "order", "d", "k"), [(8, 1.5, 2, 3), (40, 12.0, 5, 20)])
def test_the_radial_moment_is_just_above_its_integral(earlier, order, d, k):
    def factor(r):
        def chance(y):
            return y * np.exp(-y * y / 2) * (1 - max(1 - 2 * 0.3 * y / r, 0) ** k)

        return integrate.quad(chance, 0, 12, points=[min(r / 0.6, 11)])[0]

    radial = integrate.quad(
        lambda u: np.exp(u * (order + d)) * factor(np.exp(u)) ** earlier, -8, 14, limit=200
    )[0]
    sphere = {2: 2 * np.pi, 5: 8 * np.pi**2 / 3}[d]
    found = diversity.log_radial_moment(earlier, np.array([order]), d, k, 0.3)[0]
    assert 0 < found - np.log(sphere * radial) < 0.006 * (order + d)


def test_stretches_cover_every_index_once():
    for count in (1, 2, 37, 10**7):
        stretches = Stretches.of(count, 1.03)
        assert stretches.lengths.sum() == count and len(stretches.first) < 500
        assert (stretches.first[1:] == stretches.last[:-1] + 1).all()


@pytest.mark.parametrize("name", ["second-order", "lower", "prediction", "theorem-1-repaired"])
def test_a_change_of_units_changes_no_value(name):
    standard = nb.Page().experiment("assumption-1").replace(tasks=3, rounds=20)
    arms = np.array(standard.arms.vectors)
    arms /= np.linalg.norm(arms, axis=-1).max()
    scales = {f"model.{x}_scale": 1 / 40**2 for x in ("meta_cov", "task_cov")}
    long = standard.replace(scales | {"arms.vectors": 40 * arms})
    short = standard.replace({"arms.vectors": arms})
    assert mt.bound_on(name, long).value == pytest.approx(
        mt.bound_on(name, short).value, rel=1e-5
    )


def test_grouping_rounds_and_tasks_only_raises_the_bound(monkeypatch):
    problem = Problem(nb.Page().experiment("assumption-1").replace(tasks=60, rounds=300), 0)
    grouped = ingredients.Ingredients(problem, "MetaTS")
    with_groups = most_regret(problem, "MetaTS")
    monkeypatch.setattr(ingredients, "_GROWTH", 1)
    apart = ingredients.Ingredients(problem, "MetaTS")
    assert len(grouped.tasks.first) < 60 and len(grouped.rounds.first) < 300
    assert (with_groups >= most_regret(problem, "MetaTS")).all()
    assert (grouped.meta_ceilings == apart.meta_ceilings[grouped.tasks.first]).all()


def test_the_ladder_rounds_down_and_counts_only_earlier_rounds():
    experiment = small_experiment(1, "sphere", {"rounds": 120, "arms.count": 1})
    problem = Problem(experiment, 0)
    bound = ingredients.Ingredients(problem, "MetaTSLB")
    levels, sizes = bound.cells.floors[:, 0, 0], (problem.law, problem.d, 1)
    below = (bound.cells.counts.toarray() / bound.rounds.lengths[:, None]).cumsum(axis=1)
    assert levels[0] == 0 and len(levels) > 10
    for earlier, row in zip(bound.rounds.first, below, strict=True):
        assert row[:-1] == pytest.approx(diversity.starved_chance(earlier, levels[1:], *sizes))
    (chance,) = diversity.starved_chance(120, bound.cells.final_floor[0, :1], *sizes)
    assert 0 < chance == pytest.approx(bound.cells.doubt) and chance <= 1e-6


@pytest.mark.parametrize(("redraw", "draws"), [("round", [1, 1, 1]), ("always", [0, 1, 2])])
def test_with_one_arm_only_the_charge_for_an_unlucky_draw_is_left(redraw, draws):
    experiment = mt.Experiment.from_dict(
        {"runs": 1, "tasks": 3, "rounds": 120}
        | {
            "model": {
                "dim": 2,
                "noise_sd": 0.5,
                "meta_mean": [3, 0],
                "meta_cov": 3,
                "task_cov": 5,
            }
        }
        | {"arms": {"kind": "sphere", "count": 1, "radius": 7, "redraw": redraw}}
    )
    bound = ingredients.Ingredients(Problem(experiment, 0), "MetaTSLB")
    charge = 120 * bound.cells.doubt * 2 * 7 * np.sqrt(9 + 16)
    assert charge > 0 and most_regret(bound.problem, "MetaTSLB") == pytest.approx(
        charge * np.array(draws), abs=1e-9
    )


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("agent", AGENTS)
def test_a_nearly_singular_prior_gives_a_sane_bound(gap, agent):
    experiment = nb.fixed_arms_experiment(
        [[1, 0], [0, 1], [-1, -1]], m=3, n=30, v=1, Sigma_star=[[1, 1 - gap], [1 - gap, 1]]
    )
    low, high = (
        mt.bound_on(x, experiment, agent=agent).value for x in ("lower", "second-order")
    )
    assert 0 < low < high < 1000


def test_the_error_covers_a_bound_that_is_attained():
    for seed in range(4):
        wide = nb.fixed_arms_experiment(
            [[1, 1], [-1, -1]], m=3, n=30, v=1, Sigma_star=1e12, seed=seed
        )
        assert mt.bound_on("second-order", wide).total.high > 3 * np.sqrt(4e12 / np.pi)
