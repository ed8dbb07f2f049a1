"""Threads, workers and copies lose no task, count none twice, and draw for themselves."""

import contextlib
import copy
import json
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import metats as mt

FROZEN = Path(__file__).parents[1] / "frozen"
AXES = np.vstack([np.eye(3), -np.eye(3)])


@pytest.fixture
def threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(usual)


@pytest.fixture(params=["file", "pickle", "deepcopy"])
def copied(request, tmp_path):
    def through_a_file(item):
        (path := tmp_path / "copy.json").unlink(missing_ok=True)
        mt.save(item, path)
        return mt.load(path)

    return {
        "file": through_a_file,
        "pickle": lambda item: pickle.loads(pickle.dumps(item)),
        "deepcopy": copy.deepcopy,
    }[request.param]


def played(agent, reward=1.0):
    task = agent.start_task()
    task.update([1, 2, 0], reward)
    return task


def test_threads_on_one_agent_lose_no_task(threads, rng, tmp_path):
    model = mt.GaussianModel(np.zeros(50), 1, 0.5, 0.7)
    agent, tasks = mt.AdaTS(model), oracle.random_tasks(rng, 50, [3] * 80)

    def play(number):
        task = agent.start_task()
        task.update(*tasks[number])
        agent.finish_task(task)
        if number % 20 == 0:
            mt.save(agent, tmp_path / "agent.json")
            pickle.dumps(agent)

    list(threads.map(play, range(80)))
    alone = oracle.taught(mt.AdaTS(model), tasks)
    assert_allclose(agent.meta_posterior.mean, alone.meta_posterior.mean, atol=1e-9)
    assert "80 tasks finished, 0 open" in repr(agent)


def test_a_reward_that_races_with_finishing_is_counted_or_refused(threads):
    def reward_until_refused(task):
        with contextlib.suppress(ValueError):
            while True:
                task.update([1], 1.0)

    for _ in range(20):
        agent = mt.AdaTS(mt.GaussianModel([0], 1, 2, 0.7))
        task = agent.start_task()
        task.update([1], 1.0)
        rewarding = [threads.submit(reward_until_refused, task) for _ in range(3)]
        agent.finish_task(task)
        wait(rewarding)
        precision = 1 + 1 / (2 + 0.49 / task.observations)
        assert_allclose(agent.meta_posterior.cov, 1 / precision, rtol=1e-10)


@pytest.mark.parametrize(("seed", "distinct"), [(None, 3), (0, 1)])
def test_copies_repeat_their_draws_only_if_there_was_a_seed(model, copied, seed, distinct):
    def choices(task):
        return tuple(task.select(AXES) for _ in range(60))

    agent = mt.AdaTS(model, seed)
    task, reloaded = agent.start_task(), copied(agent)
    assert len({choices(copied(task)) for _ in range(3)}) == distinct
    assert len({choices(copied(reloaded).start_task()) for _ in range(3)}) == distinct


@pytest.mark.skipif(sys.platform != "linux", reason="forking is unsafe elsewhere")
def test_forked_workers_draw_and_number_their_tasks_for_themselves(model, tmp_path):
    agent = mt.MetaTS(model)
    played(agent)
    for name in "ab":
        if (child := os.fork()) == 0:
            try:
                mt.save(played(agent), tmp_path / name)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
    tasks = [mt.load(tmp_path / name) for name in "ab"]
    assert tasks[0].prior.mean[0] != tasks[1].prior.mean[0]
    for task in tasks:
        agent.learn(task)


def test_the_second_of_two_workers_is_refused_and_can_try_again(model, tmp_path):
    mt.save(mt.AdaTS(model), path := tmp_path / "agent.json")
    (link := tmp_path / "link.json").symlink_to(path)
    first, second = mt.load(path), mt.load(link)
    first.finish_task(played(first, 1.0))
    second.finish_task(task := played(second, 5.0))
    mt.save(first, path)
    mt.save(first, path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="has changed since"):
        mt.save(second, path)
    assert path.read_bytes() == saved

    second = mt.load(path)
    second.learn(task)
    mt.save(second, path)
    both = oracle.taught(mt.AdaTS(model), [([[1, 2, 0]], [1.0]), ([[1, 2, 0]], [5.0])])
    assert_allclose(mt.load(path).meta_posterior.mean, both.meta_posterior.mean)
    mt.save(mt.AdaTS(model), path)  # a program that starts afresh may replace its file


@pytest.mark.parametrize("kind", ["agent", "task"])
def test_workers_that_race_to_save_lose_nothing(model, threads, tmp_path, kind):
    agent = mt.AdaTS(model)
    mt.save(agent if kind == "agent" else agent.start_task(), path := tmp_path / "shared.json")

    def work(_):
        while True:
            item = mt.load(path)
            (item.learn if kind == "agent" else item.update)([[1, 2, 0]], [1.0])
            try:
                return mt.save(item, path)
            except ValueError as error:
                if "has changed since" not in str(error):
                    raise

    list(threads.map(work, range(12)))
    assert ("12 tasks" if kind == "agent" else "12 observations") in repr(mt.load(path))


@pytest.mark.parametrize("origin", ["own", "another agent's", "nobody's"])
def test_a_copy_of_a_counted_task_is_refused(model, copied, origin):
    agent = mt.AdaTS(model)
    if origin == "nobody's":
        task = mt.ThompsonSampling(model.meta_prior, 0.7)
        task.update([1, 2, 0], 1.0)
    else:
        task = played(agent if origin == "own" else copied(agent))
    twin = copied(task)
    (agent.finish_task if origin == "own" else agent.learn)(task)
    for each in (agent, copied(agent)):
        with pytest.raises(ValueError, match="already finished"):
            each.learn(twin)
        assert "1 tasks finished" in repr(each)


def test_copies_of_a_seeded_agent_start_different_tasks(model, copied):
    agent = mt.AdaTS(model, seed=0)
    agent.finish_task(played(agent))
    for task in [played(copied(agent)), played(copied(agent)), played(agent)]:
        agent.learn(task)
    assert "4 tasks finished" in repr(agent)


@pytest.mark.parametrize("changes", [{}, {"ticket": None}], ids=str)
def test_a_task_in_format_1_is_counted_once(changes, tmp_path):
    state = json.loads((FROZEN / "gaussian-task-1.json").read_text()) | changes
    (tmp_path / "open").write_text(json.dumps(state))
    (tmp_path / "finished").write_text(json.dumps(state | {"finished": True}))
    agent = mt.AdaTS(mt.load(FROZEN / "gaussian-model-1.json"))
    with pytest.raises(ValueError, match="already finished"):
        agent.learn(mt.load(tmp_path / "finished"))
    agent.learn(mt.load(tmp_path / "open"))
    with pytest.raises(ValueError, match="already finished"):
        agent.learn(mt.load(tmp_path / "open"))


def test_tasks_may_finish_in_any_order_and_the_file_stays_small(model, rng, tmp_path):
    agent = mt.MarginalTS(model)
    worker = copy.deepcopy(agent)
    tasks = [played(worker) for _ in range(200)]
    for number in rng.permutation(200):
        agent.learn(tasks[number])
        with pytest.raises(ValueError, match="already finished"):
            agent.learn(tasks[number])
    mt.save(agent, tmp_path / "agent.json")
    saved = json.loads((tmp_path / "agent.json").read_text())
    assert list(saved["finished_tickets"].values()) == [[1, 201]]
