import pytest

from metats.book import weave
from metats.book.build import build
from metats.book.execute import BuildError


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_book_is_built_and_a_failing_cell_leaves_it_in_place(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "pdf")
    out = tmp_path / "out"
    build(out, "quick", root=tiny)
    page = (out / "html" / "first.html").read_text()
    assert "Six sevens are 42" in page
    assert "<strong>quick</strong> profile" in page
    assert 'alt="A rising line."' in page
    assert "See 42." in (out / "html" / "index.html").read_text()
    assert (out / "figures" / "line.png").read_bytes().startswith(b"\x89PNG")

    before = contents(out)
    with (tiny / "notebooks" / "11-first.py").open("a") as notebook:
        notebook.write("\n# %%\n1 / 0\n")
    with pytest.raises(
        BuildError, match=r"11-first\.py failed in code cell 3: ZeroDivisionError"
    ):
        build(out, root=tiny)
    assert contents(out) == before


def test_a_folder_that_is_not_a_book_is_never_replaced(tiny):
    with pytest.raises(ValueError, match="not part of a built book"):
        build(tiny, root=tiny)


def test_a_mistyped_profile_or_chapter_is_refused(tiny, tmp_path):
    with pytest.raises(ValueError, match="did you mean 'quick'"):
        build(tmp_path / "out", "quik", root=tiny)
    with pytest.raises(ValueError, match="did you mean 'first'"):
        build(tmp_path / "out", only="frist", root=tiny)


def test_prose_cannot_quote_what_no_cell_computes():
    with pytest.raises(BuildError, match="no cell computes"):
        weave.fill("{{ typo }}", {}, "a page")
