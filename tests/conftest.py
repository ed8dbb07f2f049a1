import sys

import numpy as np
import pytest
from hypothesis import settings
from oracle import random_cov

import metats as mt
from metats.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def model(rng):
    return mt.GaussianModel(rng.normal(size=3), random_cov(rng, 3), random_cov(rng, 3), 0.7)


@pytest.fixture
def mixture(rng):
    covs = [random_cov(rng, 3, scale) for scale in (0.2, 1, 3)]
    return mt.MixtureModel([0.5, 0.3, 0.2], rng.normal(size=(3, 3)), covs, 0.7)


@pytest.fixture
def small():
    return mt.Experiment.from_dict(
        {
            "runs": 4,
            "tasks": 3,
            "rounds": 12,
            "model": {"dim": 3, "noise_sd": 0.7, "meta_cov": "random", "task_cov": "random"},
            "arms": {"kind": "uniform", "count": 6, "low": -1, "high": 2},
        }
    )


@pytest.fixture
def metats(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["metats", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
