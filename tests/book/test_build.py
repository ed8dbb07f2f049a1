import os
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from sphinx.search import js_index

from metats.audit import ledger
from metats.book import origin, weave
from metats.book.build import build
from metats.book.execute import _next_for
from metats.book.sources import BuildError, Settings, chapters
from metats.book.staging import staged


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def add_strays(root, programs, monkeypatch):
    """An editor's checkpoint, and a newer pandoc that prints something else."""
    (root / "paper" / ".ipynb_checkpoints").mkdir()
    (root / "paper" / ".ipynb_checkpoints" / "index-checkpoint.md").write_text("# {{ old }}")
    programs.mkdir()
    (programs / "pandoc").write_text("#!/bin/sh\necho pandoc 99.0\n")
    (programs / "pandoc").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)


def found_by(query, out):
    index = js_index.loads((out / "html" / "searchindex.js").read_text())
    return {index["docnames"][page] for page, *_ in index["indexentries"].get(query, [])}


def test_a_book_is_built_twice_alike_and_a_failing_cell_leaves_it_in_place(
    tiny, tmp_path, monkeypatch, metats
):
    monkeypatch.setenv("MPLBACKEND", "pdf")
    out = tmp_path / "out"
    build(out, "quick", root=tiny)
    assert ledger.read(out)["profile"] == "quick"
    assert "quick profile" in metats("audit", "lemma-1", "--from", out)[2]
    page = (out / "html" / "first.html").read_text()
    article = BeautifulSoup(page, "html.parser").article
    text = article.get_text()
    order = ["Lemma 1", "In short, 42.", "It is so", "Six sevens are 42", 'profile = "quick"']
    assert sorted(order, key=text.index) == order
    assert text.count("In short") == text.count("Six sevens") == 1
    assert r"\(6 x\)" in text
    assert "n<k and k>d, 2*a*b, <script>" in text
    assert article.select("p > a[href='index.html']")
    verdicts = article.select("table.verdicts a")
    assert [link.get_text() for link in verdicts] == ["proved", "holds", "open"]
    assert article.select(f"p{verdicts[0]['href']}")
    assert "<strong>quick</strong> profile" in page
    assert 'alt="A rising line."' in page
    assert "See 42." in (out / "html" / "index.html").read_text()
    assert (out / "figures" / "line.png").read_bytes().startswith(b"\x89PNG")

    before = contents(out)
    add_strays(tiny, tmp_path / "bin", monkeypatch)
    build(tmp_path / "elsewhere", "quick", jobs=1, root=tiny)
    again = contents(tmp_path / "elsewhere")
    products = [
        path for path in before if path.parts[0] not in ("html", ".sphinx", ".metats-book")
    ]
    assert before[Path("erratum.pdf")].startswith(b"%PDF")
    assert [path for path in products if before[path] != again[path]] == []

    with (tiny / "notebooks" / "11-first.py").open("a") as notebook:
        notebook.write("\n# %%\n1 / 0\n")
    with pytest.raises(
        BuildError, match=r"11-first\.py failed in code cell 5: ZeroDivisionError"
    ):
        build(out, root=tiny)
    assert contents(out) == before

    source = tiny / "notebooks" / "11-first.py"
    source.write_text(source.read_text().replace("1 / 0", 'page.say("[Gone](gone.md)")'))
    with pytest.raises(BuildError, match="Sphinx could not"):
        build(out, only="first", root=tiny)
    assert contents(out) == before


def test_a_folder_that_is_not_a_book_is_never_replaced(tiny):
    with pytest.raises(ValueError, match="not part of a built book"):
        build(tiny, root=tiny)


def test_a_mistyped_profile_or_chapter_is_refused(tiny, tmp_path):
    with pytest.raises(ValueError, match="did you mean 'quick'"):
        build(tmp_path / "out", "quik", root=tiny)
    with pytest.raises(ValueError, match="did you mean 'first'"):
        build(tmp_path / "out", only="frist", root=tiny)


def test_a_frame_page_cannot_quote_what_no_cell_computes():
    with pytest.raises(BuildError, match="no cell computes"):
        weave.fill("{{ typo }}", {}, "a page")


def test_only_keeps_what_is_current_and_the_book_agrees_with_itself(tiny, tmp_path, capfd):
    first, out = tiny / "notebooks" / "11-first.py", tmp_path / "out"
    second = first.with_name("12-second.py")
    second.write_text(first.read_text().replace('"line"', '"other"'))
    build(out, root=tiny)
    assert "Fontconfig" not in capfd.readouterr().err
    assert ledger.read(out)["profile"] == "full"
    assert 'href="erratum.pdf"' in (out / "html" / "index.html").read_text()
    whole_ledger = (out / "ledger.json").read_text()

    doctree = out / ".sphinx" / "doctrees" / "first.doctree"
    read_at = doctree.stat().st_mtime_ns
    second.write_text(second.read_text().replace("In short", "Briefly"))
    build(out, only="12-second", root=tiny)
    assert "[1/1] second" in capfd.readouterr().err
    assert "Briefly, 42." in (out / "html" / "second.html").read_text()
    (download,) = (out / "html" / "_downloads").glob("*/second.ipynb")
    assert "Briefly, 42." in str(nbformat.read(download, as_version=4).cells[-1].outputs)
    assert doctree.stat().st_mtime_ns == read_at
    assert found_by("eq. 8", out) == {"first", "second"}
    assert (out / "ledger.json").read_text() == whole_ledger
    assert list(out.rglob("*.pdf")) == []
    front = BeautifulSoup((out / "html" / "index.html").read_text(), "html.parser").article
    assert "the erratum (PDF) (not in this build)" in front.text
    assert "erratum.pdf" in (out / "html" / "_static" / "pdfs.css").read_text()


