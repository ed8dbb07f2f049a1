"""A chapter that reads the book runs last, is never stale, and holds no machine's path."""

import json
import tempfile

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook, new_output

import metats.notebook as nb
from metats.audit import ledger
from metats.audit.records import RECORD
from metats.book import article, verdicts
from metats.book.build import build
from metats.book.staging import mirror

ARTICLE = """\
# %% [markdown]
# # An article

# %% tags=["parameters"]
profile = "full"
book_folder = None

# %% tags=["hide-input"]
import metats.notebook as nb

page = nb.Page(profile)
book = nb.Book(book_folder)

# %%
page.say(f"It is {book.verdict('lemma-1')}, and half is {book.value('first.product') / 2:g}.")
page.say("It is a variant." if book.is_variant else "It is as published.")
book.figure("line", "line-again", "**Figure 1.** The same line.")
"""


@pytest.fixture
def with_article(tiny):
    (tiny / "notebooks" / "01-article.py").write_text(ARTICLE)
    index = tiny / "paper" / "index.md"
    index.write_text(index.read_text().replace("{{ part:1 }}", "{{ part:0 }}\n{{ part:1 }}"))
    return tiny


def page_of(out):
    text = (out / "html" / "article.html").read_text()
    return BeautifulSoup(text, "html.parser").article


def test_it_follows_the_chapters_that_it_reads(with_article, tmp_path, monkeypatch, capfd):
    (scratch := tmp_path / "this-machine").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    first, out = with_article / "notebooks" / "11-first.py", tmp_path / "out"
    build(out, only="article", root=with_article)
    page = page_of(out)
    assert "It is proved, and half is 21." in page.get_text()
    assert "It is as published." in page.get_text()
    assert page.select_one("figure img")["alt"] == "A rising line."
    assert "The same line." in page.select_one("figcaption").get_text()
    assert page.select(".pair") == []
    assert [x.find_parent("details") is not None for x in page.select("pre")] == [True]
    for kind in ("png", "svg"):
        again = (out / "figures" / f"line-again.{kind}").read_bytes()
        assert again == (out / "figures" / f"line.{kind}").read_bytes()
    files = [x for x in out.rglob("article*") if x.suffix in (".ipynb", ".html", ".js")]
    assert len(files) >= 3
    assert [x for x in files if scratch.name in x.read_text()] == []
    assert "not_run" not in ledger.read(out)

    capfd.readouterr()
    build(out, only="first", root=with_article)
    assert "] article" not in capfd.readouterr().err
    assert "half is 21." in page_of(out).get_text()

    first.write_text(first.read_text().replace("product=6 * 7", "product=6 * 8"))
    build(out, only="first", root=with_article)
    assert "half is 24." in page_of(out).get_text()

    first.with_name("12-second.py").write_text(first.read_text())
    build(out, only="first", root=with_article)
    assert ledger.read(out)["not_run"] == ["article", "second"]
    assert list(out.rglob("article.*")) == []
    with pytest.raises(ValueError, match="is partial: run `nox`"):
        nb.Book(out)


def test_it_is_told_of_a_variant(with_article, tmp_path):
    build(tmp_path / "out", only="article", root=with_article, seed=7)
    assert "It is a variant." in page_of(tmp_path / "out").get_text()


def written(folder, **quoted):
    """A book of one chapter, which quotes these values."""
    record = {"kind": "quote", "values": {x: nb.number(y) for x, y in quoted.items()}}
    cell = new_code_cell(outputs=[new_output("display_data", {RECORD: record})])
    notebooks = {"first": new_notebook(cells=[cell])}
    mirror(folder, article.results(verdicts.collect(notebooks), notebooks))
    return folder


@pytest.mark.parametrize(
    ("quoted", "value"),
    [(163646, 163646), (-2.48e10, -2.48e10), (3e-12, 3e-12), (nb.Estimate(-1234, 56), -1234)],
)
def test_a_quoted_number_is_read_back(tmp_path, quoted, value):
    assert nb.Book(written(tmp_path, x=quoted)).value("first.x") == value


def test_only_a_failing_instance_is_a_counterexample(tmp_path):
    path = written(tmp_path) / "ledger.json"
    results = json.loads(path.read_text())
    (claim,) = (x for x in results["claims"] if x["id"] == "lemma-3")
    common = {"number": 1, "title": "", "evidence": "exact"}
    claim["steps"] = [
        {"role": role, "outcome": outcome, "detail": f"{role} {outcome}", **common}
        for role, outcome in [("step", "fails"), ("witness", "holds"), ("witness", "fails")]
    ]
    claim["proof"] = "broken"
    path.write_text(json.dumps(results))
    book = nb.Book(tmp_path)
    assert book.counterexample("lemma-3") == "witness fails"
    assert (book.proof("lemma-3"), book.proof("lemma-4")) == ("broken", "none given")
    for number in (0, 2):
        with pytest.raises(ValueError, match="it has 1"):
            book.counterexample("lemma-3", number)


def test_what_a_book_lacks_is_refused(tmp_path):
    book = nb.Book(written(tmp_path, verdict="reproduces"))
    with pytest.raises(ValueError, match="which is not a number"):
        book.value("first.verdict")
    with pytest.raises(ValueError, match=r"did you mean 'first\.verdict'"):
        book.quote("first.verdikt")
    with pytest.raises(ValueError, match="unknown claim"):
        book.verdict("lemma-9")


def test_by_default_it_reads_the_build_of_the_clone(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    with pytest.raises(ValueError, match="run `nox`"):
        nb.Book()
    written(tmp_path / "build", x=3)
    assert nb.Book().quote("first.x") == "3"
