"""Nothing that a user made is lost, and nothing damaged is believed."""

import errno
import itertools
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import metats as mt
from metats.audit import ledger
from metats.book.staging import staged
from metats.simulation.cutting import blocks_of
from metats.study import report
from metats.study import run as study
from metats.study.folder import Folder
from metats.support import files


def listing(folder):
    found = (x for x in folder.rglob("[!.]*") if x.is_file())
    return {x.relative_to(folder).as_posix(): x.read_text() for x in found}


def publish(out, contents):
    with staged(out, from_last=False) as stage:
        for name, text in contents.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_a_save_keeps_the_mode_and_the_link(model, tmp_path, mode):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.touch()
    target.chmod(mode)
    link.symlink_to(target.name)
    mt.save(model, link)
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == mode
    assert mt.load(target).noise_sd == model.noise_sd
    assert len(list(tmp_path.iterdir())) == 2


def test_threads_that_save_to_one_path_always_leave_a_whole_file(tmp_path):
    def save_and_load(noise_sd):
        mt.save(mt.GaussianModel(np.zeros(20), 1, 1, noise_sd), tmp_path / "model.json")
        return mt.load(tmp_path / "model.json").noise_sd

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(save_and_load, range(1, 40))) <= set(range(1, 40))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write(tmp_path / "a", b"old")
    with pytest.raises(KeyError), files.replacing(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyError
    assert [x.read_text() for x in tmp_path.iterdir()] == ["old"]


def test_a_changed_digit_in_a_saved_file_is_noticed_but_a_new_layout_is_not(model, tmp_path):
    mt.save(model, path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True))
    assert mt.load(path).noise_sd == 0.7
    path.write_text(path.read_text().replace('"noise_sd": 0.7', '"noise_sd": 0.1'))
    with pytest.raises(ValueError, match="sha256"):
        mt.load(path)


@pytest.mark.parametrize("seed", range(5))
def test_builds_never_lose_what_a_reader_wrote(tmp_path, seed):
    rng, out = np.random.default_rng(seed), tmp_path / "out"
    names = [f"{folder}/{x}.ipynb" for folder in ("notebooks", "html") for x in "abc"]
    for build in range(6):
        built = {x: f"built {build} {x}" for x in ["ledger.json", *rng.choice(names, 3)]}
        theirs = {x for x in listing(out).values() if x.startswith("reader")}
        publish(out, built)
        now = listing(out)
        assert {x: e for x, e in now.items() if e.startswith("built")} == built
        assert theirs <= set(now.values())
        for name in rng.choice(names, 2):
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_text(f"reader {build} {name}")


def test_a_first_build_that_failed_claims_no_folder(tmp_path):
    with pytest.raises(KeyError), staged(tmp_path, from_last=False):
        raise KeyError
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks" / "mine.py").write_text("mine")
    with pytest.raises(ValueError, match="not part of a built book"):
        publish(tmp_path, {"ledger.json": "new"})
    assert listing(tmp_path) == {"notebooks/mine.py": "mine"}


def book(age):
    text = json.dumps({"format": 1, "claims": [], "age": age})
    others = ["paper.pdf", "html/index.html", "html/a.html", f"html/{age}.html", ".sphinx/env"]
    return {"ledger.json": text} | dict.fromkeys(others, age)


@pytest.mark.parametrize("steps", range(10))
def test_a_build_stopped_while_it_publishes_is_whole_or_refused(tmp_path, monkeypatch, steps):
    """Nothing tidies up after this error, so it leaves what SIGKILL would."""
    publish(tmp_path, book("old"))
    replace, count = Path.replace, itertools.count()

    def failing(draft, target):
        if next(count) == steps:
            raise PermissionError
        return replace(draft, target)

    with monkeypatch.context() as stopped, pytest.raises(PermissionError):
        stopped.setattr(Path, "replace", failing)
        publish(tmp_path, book("new"))
    found = listing(tmp_path)
    if found not in (book("old"), book("new")):
        with pytest.raises(ValueError, match="not a whole ledger"):
            ledger.read(tmp_path)
        if found["html/index.html"] in ("old", "new"):
            whole = book(found["html/index.html"])
            assert found | {"ledger.json": whole["ledger.json"]} == whole
        with pytest.raises(KeyError), staged(tmp_path, from_last=True) as stage:
            assert listing(stage) == {}
            raise KeyError
    publish(tmp_path, book("next"))
    assert listing(tmp_path) == book("next")


