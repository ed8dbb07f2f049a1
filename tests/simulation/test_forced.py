"""The measured g holds however the ties of the forced rounds fall."""

import numpy as np
import pytest

import metats as mt
import metats.notebook as nb


def forced(arms, task_cov, dim, q, runs=300):
    return mt.Experiment.from_dict(
        {"runs": runs, "tasks": 1, "rounds": q, "agents": ["MetaTSLB"], "arms": arms}
        | {"model": {"dim": dim, "noise_sd": 0.7, "meta_cov": 1, "task_cov": task_cov}}
        | {"agent": {"MetaTSLB": {"forced_rounds": q}}, "one_instance": True}
    )


@pytest.mark.parametrize(
    "played",
    [
        forced({"kind": "fixed", "vectors": [[1, 0], [0.6, 0.8], [0, 1], [0, -1]]}, 1, 2, 2),
        forced({"kind": "fixed", "vectors": [[[1, 0], [0, 1]], [[1, 0], [2, 0]]]}, 1, 2, 2),
        forced({"kind": "sphere", "count": 5}, 2, 3, 5),
        forced({"kind": "uniform", "count": 5}, "random", 3, 6),
        forced({"kind": "basis"}, (np.eye(4) + 0.5).tolist(), 4, 9),
        forced({"kind": "basis"}, [1, 1, 3], 3, 7),
        forced({"kind": "basis"}, 1, 3, 2),
    ],
)
def test_g_is_the_least_that_the_simulator_gathers(played):
    pulled = nb.trace(played, pulls=True)["pulled"].values[0, :, 0]
    gathered = np.linalg.eigvalsh(pulled.mT @ pulled)[:, 0]
    assert nb.symbol_values(played)["g"] == pytest.approx(gathered.min(), abs=1e-9)


def test_many_independent_arms_take_turns():
    assert nb.symbol_values(forced({"kind": "basis"}, 1, 30, 75))["g"] == pytest.approx(2)


def test_too_many_paths_are_refused(monkeypatch):
    monkeypatch.setattr("metats.simulation.forced._MOST_PATHS", 5)
    with pytest.raises(ValueError, match="g cannot be measured: ties"):
        nb.symbol_values(forced({"kind": "basis"}, (np.eye(4) + 0.5).tolist(), 4, 4))
