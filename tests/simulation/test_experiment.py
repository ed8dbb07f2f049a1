import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import metats as mt
from metats.book.sources import ROOT
from metats.simulation.changes import read_changes
from metats.simulation.trace import trace

FILES = sorted((ROOT / "paper" / "experiments").glob("*.toml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_survives_being_written_out(path):
    experiment = mt.Experiment.from_toml(path)
    assert mt.Experiment.from_dict(tomllib.loads(experiment.to_toml())) == experiment


def test_a_file_as_people_type_it(tmp_path):
    text = """Runs = 1e2\r\ntasks = "20"\r\nrounds = 200.0\r
agents = ["oracle ts", "MarginalTS", "Meta-TS", "meta-tslb", "ada_ts"]\r
[Model]\r\ndim = 5\r\nnoise-sd = 0.2\r\nmeta_cov = "Random"\r\ntask_cov = "random"\r
[arms]\r\nkind = "Uniform"\r\ncount = 20\r\nhigh = 50\r\n"""
    (tmp_path / "typed.toml").write_bytes(text.encode("utf-8-sig"))
    original = mt.Experiment.from_toml(ROOT / "paper" / "experiments" / "figure-2a.toml")
    assert (
        mt.Experiment.from_toml(tmp_path / "typed.toml").model_dump() == original.model_dump()
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arms": {"cuont": 3}}, "arms: unknown key 'cuont': did you mean 'count'"),
        ({"arms": {"count": 3, "runs": 5}}, "runs belongs at the top of the file"),
        ({"arms.kind": "spere"}, "did you mean 'sphere'"),
        ({"arms.kind": "sphere"}, "does not use high, low"),
        ({"arms.low": 5}, "low .5. must be below"),
        ({"arms": {"kind": "fixed", "vectors": [[1, 2]]}}, "width 2, but model.dim is 3"),
        (
            {"arms": {"kind": "fixed", "vectors": [[1, 2, 3], [1]]}},
            "arms.vectors: .* rectangular",
        ),
        (
            {"model.task_cov": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]},
            "task_cov must be positive definite",
        ),
        ({"model.meta_cov": [1, 2]}, "meta_cov must be a number, 3 variances"),
        ({"model.meta_cov": "__import__('os')"}, "model.meta_cov: must be numeric"),
        ({"model.meta_cov": ["a", "b", "c"]}, "model.meta_cov: .* real numbers"),
        ({"model.meta_cov": True}, "model.meta_cov: must be a number"),
        ({"model.meta_mean": [1, 2]}, "meta_mean must be a number or 3 numbers"),
        ({"model.noise_sd": 0}, "model.noise_sd: .* greater than 0"),
        ({"model.noise_sd": float("nan")}, "model.noise_sd"),
        ({"runs": True}, "runs: must be a number"),
        ({"runs": 2.5}, "runs: .* integer"),
        ({"runs": 10**9}, "runs: .* 10000000"),
        ({"runs": 10**7, "tasks": 10**4}, "the result would need"),
        ({"rounds": 10**7, "arms.count": 10**5}, "one run would need"),
        ({"agents": ["meta-tslb", "MetaTSLB"]}, "MetaTSLB is listed twice"),
        ({"agents": ["A", "A_low"]}, "rename A_low"),
        ({"agent.OracleTS.meta_mean": 1}, "no meta-prior"),
        ({"agents": ["a/b"], "sweep": {"agent.a/b.noise_sd": [1]}}, "with no /"),
        ({"agent.Typo.noise_sd": 1}, "agent.Typo is not in agents"),
        ({"sweep": {"model.noise": [1]}}, "did you mean 'model.noise_sd'"),
        ({"sweep": {"model.noise_sd": [1, -1]}}, "sweep at .*-1"),
        ({"sweep": {"model.noise_sd": 1}}, "list of distinct numbers"),
        ({"sweep": {"seed": list(range(10_001))}}, "the limit is 10,000"),
    ],
)
def test_a_mistake_names_its_field(small, changes, cause):
    with pytest.raises(ValueError, match=cause):
        small.replace(changes)


def test_an_unknown_agent_is_refused_before_anything_runs(small):
    with pytest.raises(ValueError, match="did you mean 'MetaTSLB'"):
        mt.simulate(small.replace(agents=["MetaTLSB"]))


def test_each_point_of_a_sweep_is_its_own_experiment(small):
    regret = mt.simulate(small.replace(sweep={"model": {"dim": [2, 4]}, "tasks": [1, 3]}))[
        "regret"
    ]
    assert regret.dims == ("model.dim", "tasks", "agent", "run", "task")
    point = regret.sel({"model.dim": 4, "tasks": 1})
    assert_array_equal(
        point[..., :1], mt.simulate(small.replace({"model.dim": 4}, tasks=1))["regret"]
    )
    assert point[..., 1:].isnull().all()


