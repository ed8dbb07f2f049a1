"""A user's code on workers and across runs: it runs, and its numbers are never stale."""

import importlib
import sys

import pytest
import xarray as xr
from distributed import Client, LocalCluster

import metats as mt
from metats.study import report
from metats.study import run as study
from metats.study.folder import Folder

AWKWARD = """
import functools, pickle, threading
import numpy as np
import metats as mt
from metats import AdaTS
from loose.priors import from_a_folder

WORK, LOCK = np.zeros(300_000), threading.Lock()

@functools.cache
def one():
    return 1.0

class Note:
    pass

def busy(model, meta, rng=None):
    with LOCK:
        WORK[:3] = one() * meta.mean
    pickle.loads(pickle.dumps(Note()))
    return model.given(WORK[:3].copy())

def _scaled(model, meta, rng, by):
    return model.given(by * meta.mean)

def greedy(model, seed, policy="greedy"):
    return AdaTS(model, seed=seed, policy=policy)

bound = functools.partial(_scaled, by=1)
partly = functools.partial(mt.AdaTS, policy="greedy")
"""
SHIFTED = "def mine(model, meta, rng):\n    return model.given(meta.mean + {})\n"
UNSEEDED = "import numpy as np\n" + SHIFTED.format("np.random.default_rng().normal(size=3)")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    """Modules in `library` can be imported, and figures are left out."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "library").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "library")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(report, "of", lambda *_: ("", {}))
    yield
    sys.modules.pop("edited", None)


@pytest.fixture
def mine(small):
    return small.replace(agents=["mine"], sweep={"rounds": [9, 12]})  # two blocks


def run(folder, experiment, **options):
    (folder / "study.toml").write_text(experiment.to_toml())
    study.run(folder / "study.toml", folder / "out", rules=folder / "rules.py", **options)
    return xr.load_dataset(folder / "out" / "regret.nc")["regret"]


def test_an_awkward_file_of_rules_runs_on_workers(mine, tmp_path):
    (tmp_path / "loose").mkdir()
    prior = SHIFTED.format(0).replace("mine", "from_a_folder")
    (tmp_path / "loose" / "priors.py").write_text(prior)
    (tmp_path / "rules.py").write_text(AWKWARD)
    rules, agents = ["busy", "bound", "from_a_folder"], ["greedy", "partly"]
    experiment = mine.replace(
        {"agent.AdaTS.policy": "greedy", "model.meta_mean": [1, -0.5, 0.2]},
        agents=["MetaTSLB", "AdaTS", *rules, *agents],
    )
    regret = run(tmp_path, experiment, jobs=2)
    assert abs(regret.sel(agent=rules) - regret.sel(agent="MetaTSLB")).max() < 1e-9
    assert abs(regret.sel(agent=agents) - regret.sel(agent="AdaTS")).max() < 1e-9


@pytest.mark.parametrize("is_finished", [True, False])
@pytest.mark.parametrize("edited", ["shift.txt", "library/edited.py"])
def test_saved_numbers_are_refused_once_the_rules_give_others(
    mine, tmp_path, monkeypatch, is_finished, edited
):
    (tmp_path / "shift.txt").write_text("0")
    (tmp_path / "library" / "edited.py").write_text("SHIFT = 0")
    imports = "import edited, numpy\nSHIFT = edited.SHIFT + numpy.loadtxt('shift.txt')\n"
    (tmp_path / "rules.py").write_text(imports + SHIFTED.format("SHIFT"))
    if not is_finished:
        with monkeypatch.context() as stopped, pytest.raises(ZeroDivisionError):
            stopped.setattr(Folder, "finish", lambda *_: 1 / 0)
            run(tmp_path, mine)
    else:
        run(tmp_path, mine)
    old = (tmp_path / edited).read_text()
    (tmp_path / edited).write_text(old + ".05")
    del sys.modules["edited"]  # as in a new process
    with pytest.raises(ValueError, match="your code no longer gives"):
        run(tmp_path, mine)
    (tmp_path / edited).write_text(old)
    del sys.modules["edited"]
    same = mt.simulate(mine.replace(agents=["MetaTSLB"]))["regret"]
    assert (run(tmp_path, mine).values == same.values).all()


def test_numbers_that_only_another_version_gives_are_refused(small, tmp_path, monkeypatch):
    (tmp_path / "study.toml").write_text(small.to_toml())
    with monkeypatch.context() as other:
        other.setattr("metats.simulation.run.__version__", "0.0.1")
        other.setitem(study.REGRET, "regret", lambda played: 2 * played.regret)
        study.run(tmp_path / "study.toml", tmp_path / "out")
    with pytest.raises(ValueError, match=r"from metats 0\.0\.1 that this version does not"):
        study.run(tmp_path / "study.toml", tmp_path / "out")


def test_unseeded_code_runs_on_workers_but_cannot_be_resumed(mine, tmp_path):
    (tmp_path / "rules.py").write_text(UNSEEDED)
    assert run(tmp_path, mine, jobs=2).notnull().all()
    with pytest.raises(ValueError, match="randomness from seed or rng"):
        run(tmp_path, mine)


def test_workers_follow_a_reload_and_a_missing_reload_is_refused(mine, tmp_path):
    file = tmp_path / "library" / "edited.py"
    file.write_text(SHIFTED.format(0))
    module = importlib.import_module("edited")
    file.write_text(SHIFTED.format(1))
    with pytest.raises(RuntimeError, match="other numbers on a worker than here; reload"):
        mt.simulate(mine, 2, rules={"mine": module.mine})
    file.write_text(SHIFTED.format(2))
    rules = {"mine": importlib.reload(module).mine}
    assert mt.simulate(mine, 2, rules=rules).identical(mt.simulate(mine, rules=rules))


def test_a_dask_worker_with_an_old_or_missing_neighbour_is_refused(mine, tmp_path):
    rules = "import functools, edited\n@functools.cache\ndef _shift(): return edited.SHIFT\n"
    (tmp_path / "rules.py").write_text(rules + SHIFTED.format("_shift()"))
    (tmp_path / "edited.py").write_text("SHIFT = 1")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        Client(cluster) as client,
    ):
        client.run(lambda: setattr(sys, "path", [x for x in sys.path if x]))
        address = {"scheduler": cluster.scheduler_address}
        with pytest.raises(RuntimeError, match=r"cannot load your code: .*named 'edited'"):
            run(tmp_path, mine, **address)
        (tmp_path / "library" / "edited.py").write_text("SHIFT = 0")
        client.run(importlib.invalidate_caches)
        with pytest.raises(RuntimeError, match="update the workers' copies"):
            run(tmp_path, mine, **address)
        (tmp_path / "edited.py").write_text("SHIFT = 0")
        same = mt.simulate(mine.replace(agents=["MetaTSLB"]))["regret"]
        assert (run(tmp_path, mine, **address).values == same.values).all()