def test_only_never_keeps_a_verdict_that_the_library_has_outdated(tiny, tmp_path, monkeypatch):
    (library := tmp_path / "library").mkdir()
    (library / "bound.py").write_text("2")
    monkeypatch.setattr(origin, "LIBRARY", library)
    first, out = tiny / "notebooks" / "11-first.py", tmp_path / "out"
    bound = f"int(open({str(library / 'bound.py')!r}).read())"
    text = first.read_text()
    first.write_text(text.replace('exact(1, "<", 2)', f'exact(1, "<", {bound})'))
    first.with_name("12-second.py").write_text(text[: text.index("from metats")] + "1\n")

    def lemma_1():
        return next(x for x in ledger.read(out)["claims"] if x["id"] == "lemma-1")["statement"]

    build(out, only="first", root=tiny)
    assert (lemma_1(), ledger.read(out)["not_run"]) == ("proved", ["second"])
    assert "<strong>partial</strong>" in (out / "html" / "first.html").read_text()
    (library / "bound.py").write_text("0")
    build(out, only="second", root=tiny)
    assert lemma_1() == "open"
    assert ">proved<" not in (out / "html" / "first.html").read_text()


def test_each_ingredient_of_a_chapter_is_recorded(tiny):
    (chapter,) = chapters(tiny)

    def made_from(settings):
        return origin.shared(tiny) | origin.own(chapter, settings)

    chapter.path.write_text(chapter.path.read_text() + 'changes = ""\n')
    then = made_from(Settings("full"))
    assert origin.changed(then, made_from(Settings("quick"))) == []
    assert origin.changed(then, made_from(Settings("full", seed=1))) == ["the settings"]
    for path in (chapter.path, tiny / "paper" / "experiments" / "figure-3.toml"):
        path.write_text(path.read_text() + "# edited\n")
    assert origin.changed(then, made_from(Settings("full"))) == [
        "the experiment files",
        "the chapter's source",
    ]


def test_two_builds_cannot_share_a_folder(tiny, tmp_path):
    out = tmp_path / "out"
    with staged(out, from_last=False), pytest.raises(ValueError, match="another build"):
        build(out, root=tiny)


def test_tags_and_parts_decide_which_chapter_a_worker_takes(tmp_path):
    tags = {"11-a": "", "21-b": "slow", "31-c": "", "41-d": "slow", "61-e": "first"}
    (tmp_path / "notebooks").mkdir()
    for name, tag in tags.items():
        (tmp_path / "notebooks" / f"{name}.py").write_text(f'# %% tags=["{tag}"]\n')

    def taken_alone(place):
        waiting = chapters(tmp_path)
        while waiting:
            yield waiting.pop(waiting.index(_next_for(place, waiting))).name

    assert "".join(taken_alone(0)) == "edcba"
    assert "".join(taken_alone(1)) == "ebadc"


def test_a_variant_says_so_on_every_page_and_has_no_commentary_or_erratum(tiny, tmp_path):
    first, out = tiny / "notebooks" / "11-first.py", tmp_path / "out"
    text = first.read_text().replace('= "full"', '= "full"\nchanges = ""\nseed = None')
    text = text.replace("Page(profile)", "Page(profile, changes, seed)")
    first.write_text(
        text.replace("In short, {6 * 7}", "d is {page.experiment('figure-2a').model.dim}")
    )
    with first.open("a") as notebook:
        notebook.write('\n# %%\npage.comment("Nearly all of it.")\n')
    with pytest.raises(ValueError, match="unknown field"):
        build(out, root=tiny, changes=["model.dmi=10"])
    assert not out.exists()
    build(out, root=tiny, changes=["model.dim=10"], seed=7)
    assert "d is 10" in (out / "html" / "first.html").read_text()
    for page in (out / "html").glob("*.html"):
        assert "model.dim = 10" in page.read_text(), page.name
        for typed in ("Nearly all", "We found slips", "See 42", 'alt="A rising line'):
            assert typed not in page.read_text(), page.name
    assert list(out.rglob("*.pdf")) == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("page.quote(", "raise SystemExit\npage.quote(", "exited before its last cell"),
        (' tags=["parameters"]', "", "no cell tagged 'parameters'"),
        (
            "page.quote(",
            "import os\nos.kill(os.getppid(), 9)\nos._exit(1)\npage.quote(",
            "died",
        ),
    ],
)
def test_a_chapter_that_stops_short_fails_the_build_by_name(
    tiny, tmp_path, monkeypatch, old, new, cause
):
    (braced := tmp_path / "{temporary}").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(braced))
    source = tiny / "notebooks" / "11-first.py"
    text = source.read_text()
    source.write_text(text[: text.index("from metats")] + "1\n\n# %%\npage.quote()\n")
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(BuildError, match=rf"11-first\.py.*{cause}"):
        build(tmp_path / "out", root=tiny)
    assert not (tmp_path / "out" / "html").exists()