def test_an_agent_can_assume_the_wrong_model_while_the_world_stays_the_same(small):
    assumed = {"meta_mean": [1, 2, 3], "meta_cov": 2, "task_cov": [1, 2, 3], "noise_sd": 0.1}
    experiment = small.replace(agent={"AdaTS": assumed | {"task_cov_scale": 3}})
    traced, true = trace(experiment, pulls=True), trace(small)
    assert_array_equal(traced["regret"].sel(agent="TS"), true["regret"].sel(agent="TS"))
    own = traced.sel(agent="AdaTS", run=0)
    agent = mt.AdaTS(mt.GaussianModel([1, 2, 3], 2, [3, 6, 9], 0.1))
    task = agent.start_task()
    task.update(own["pulled"].values[0], np.zeros(12))
    agent.finish_task(task)
    assert_allclose(own["prior_mean"][0], [1, 2, 3])
    assert_allclose(own["meta_cov"][1], agent.meta_posterior.cov)


def test_a_users_rule_runs_beside_the_built_in_ones(small):
    def mine(model, meta, rng):
        return mt.Gaussian(meta.mean, meta.cov + model.task_cov)

    experiment = small.replace(agents=["AdaTS", "Mine"])
    regret = mt.simulate(experiment, rules={"mine": mine})["regret"]
    assert_allclose(regret[1], regret[0])
    with pytest.raises(TypeError, match="must return a Gaussian"):
        mt.simulate(experiment, rules={"mine": lambda *_: 3})
    with pytest.raises(ValueError, match="returned dimension 1"):
        mt.simulate(experiment, rules={"mine": lambda *_: mt.Gaussian([0], 1)})


def test_an_exact_name_wins_and_a_collision_is_refused(small):
    def shifted(by):
        return lambda model, meta, rng: model.given(meta.mean + by)

    rules = {"offset+1": shifted(1), "offset-1": shifted(-1), "TS+": shifted(0)}
    both = mt.simulate(small.replace(agents=[*rules, "TS", "MetaTSLB"]), rules=rules)["regret"]
    for name, rule in rules.items():
        alone = mt.simulate(small.replace(agents=[name]), rules={name: rule})["regret"]
        assert (alone[0] == both.sel(agent=name)).all()
    assert (both.sel(agent="TS+") == both.sel(agent="MetaTSLB")).all()
    with pytest.raises(ValueError, match=r"could be 'offset\+1' or 'offset-1'"):
        mt.simulate(small.replace(agents=["Offset 1"]), rules=rules)
    for sweep in ({"model.dim": [2], "model": {"dim": [3]}}, {"rounds": [2], "Rounds": [3]}):
        with pytest.raises(ValueError, match="given twice"):
            small.replace(sweep=sweep)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {
                "runs": 10**7,
                "rounds": 10**6,
                "tasks": 1,
                "agents": ["TS"],
                "sweep": {"model.noise_sd": list(range(1, 51))},
            },
            "blocks",
        ),
        ({"runs_per_prior": 10**30}, "runs_per_prior"),
        ({"rounds": 10**30}, "rounds"),
        ({"sweep": {"runs_per_prior": [10**30]}}, "runs_per_prior"),
    ],
)
def test_absurd_sizes_are_refused(small, changes, cause):
    with pytest.raises(ValueError, match=cause):
        mt.simulate(small.replace(**changes))


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 2000 + "]" * 2000,
        "a." * 2000 + "a = 1",
        "[sweep]\n" + "a." * 2000 + "a = [1]",
    ],
    ids=["list", "table", "sweep"],
)
def test_deep_nesting_is_refused(tmp_path, text):
    (tmp_path / "deep.toml").write_text(text)
    with pytest.raises(ValueError, match=r"deep\.toml.*(too deeply|unknown key 'a')"):
        mt.Experiment.from_toml(tmp_path / "deep.toml")


def series(labels, values=(1.0, 2.0, 3.0)):
    return pd.Series(values, list(labels))


@pytest.mark.parametrize(
    "changes",
    [
        {"model.true_mean": series("cba")},
        {"Model.Meta-Mean": series("cba")},  # task_cov stays, and is in the first order
        {"agent.AdaTS.meta_cov": pd.DataFrame(np.eye(3), list("cba"), list("cba"))},
        {"agent.TS.prior_offset": xr.DataArray([1, 2, 3], {"i": list("bac")})},
        {"arms": {"kind": "fixed", "Vectors": pd.DataFrame(np.eye(3), columns=list("cba"))}},
        {"arms": {"kind": "fixed", "vectors": [[series("abc"), series("acb")]]}},
    ],
)
def test_a_copy_remembers_the_order_of_the_features(small, changes):
    labelled = small.replace({"model.meta_mean": series("abc"), "model.task_cov": [1, 2, 3]})
    with pytest.raises(ValueError, match=r"in one order: the experiment has \['a', 'b', 'c'\]"):
        labelled.replace(runs=2).replace(changes)


