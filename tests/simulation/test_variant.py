import json
import shutil
import tomllib

import pytest

import metats.notebook as nb
from metats.simulation import variant
from metats.simulation.changes import read_changes
from metats.simulation.variant import Variant
from metats.support.shipped import ROOT


def test_the_published_experiments_are_the_files():
    files = {
        x.stem: tomllib.loads(x.read_text("utf-8")) for x in ROOT.glob("paper/experiments/*")
    }
    assert json.loads(variant.PUBLISHED.read_text("utf-8")) == files
    assert Variant().description == Variant("model.dim=5", seed=0).description == ""


def test_changes_are_read_as_people_type_them(small):
    typed = (
        "Model.Dim = 2; arms.kind=uniform; model.task_cov=[1, 2]; agents=TS,AdaTS; rounds=7;"
    )
    found = small.replace(sweep={"rounds": [1, 2]}).replace(read_changes(typed))
    assert (found.model.task_cov, found.agents) == ([1, 2], ("TS", "AdaTS"))
    assert (found.rounds, found.sweep) == (7, {})


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("model.dmi=3", "did you mean 'model.dim'"),
        ("model.dim", "KEY=VALUE"),
        ("model.dim=0", "no experiment can take"),
        ("rounds=5; Rounds=6", "twice"),
        ("agents=TS", "rely on"),
        ("shift.norm=2", "no experiment can take"),
    ],
)
def test_a_bad_change_is_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        Variant(typed)


def test_an_experiment_that_cannot_take_a_change_keeps_its_value_and_says_so():
    found = Variant(["model.dim=10"], seed=7)
    both = [found.experiment(name) for name in ("figure-2a", "figure-2c", "assumption-1")]
    assert [(x.model.dim, x.seed) for x in both] == [(10, 7), (5, 7), (2, 0)]
    assert "`figure-2c.toml` keeps its own `model.dim`" in found.description


def test_an_edited_value_is_a_variant_and_an_edited_comment_is_not(tmp_path):
    shutil.copytree(ROOT / "paper" / "experiments", tmp_path / "paper" / "experiments")
    file = tmp_path / "paper" / "experiments" / "figure-2a.toml"
    file.write_text("# mine\n" + file.read_text())
    assert Variant(root=tmp_path).description == ""
    file.write_text(file.read_text().replace("count = 20", "count = 7"))
    assert "`figure-2a.toml` was edited: `arms.count = 7`" in Variant(root=tmp_path).description


def a_beats_b():
    return nb.statements.Statement("A beats B", "B − A", [0.9, 1.0, 1.1] * 10)


def test_a_variant_never_reproduces_the_paper(capsys):
    page = nb.Page("quick", "runs=7")
    said = a_beats_b()
    assert (said.verdict, page.runs("figure-2a", 1000, 200)) == ("holds in this variant", 7)
    assert "variant" in capsys.readouterr().out


def test_a_second_page_changes_no_first_one():
    variant = nb.Page(changes="runs=7")
    of_variant = a_beats_b()
    published = nb.Page()
    of_published = a_beats_b()
    variant.experiment("figure-2a")
    assert a_beats_b().verdict == "holds in this variant"
    assert of_published.verdict == "reproduces"
    published.experiment("figure-2a")
    assert a_beats_b().verdict == "reproduces"
    assert of_variant.verdict == "holds in this variant"


def test_commentary_is_left_out_only_for_an_experiment_that_differs(capsys):
    page = nb.Page(changes="model.dim=10")
    for name in ("figure-2c", "figure-2a"):  # the polytopes keep their own dimension
        page.experiment(name)
        page.comment(f"Nearly all of {name}.")
    said = capsys.readouterr().out
    assert "Nearly all of figure-2c" in said
    assert "Nearly all of figure-2a" not in said
    nb.Page()  # for the tests that follow