def test_a_drive_without_locks_is_named_in_one_line(unfinished, metats, monkeypatch):
    def refusing(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refusing)
    _, file, out = unfinished
    status, _, said = metats("run", file, "--out", out)
    assert (status, said.count("\n")) == (1, 1)
    assert f"{out} is on a drive that cannot lock files" in said


def test_a_list_of_files_cannot_reach_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside").write_text("x")
    publish(tmp_path / "out", {"ledger.json": "1"})
    listed = json.loads((tmp_path / "out" / ".metats-book").read_text())
    listed["files"] |= {name: [files.digest(b"x")] for name in ("../outside", str(outside))}
    (tmp_path / "out" / ".metats-book").write_text(json.dumps(listed))
    publish(tmp_path / "out", {"ledger.json": "2"})
    assert outside.exists()


@pytest.fixture
def unfinished(small, tmp_path, monkeypatch):
    """An experiment's file, and its folder with both blocks kept. Figures are left out."""
    monkeypatch.setattr(report, "of", lambda *_: ("", {"summary.csv": b"ours"}))
    experiment = small.replace(sweep={"rounds": [3, 5]})
    (tmp_path / "study.toml").write_text(experiment.to_toml())
    (out := tmp_path / "out").mkdir()
    with monkeypatch.context() as stopped:
        stopped.setattr(Folder, "finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            study.run(tmp_path / "study.toml", out)
    assert len(list(out.glob(".partial/*.npy"))) == len(blocks_of(experiment)) == 2
    return experiment, tmp_path / "study.toml", out


def is_right(experiment, out):
    return xr.load_dataset(out / "regret.nc")["regret"].equals(
        mt.simulate(experiment)["regret"]
    )


DAMAGE = {
    "empty": lambda own, other: b"",
    "truncated": lambda own, other: own[: len(own) // 2],
    "tail zeroed": lambda own, other: own[:-200] + bytes(200),
    "one bit": lambda own, other: own[:200] + bytes([own[200] ^ 1]) + own[201:],
    "another block": lambda own, other: other,
}


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("name", ["0-0-4.npy", "about.json"])
def test_damaged_work_is_run_again(unfinished, capsys, name, kind):
    experiment, file, out = unfinished
    path, other = out / ".partial" / name, out / ".partial" / "1-0-4.npy"
    if (name, kind) == ("about.json", "one bit"):
        path.write_text("[1]")
    else:
        path.write_bytes(DAMAGE[kind](path.read_bytes(), other.read_bytes()))
    study.run(file, out)
    assert f"Resuming: {8 if name == 'about.json' else 4} of 8" in capsys.readouterr().err
    assert is_right(experiment, out)


def test_a_run_that_the_first_release_left_is_run_again(unfinished):
    experiment, file, out = unfinished
    about = {"format": 1, "metats_version": "0.1.0", "experiment": experiment.to_toml()}
    (out / ".partial" / "about.json").write_text(json.dumps(about | {"rules": ""}))
    for path in out.glob(".partial/*.npy"):
        np.save(path, np.zeros((4, 4, 3)))
    study.run(file, out)
    assert is_right(experiment, out)
    assert not (out / ".partial").exists()


def test_a_finished_run_keeps_a_readers_files_and_notices_a_changed_result(unfinished):
    _, file, out = unfinished
    (out / ".partial" / "notes.txt").write_text("mine")
    study.run(file, out)
    (out / "summary.csv").write_text("edited")
    study.run(file, out)
    assert (out / ".partial" / "notes.txt").read_text() == "mine"
    assert (out / "summary.kept-1.csv").read_text() == "edited"
    result = xr.load_dataset(out / "regret.nc")
    assert result.numpy_version == np.__version__
    result["regret"][0, 0, 0, 0] += 1
    result.to_netcdf(out / "regret.nc")
    with pytest.raises(ValueError, match=r"regret\.nc is damaged"):
        study.run(file, out)


def test_a_tilde_is_the_home_folder(unfinished, metats, model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert metats("run", "~/study.toml", "--out=~/r")[0] == 0
    mt.save(model, "~/r/model.json")
    assert mt.load("~/r/model.json").dim == 3
    assert is_right(unfinished[0], tmp_path / "r")
    assert not (tmp_path / "~").exists()
