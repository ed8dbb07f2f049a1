"""Numba's cache must never give old code, nor stop a run."""

import errno
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba import config

import metats as mt
from metats.bandit.compiling import cached

PACKAGE = Path(mt.__file__).parent
ROOTS = """
import numpy as np
from metats.bandit import kernel
print(kernel.optimistic_scores(np.ones((1, 1)), np.zeros(1), np.full((1, 1), 3.0), 1.0)[0])
"""


def test_an_edit_to_lanes_alone_is_compiled(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "metats", ignore=shutil.ignore_patterns("*.nb?"))
    command = [sys.executable, "-c", ROOTS]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 3
    lanes = tmp_path / "metats/bandit/lanes.py"
    source = lanes.read_text("utf-8")
    lanes.write_text(source.replace('_by_lane("sqrt")', '_by_lane("ceil")') + "\n", "utf-8")
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 9


@pytest.fixture
def double(tmp_path, monkeypatch):
    """Makes a newly decorated function at each call, as a new process would."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "own.py").write_text("def double(x):\n    return 2 * x\n")
    function = runpy.run_path(str(tmp_path / "own.py"), run_name=__name__)["double"]
    return lambda: cached(function)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_file_is_replaced(double, tmp_path, suffix, kept):
    double()(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert double()(4) == 8
    again = double()
    assert again(4) == 8
    assert not again.stats.cache_misses


def test_a_full_disk_only_loses_the_cache(double, monkeypatch):
    def full(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert double()(4) == 8


def test_disabling_the_compiler_is_named_in_one_line(tmp_path):
    file = Path(__file__).parents[1] / "frozen/experiment-1.toml"
    command = [sys.executable, "-m", "metats", "run", file, "--out", tmp_path / "out"]
    disabled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=disabled, capture_output=True, text=True, check=False)
    (line,) = done.stderr.splitlines()
    assert "NUMBA_DISABLE_JIT" in line
    assert done.returncode
    assert not (tmp_path / "out").exists()
