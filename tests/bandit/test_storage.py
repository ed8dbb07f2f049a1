import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import metats as mt

FROZEN = Path(__file__).parents[1] / "frozen"


def carry_on(agent, task):
    """Fifty more choices in this task, and fifty in the next."""
    rng, choices = np.random.default_rng(1), []
    for _ in range(2):
        for _ in range(50):
            arms = rng.normal(size=(6, 3))
            choices.append(task.select(arms))
            task.update(arms[choices[-1]], rng.normal())
        agent.finish_task(task)
        task = agent.start_task()
    return choices


def midway(agent):
    rng = np.random.default_rng(2)
    task = oracle.taught(agent, oracle.random_tasks(rng, 3, [4])).start_task()
    task.select(np.eye(3))
    task.update(*oracle.random_tasks(rng, 3, [2])[0])
    return agent, task


@pytest.mark.parametrize("kind", [mt.MetaTSLB, mt.MetaTS, mt.AdaTS, mt.MarginalTS])
@pytest.mark.parametrize("which", ["model", "mixture"])
def test_saved_or_pickled_agents_carry_on_identically(kind, which, request, tmp_path):
    pair = midway(kind(request.getfixturevalue(which), seed=0, forced_rounds=3))
    for name, item in zip("at", pair, strict=True):
        mt.save(item, tmp_path / name)
    loaded, pickled = (
        [mt.load(tmp_path / name) for name in "at"],
        pickle.loads(pickle.dumps(pair)),
    )
    assert list(map(repr, loaded)) == list(map(repr, pair))
    assert carry_on(*loaded) == carry_on(*pickled) == carry_on(*pair)


def test_a_new_process_carries_on_identically(model, tmp_path):
    agent, task = midway(mt.MetaTS(model, seed=0))
    mt.save(agent, tmp_path / "a")
    mt.save(task, tmp_path / "t")
    script = (
        f"import sys; sys.path[:0] = {[str(FROZEN.parent), str(Path(__file__).parent)]}; "
        "from test_storage import *; print(carry_on(mt.load('a'), mt.load('t')))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(printed) == carry_on(agent, task)


@pytest.mark.parametrize("name", ["gaussian", "mixture"])
def test_frozen_format_1_files_carry_on_as_they_did(name):
    expected = json.loads((FROZEN / "choices-1.json").read_text())[name]
    agent, task = (mt.load(FROZEN / f"{name}-{part}-1.json") for part in ("agent", "task"))
    assert carry_on(agent, task) == expected
    assert mt.load(FROZEN / f"{name}-model-1.json").feature_names == ("a", "b", "c")


def test_a_zero_weight_survives(tmp_path):
    mt.save(mt.MixtureModel([0, 1, 3], np.eye(3), [1, 2, 3], 0.5), tmp_path / "m")
    assert_allclose(mt.load(tmp_path / "m").weights, [0, 0.25, 0.75])


def test_a_users_rule_is_asked_for_and_never_stored(model, tmp_path):
    def mine(model, meta, rng):
        return model.given(meta.mean + 1)

    mt.save(mt.Agent(model, mine), tmp_path / "a")
    with pytest.raises(ValueError, match="rule="):
        mt.load(tmp_path / "a")
    assert_allclose(
        mt.load(tmp_path / "a", rule=mine).start_task().prior.mean, model.meta_mean + 1
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: "[1, 2]", "not a metats file"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "newer version"),
        (lambda text: text.replace('"ThompsonSampling"', '"os.system"'), "unknown type"),
        (lambda text: text.replace('"summary"', '"other"'), "lacks 'summary'"),
        (lambda text: json.dumps(json.loads(text) | {"roots": [[[1.0]]]}), "roots is not"),
        (lambda text: json.dumps(json.loads(text) | {"means": [[None] * 3]}), "means is not"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, spoil, cause):
    (tmp_path / "t").write_text(spoil((FROZEN / "gaussian-task-1.json").read_text()))
    with pytest.raises(ValueError, match=cause):
        mt.load(tmp_path / "t")


def test_a_failed_save_leaves_the_old_file(model, mixture, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("no space left")

    mt.save(model, tmp_path / "m")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        mt.save(mixture, tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert_allclose(mt.load(tmp_path / "m").task_cov, model.task_cov)


@pytest.mark.parametrize("which", ["model", "mixture"])
def test_a_task_started_after_the_last_save_is_learned(which, request, rng, tmp_path):
    agent = mt.MetaTS(request.getfixturevalue(which), seed=0)
    mt.save(agent, tmp_path / "a")
    task, (contexts, rewards) = agent.start_task(), oracle.random_tasks(rng, 3, [5])[0]
    task.update(contexts, rewards)
    mt.save(task, tmp_path / "t")
    agent.finish_task(task)

    by_task, by_rows, orphan = (mt.load(tmp_path / name) for name in "aat")
    with pytest.raises(ValueError, match=r"agent\.learn"):
        by_task.finish_task(orphan)
    with pytest.raises(ValueError, match="shape"):
        by_rows.learn(contexts, rewards[1:])
    by_task.learn(orphan)
    by_rows.learn(contexts, rewards)
    with pytest.raises(ValueError, match="already finished"):
        by_task.learn(orphan)
    field = "mean" if which == "model" else "weights"
    for other in (by_task, by_rows):
        assert "1 tasks finished, 0 open" in repr(other)
        assert_allclose(*(getattr(x.meta_posterior, field) for x in (agent, other)))


def test_a_seed_gives_each_worker_its_own_draws(model, tmp_path):
    def choices(name, seed):
        item = mt.load(tmp_path / name, seed=seed)
        task = item.start_task() if name == "a" else item
        return tuple(task.select(np.vstack([np.eye(3), -np.eye(3)])) for _ in range(40))

    agent = mt.AdaTS(model, seed=0)
    for name, item in {"t": agent.start_task(), "a": agent, "m": model}.items():
        mt.save(item, tmp_path / name)
    for name in "at":
        assert len({choices(name, seed) for seed in (None, None, 1, 1, 2)}) == 3
    with pytest.raises(ValueError, match="takes no seed"):
        mt.load(tmp_path / "m", seed=1)


@pytest.mark.parametrize("name", ["gaussian", "mixture"])
def test_frozen_format_3_files_carry_on_as_they_did(name):
    expected = json.loads((FROZEN / "choices-3.json").read_text())[name]
    agent, task = (mt.load(FROZEN / f"{name}-{part}-3.json") for part in ("agent", "task"))
    with pytest.raises(ValueError, match="already finished"):
        agent.learn(mt.load(FROZEN / f"{name}-counted-task-3.json"))
    assert carry_on(agent, task) == expected
    assert mt.load(FROZEN / f"{name}-model-3.json").feature_names == ("a", "b", "c")


def test_a_saved_task_goes_on_from_its_last_stages(tmp_path):
    mt.save(mt.load(FROZEN / "staged-task-3.json"), tmp_path / "t")
    assert mt.load(tmp_path / "t").select_stages([np.eye(2), np.eye(2)])[0] == (1, 1)


def test_the_frozen_agent_without_a_seed_draws_afresh():
    agents = [mt.load(FROZEN / "unseeded-agent-3.json") for _ in range(2)]
    assert len({agent.start_task().prior.mean[0] for agent in agents}) == 2
