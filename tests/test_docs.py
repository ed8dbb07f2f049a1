"""The manual's examples run, and it mentions all that is public."""

import re

import pytest

import metats as mt
from metats.simulation import arms, tables
from metats.support.shipped import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"(?ms)^```(python|toml)\n(.*?)^```", text):
        if language == "toml":
            (tmp_path / "mine.toml").write_text(code)
            mt.Experiment.from_toml("mine.toml")
        else:
            exec(code, namespace)
    links = re.findall(r"\]\((?!https:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_of_an_experiment_file_is_documented():
    text = (ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    kinds = [
        mt.Experiment,
        tables.ModelTable,
        arms.ArmsTable,
        tables.ShiftTable,
        tables.AgentTable,
    ]
    keys = {key for kind in kinds for key in kind.model_fields}
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", text)] == []