def test_labels_bind_only_while_a_value_depends_on_them(small):
    labelled = small.replace({"model.meta_mean": series("abc")})
    assert labelled == small.replace({"model.meta_mean": [1, 2, 3]})
    assert labelled.replace({"model.true_mean": series("abc")}).model.true_mean == [1, 2, 3]
    assert labelled.replace({"model.meta_mean": series("xyz")}).model.meta_mean == [1, 2, 3]
    with pytest.raises(ValueError, match="in one order"):
        small.replace({"model.meta_mean": pd.Series([3, 1, 2]).sort_values()})


def test_a_copy_remembers_the_order_of_the_candidates(small):
    model = {"kind": "mixture", "dim": 3, "noise_sd": 1, "components": 3}
    mixture = small.replace(model=model | {"Covs": series("pqr")})
    assert mixture.replace({"model.means": pd.DataFrame(np.eye(3), list("pqr"), list("abc"))})
    with pytest.raises(ValueError, match="candidates in one order"):
        mixture.replace({"model.weights": series("rqp")})


def test_a_change_is_never_dropped(small):
    swept = small.replace(sweep={"rounds": [1, 2], "tasks": [1, 2]}).replace(rounds=7)
    assert (swept.rounds, swept.sweep) == (7, {"tasks": (1, 2)})
    assert small.replace({"arms.count": 2}, arms={"count": 9}).arms.count == 2
    with pytest.raises(ValueError, match=r"agent\.MetaTS is not in agents"):
        small.replace({"agent.MetaTS.policy": "greedy"}, agents=["AdaTS"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("agents=[TS,AdaTS]", {"agents": ["TS", "AdaTS"]}),
        ("agents=[ ts, 'a, b', c #2, ]", {"agents": ["TS", "a, b", "c #2"]}),
        ('agents="TS","AdaTS"', {"agents": ["TS", "AdaTS"]}),
        ("model.noise_sd=1/2", {"model.noise_sd": 0.5}),
        ("model.noise_sd=1.000", {"model.noise_sd": 1}),
        ("model.meta_mean=[−1/4, .5, 1e-3]", {"model.meta_mean": [-0.25, 0.5, 0.001]}),
        ("arms={kind=sphere, count=3}", {"arms": {"kind": "sphere", "count": 3}}),
        ("rounds=1_000", {"rounds": 1000}),
        ("sweep.rounds=[1,2]", {"sweep": {"rounds": [1, 2]}}),
        ('Sweep."model.noise-sd"=[1/2,1.000]', {"sweep": {"model.noise_sd": [0.5, 1.0]}}),
        ("sweep.agent.ada-ts.noise_sd=[1,2]", {"sweep": {"agent.AdaTS.noise_sd": [1, 2]}}),
    ],
)
def test_a_typed_change_is_read_as_meant(small, typed, meant):
    found = small.replace(read_changes([typed]))
    assert found.to_toml() == small.replace(meant).to_toml()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("rounds=1.000", "rounds: 1.000 is ambiguous.* 1000"),
        ('runs="2.500"', "ambiguous.* 2500"),
        ("sweep.rounds=[500, 1.000]", "ambiguous"),
        ("arms={kind=sequential, counts=[2.000]}", "ambiguous"),
        ("rounds=1,000", "integer"),
        ("sweep.rounds=[1,000]", "numbers"),
        ("model.noise_sd=1/0", "number"),
        ("agents=[TS,AdaTS", "write a list"),
        ("agents=(TS,AdaTS)", r"unknown agent '\(TS'"),
        ("agents=TS,TS+", r"unknown agent 'TS\+'"),
        ("agent.TS=1", "agent.NAME.KEY"),
    ],
)
def test_a_typed_change_that_is_unclear_is_refused(small, typed, cause):
    with pytest.raises(ValueError, match=cause):
        mt.simulate(small.replace(read_changes([typed])))


def test_a_thousand_with_a_point_is_refused_in_a_file_too(small, tmp_path):
    (tmp_path / "x.toml").write_text(small.to_toml().replace("rounds = 12", "rounds = 1.000"))
    with pytest.raises(ValueError, match=r"x\.toml: rounds: 1\.000 is ambiguous"):
        mt.Experiment.from_toml(tmp_path / "x.toml")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_another_encoding_is_named(small, tmp_path, encoding):
    (tmp_path / "x.toml").write_text(f"# é\n{small.to_toml()}", encoding)
    with pytest.raises(ValueError, match=r"x\.toml is not UTF-8"):
        mt.Experiment.from_toml(tmp_path / "x.toml")


def test_a_line_that_is_not_toml_is_quoted(tmp_path):
    (tmp_path / "x.toml").write_text("runs = 2\ntasks =\u00a03\n", "utf-8")
    with pytest.raises(ValueError, match=r"line 2.*'tasks =\\xa03'"):
        mt.Experiment.from_toml(tmp_path / "x.toml")


def test_no_point_of_a_sweep_copies_the_whole_sweep(small, monkeypatch):
    copied, dump = [], mt.Experiment.model_dump

    def counted(self, **options):
        copied.extend(self.sweep.get("seed", ()))
        return dump(self, **options)

    monkeypatch.setattr(mt.Experiment, "model_dump", counted)
    small.replace(sweep={"seed": list(range(30))})
    assert len(copied) == 30
