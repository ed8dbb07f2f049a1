"""`metats run`, interrupted, resumed, in parallel and on a real local cluster."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import dask
import joblib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import metats as mt
from metats import plots
from metats.study import run as study

FROZEN = Path(__file__).parent / "frozen"


def written(experiment, folder):
    (folder / "study.toml").write_text(experiment.to_toml())
    return folder / "study.toml"


@pytest.fixture
def long(small):
    return small.replace(runs=800, tasks=20, rounds=500)  # 40 blocks


def started(*words):
    """A run that has kept its first block."""
    process = subprocess.Popen(
        [sys.executable, "-m", "metats", "run", *map(str, words)],
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    deadline = time.monotonic() + 200
    while not list(Path(words[2]).glob(".partial/0-*.npy")):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("sweep", [{}, {"rounds": [2, 5], "model.noise_sd": [0.1, 9]}])
def test_the_folder_holds_the_result_its_summary_and_a_figure(small, tmp_path, sweep):
    experiment, out = small.replace(sweep=sweep), tmp_path / "out"
    assert "minus OracleTS" in study.run(written(experiment, tmp_path), out)
    assert {p.name for p in out.glob("[!.]*")} == {
        "regret.nc",
        "summary.csv",
        "regret.png",
        "regret.svg",
        "regret.pdf",
        "summary.tex",
    }
    assert b"Type3" not in (out / "regret.pdf").read_bytes()
    saved = xr.load_dataset(out / "regret.nc")
    assert saved["regret"].equals(mt.simulate(experiment)["regret"])
    assert (saved.format, saved.seed, saved.experiment) == (1, 0, experiment.to_toml())
    summary = pd.read_csv(out / "summary.csv").set_index([*sweep, "agent"])
    means = saved["regret"].sum("task").mean("run").to_series()
    assert summary["regret"].to_dict() == pytest.approx(means.to_dict())


@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_run_resumes_to_the_same_numbers(long, tmp_path, capsys, how, status):
    file, out = written(long, tmp_path), tmp_path / "out"
    process = started(file, "--out", out)
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(ValueError, match="another run is writing"):
        study.run(written(long.replace(seed=1), out), out)
    process.send_signal(getattr(signal, how))
    process.send_signal(signal.SIGCONT)
    assert process.wait() == status
    assert not (out / "regret.nc").exists()
    with pytest.raises(ValueError, match="differs in seed"):
        study.run(written(long.replace(seed=1), out), out)
    study.run(file, out, jobs=2)
    assert "Resuming" in capsys.readouterr().err
    assert xr.load_dataset(out / "regret.nc")["regret"].equals(mt.simulate(long)["regret"])


def test_other_results_are_never_overwritten(small, tmp_path):
    out = tmp_path / "out"
    study.run(written(small, tmp_path), out)
    before = (out / "regret.nc").read_bytes()
    study.run(written(small.replace(seed=0), tmp_path), out)
    with pytest.raises(ValueError, match="differs in runs"):
        study.run(written(small.replace(runs=5), tmp_path), out)
    assert (out / "regret.nc").read_bytes() == before
    (out / "regret.nc").unlink()
    with pytest.raises(ValueError, match=r"summary\.csv that this experiment did not write"):
        study.run(written(small, tmp_path), out)


def test_a_file_of_rules_is_part_of_the_experiment(small, tmp_path):
    rules, out = tmp_path / "rules.py", tmp_path / "out"
    rules.write_text("def mine(model, meta, rng):\n    return model.given(meta.mean)\n")
    file = written(small.replace(agents=["MetaTSLB", "mine"], runs=600), tmp_path)
    study.run(file, out, jobs=2, rules=rules)
    regret = xr.load_dataset(out / "regret.nc")["regret"].values
    assert (regret[0] == regret[1]).all()
    rules.write_text(rules.read_text().replace("meta.mean", "2 * meta.mean"))
    with pytest.raises(ValueError, match="differs in rules"):
        study.run(file, out, rules=rules)


def test_a_cluster_that_loses_a_worker_gives_the_serial_numbers(long, small, tmp_path):
    serial, out = mt.simulate(long), tmp_path / "out"
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victim = cluster.workers[0].process.process
        process = started(
            written(long, tmp_path), "--out", out, "--scheduler", cluster.scheduler_address
        )
        victim.kill()
        assert not (out / "regret.nc").exists()
        assert process.wait(200) == 0
        with Client(cluster) as client:
            worlds = mt.Experiment.from_toml(FROZEN / "experiment-of-worlds-1.toml")
            for each in (small, worlds):
                assert mt.simulate(each, client=client).identical(mt.simulate(each))
    assert victim.exitcode == -signal.SIGKILL
    assert xr.load_dataset(out / "regret.nc")["regret"].equals(serial["regret"])


def test_frozen_format_1_results_open_and_their_experiment_gives_the_same_numbers(tmp_path):
    shutil.copy(FROZEN / "regret-1.nc", tmp_path / "regret.nc")
    (tmp_path / "summary.csv").write_text("a reader's edit")
    study.run(FROZEN / "experiment-1.toml", tmp_path)
    assert (tmp_path / "summary.kept-1.csv").read_text() == "a reader's edit"
    again = mt.simulate(mt.Experiment.from_toml(FROZEN / "experiment-1.toml"))
    xr.testing.assert_allclose(xr.load_dataset(tmp_path / "regret.nc"), again)


def test_a_sweep_of_the_grouping_keeps_each_points_interval(small, tmp_path):
    def summary(experiment, name):
        study.run(written(experiment, tmp_path), tmp_path / name)
        return pd.read_csv(tmp_path / name / "summary.csv")

    swept = summary(small.replace(sweep={"runs_per_prior": [1, 2]}), "swept")
    for size in (1, 2):
        alone = summary(small.replace(runs_per_prior=size), f"alone-{size}")
        point = swept.query(f"runs_per_prior == {size}")
        pd.testing.assert_frame_equal(point[alone.columns].reset_index(drop=True), alone)


def test_the_manuals_total_is_right_on_a_sweep_of_sizes_or_refused(small, tmp_path):
    def total(result):
        return result["regret"].sum("task").mean("run").values

    swept = mt.simulate(small.replace(sweep={"tasks": [1, 3]}))
    assert total(swept.sel(tasks=1)) == pytest.approx(
        total(mt.simulate(small.replace(tasks=1)))
    )
    by_runs = small.replace(sweep={"runs": [2, 4]})
    with pytest.raises(ValueError, match=r"set runs = 4, .*head\(run=k\)"):
        mt.simulate(by_runs)
    with pytest.raises(ValueError, match="runs cannot be swept"):
        study.run(written(by_runs, tmp_path), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert mt.simulate(small).head(run=2).equals(mt.simulate(small.replace(runs=2)))


def test_a_released_result_that_swept_runs_opens(tmp_path):
    shutil.copy(FROZEN / "regret-of-runs-1.nc", tmp_path / "regret.nc")
    saved = xr.load_dataset(tmp_path / "regret.nc")
    (tmp_path / "study.toml").write_text(saved.experiment)
    study.run(tmp_path / "study.toml", tmp_path)
    row = pd.read_csv(tmp_path / "summary.csv").iloc[0]
    assert (row.runs, row.samples) == (2, 2)
    assert row.regret == pytest.approx(saved["regret"].values[0, 0, :2].sum() / 2)


def test_a_full_disk_is_one_line_and_loses_no_block(small, tmp_path, capsys, monkeypatch):
    resource = pytest.importorskip("resource")
    file, out = written(small, tmp_path), tmp_path / "out"
    mt.simulate(small)  # the kernel's cache must be written first
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # the limit would cut it short
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(RuntimeError, match=r"cannot write .*regret\.nc: File too large$"):
            study.run(file, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(out.glob("*.nc"))
    study.run(file, out)
    assert "Resuming: 4 of 4" in capsys.readouterr().err


def test_no_output_holds_a_control_character_of_a_name(small, tmp_path):
    names = ["a\x1b[2Jb", "c\rd\ne\u202e", "<b>&--\\x"]
    experiment = small.replace(agents=names, agent={name: {"rule": "TS"} for name in names})
    text = study.run(written(experiment, tmp_path), out := tmp_path / "out")
    shown = [r"a\x1b[2Jb", r"c\rd\ne\u202e", names[2]]
    assert [line.split()[0] for line in text.splitlines()[1:]] == shown
    assert list(pd.read_csv(out / "summary.csv")["agent"]) == shown
    assert list(xr.load_dataset(out / "regret.nc")["agent"]) == names
    ElementTree.parse(out / "regret.svg")
    tex = (out / "summary.tex").read_text("utf-8")
    assert r"\textless{}b\textgreater{}\&-{}-\textbackslash{}x" in tex
    for content in (text, tex, (out / "summary.csv").read_text("utf-8")):
        assert content.replace("\n", "").isprintable()


def test_rules_that_cannot_be_loaded_are_bad_input(small, tmp_path):
    (tmp_path / "rules.py").write_text("def bad(:\n")
    with pytest.raises(ValueError, match=r"SyntaxError.*line 1"):
        study.run(written(small, tmp_path), tmp_path / "out", rules=tmp_path / "rules.py")


OWN = """
class Last:
    def __init__(self, model, seed): pass
    def start_task(self): return self
    def select(self, contexts): return len(contexts) - 1
    def update(self, context, reward): pass
    def finish_task(self, task): pass
