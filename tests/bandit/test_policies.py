"""Greedy and UCB against the posterior's dense formulas."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import metats as mt

FROZEN = Path(__file__).parents[1] / "frozen"


def dense_posterior(mean, cov, pulled, rewards, v):
    after = np.linalg.inv(np.linalg.inv(cov) + pulled.T @ pulled / v**2)
    return after @ (np.linalg.solve(cov, mean) + rewards @ pulled / v**2), after


@pytest.mark.parametrize(
    ("options", "width"),
    [({"policy": "greedy"}, 0), ({"policy": "UCB"}, 2), ({"policy": "ucb", "width": 0.7}, 0.7)],
)
def test_the_choice_is_the_best_score(model, rng, options, width):
    task = mt.AdaTS(model, **options).start_task()
    pulled, rewards = rng.normal(size=(2, 3)), rng.normal(size=2)
    task.update(pulled, rewards)
    mean, cov = dense_posterior(
        model.meta_mean, model.meta_cov + model.task_cov, pulled, rewards, 0.7
    )
    for arms in rng.normal(size=(40, 6, 3)):
        best = np.argmax(arms @ mean + width * np.sqrt(np.diag(arms @ cov @ arms.T)))
        assert task.select(arms) == best
        assert task.probabilities(arms).tolist() == np.eye(6)[best].tolist()


def test_greedy_on_a_mixture_uses_the_whole_posterior_mean(mixture, rng):
    task = mt.AdaTS(mixture, policy="greedy").start_task()
    pulled, rewards = rng.normal(size=(2, 3)), rng.normal(size=2)
    task.update(pulled, rewards)
    mean = np.zeros(3)
    for w, m, c in zip(mixture.weights, mixture.means, mixture.covs, strict=True):
        evidence = stats.multivariate_normal(
            pulled @ m, pulled @ c @ pulled.T + 0.49 * np.eye(2)
        )
        mean += w * evidence.pdf(rewards) * dense_posterior(m, c, pulled, rewards, 0.7)[0]
    for arms in rng.normal(size=(40, 6, 3)):
        assert task.select(arms) == np.argmax(arms @ mean)


def test_what_a_policy_cannot_serve_is_refused(model, mixture):
    for make, cause in [
        (lambda: mt.AdaTS(mixture, policy="ucb"), "mixture"),
        (lambda: mt.AdaTS(model, policy="gredy"), "did you mean 'greedy'"),
        (lambda: mt.AdaTS(model, width=1), "belongs to"),
        (lambda: mt.AdaTS(model, policy="ucb", width=-1), "not negative"),
    ]:
        with pytest.raises(ValueError, match=cause):
            make()
    task = mt.MetaTSLB(mixture, policy="ucb").start_task()
    with pytest.raises(ValueError, match="finite list"):
        task.select_stages([np.eye(3)])


@pytest.mark.parametrize("options", [{}, {"policy": "greedy"}, {"policy": "ucb", "width": 3}])
def test_a_policy_is_saved(model, options, tmp_path):
    agent = mt.MetaTS(model, seed=0, **options)
    for item in (agent, agent.start_task()):
        mt.save(item, tmp_path / "saved.json")
        assert json.loads((tmp_path / "saved.json").read_text())["format"] == 3
        assert mt.load(tmp_path / "saved.json").to_state() == item.to_state()


def test_the_frozen_samples_open_with_their_policy():
    agent, task = (mt.load(FROZEN / f"ucb-{kind}-2.json") for kind in ("agent", "task"))
    agent.finish_task(task)
    later = agent.start_task()
    mean, cov = later.prior.mean, later.prior.cov
    for arms in np.random.default_rng(0).normal(size=(40, 5, 2)):
        scores = arms @ mean + 1.5 * np.sqrt(np.diag(arms @ cov @ arms.T))
        assert later.select(arms) == scores.argmax()
