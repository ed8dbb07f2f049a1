from pathlib import Path

import pytest

from metats.book import weave
from metats.book.build import build
from metats.book.execute import BuildError


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_book_is_built_twice_alike_and_a_failing_cell_leaves_it_in_place(
    tiny, tmp_path, monkeypatch
):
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
    build(tmp_path / "elsewhere", "quick", jobs=1, root=tiny)
    again = contents(tmp_path / "elsewhere")
    products = [path for path in before if path.parts[0] != "html"]
    assert before[Path("paper.pdf")].startswith(b"%PDF")
    assert [path for path in products if before[path] != again[path]] == []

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


def test_only_reruns_one_chapter_and_keeps_the_others(tiny, tmp_path):
    first, out = tiny / "notebooks" / "11-first.py", tmp_path / "out"
    second = first.with_name("12-second.py")
    second.write_text(first.read_text().replace('"line"', '"other"'))
    build(out, only="first", root=tiny)
    first.write_text("# %%\nraise SystemError\n")
    build(out, only="12-second", root=tiny)
    assert {path.stem for path in (out / "notebooks").iterdir()} == {"first", "second"}
    assert "See 42." in (out / "html" / "index.html").read_text()