"""


def test_a_class_in_the_rules_file_plays_and_its_name_stays_text(small, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    changes = ["agents=TS,50% & co_", "agent.50% & co_.rule=Last", "runs=1100", "tasks=1"]
    study.run(written(small, tmp_path), tmp_path / "out", 2, None, tmp_path / "own.py", changes)
    assert xr.load_dataset(tmp_path / "out" / "regret.nc")["regret"].shape == (2, 1100, 1)
    rows = (tmp_path / "out" / "summary.tex").read_text().splitlines()
    assert [row.count(" & ") for row in rows if row.endswith("\\\\")] == [2, 2, 2]
    assert any(row.startswith(r"50\% \& co\_ & $") for row in rows)


def test_every_agent_in_a_figure_has_its_own_look():
    names = ["TS", "AdaTS", "AdaTS, a", "AdaTS, b", *(f"mine {i}" for i in range(30))]
    _, axes = plots.figure()
    coords = {"agent": names, "run": range(2), "task": [1, 2]}
    plots.by_agent(axes, xr.DataArray(np.ones((len(names), 2, 2)), coords))
    looks = {(x.get_color(), x.get_marker(), x.get_linestyle()) for x in axes.lines}
    assert len(looks) == len(names)


def test_a_lost_scheduler_is_one_line_and_the_run_resumes(long, tmp_path, capsys):
    file, out = written(long, tmp_path), tmp_path / "out"
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **options
    ) as cluster:
        process = started(file, "--out", out, "--scheduler", cluster.scheduler_address)
    said = process.communicate(timeout=100)[1]
    assert process.returncode == 1
    assert "Traceback" not in said, said
    assert said.splitlines()[-1].startswith("metats: the connection to the Dask scheduler")
    study.run(file, out)
    assert "Resuming" in capsys.readouterr().err


def test_a_worker_that_dies_or_has_another_version_is_named(small, tmp_path):
    def fatal(model, meta, rng):
        os._exit(1)

    def age():
        import metats

        metats.__version__ = "0.0.1"

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        own = {"agents": {"mine": mt.AdaTS}}
        assert mt.simulate(small, client=client, **own).identical(mt.simulate(small, **own))
        assert mt.certify(small, client=client, **own) == mt.certify(small, **own)
        with pytest.raises(RuntimeError, match=r"killed every worker.*tcp://127"):
            mt.simulate(small.replace(agents=["fatal"]), rules={"fatal": fatal}, client=client)
        client.wait_for_workers(1)
        client.run(age)
        with pytest.raises(RuntimeError, match=r"worker tcp://127.* has metats 0\.0\.1"):
            mt.simulate(small, client=client)


def test_workers_import_a_rules_files_neighbour_under_any_joblib_backend(small, tmp_path):
    (tmp_path / "helper.py").write_text("def same(x):\n    return x\n")
    rules = tmp_path / "rules.py"
    rules.write_text(
        "def mine(model, meta, rng):\n    import helper\n"
        "    return model.given(helper.same(meta.mean))\n"
    )
    file = written(small.replace(agents=["MetaTSLB", "mine"], runs=1100, tasks=1), tmp_path)
    with joblib.parallel_config(backend="threading"):
        study.run(file, tmp_path / "out", jobs=2, rules=rules)
    regret = xr.load_dataset(tmp_path / "out" / "regret.nc")["regret"].values
    assert (regret[0] == regret[1]).all()
    (tmp_path / "helper.py").write_text("def same(x):\n    return 2 * x\n")
    with pytest.raises(ValueError, match="differs in rules"):
        study.run(file, tmp_path / "out", rules=rules)


def test_names_stay_text_in_a_sweep_a_figure_and_a_spreadsheet(small, tmp_path):
    names = ["$x^$", "cafe\u0301", "=1+1", "@sum", "TS+"]
    table = {name: {"rule": "MetaTSLB"} for name in names}
    sweep = {f"agent.{name}.task_cov_scale": [1, 2] for name in names[:2]}
    file = written(small.replace(agents=["TS", *names], agent=table, sweep=sweep), tmp_path)
    for _ in range(2):  # the second reads what the first wrote
        study.run(file, tmp_path / "out")
    assert list(xr.load_dataset(tmp_path / "out" / "regret.nc")["agent"]) == ["TS", *names]
    cells = set(pd.read_csv(tmp_path / "out" / "summary.csv")["agent"])
    assert cells == {"TS", "$x^$", "cafe\u0301", "'=1+1", "'@sum", "TS+"}
