"""The public module for notebooks, and the chapters' use of it."""

import ast
import inspect
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO
from urllib.parse import unquote

import jupytext
import pytest

import metats as mt
import metats.notebook as nb
from metats.notation.quantity import is_shorthand
from metats.notebook.sections import named_symbols
from metats.plots.export import stacked
from metats.support.shipped import ROOT

CHAPTERS = sorted((ROOT / "notebooks").glob("*.py"))
NAMESPACES = {"mt": mt, "nb": nb, "plots": nb.plots, "statements": nb.statements}
PUBLIC = {
    "metats": mt.__all__,
    "metats.notebook": nb.__all__,
    "metats.notebook.families": nb.families.__all__,
    "metats.notebook.notation": dir(nb.notation),
}
each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


@each_chapter
def test_a_chapter_uses_only_public_names(path):
    private = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Import(names):
                allowed = {("metats", "mt"), ("metats.notebook", "nb")}
                ours = [x for x in names if x.name.startswith("metats")]
                private += [x.name for x in ours if (x.name, x.asname) not in allowed]
            case ast.ImportFrom(str(module), names) if module.startswith("metats"):
                public = PUBLIC.get(module, [])
                private += [f"{module}.{x.name}" for x in names if x.name not in public]
            case ast.Attribute(ast.Name(owner), name) if owner in NAMESPACES:
                private += [] if name in NAMESPACES[owner].__all__ else [f"{owner}.{name}"]
            case ast.Attribute(_, name) if name.startswith("_"):
                private.append(name)
    assert private == []


@each_chapter
def test_a_chapter_holds_no_template(path):
    assert re.findall(r".*\{\{ [\w:.-]+ \}\}.*", path.read_text(encoding="utf-8")) == []


@each_chapter
def test_saving_a_chapter_in_jupyterlab_leaves_its_file_as_it_was(path, tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copy(path, tmp_path)
    files = jupytext.TextFileContentsManager(root_dir=str(tmp_path))
    opened = files.get(path.name)
    opened["content"].metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    files.save(opened, path.name)
    assert (tmp_path / path.name).read_bytes() == path.read_bytes()


@each_chapter
def test_a_chapters_links_work_in_jupyterlab(path):
    text = path.read_text(encoding="utf-8")
    assert "{cite" not in text
    broken = []
    for file, anchor in re.findall(r"\]\((?!https:)([\w./-]*\.[a-z]+|(?=#))(#[^)]*)?\)", text):
        target = path.parent / (file or path.name)
        if not target.exists():
            broken.append(file)
        elif anchor and target.suffix == ".py":
            headings = re.findall(r"(?m)^# #+ (.*)", target.read_text(encoding="utf-8"))
            if unquote(anchor[1:]) not in [x.replace(" ", "-") for x in headings]:
                broken.append(file + anchor)
    assert broken == []


@pytest.mark.parametrize(
    "path", [x for x in CHAPTERS if x.name[0] in "458"], ids=lambda path: path.stem
)
def test_a_repair_does_not_type_a_shorthands_formula_again(path):
    """A value or a rate may follow a shorthand, but no formula in the book's symbols."""
    text = path.read_text(encoding="utf-8")
    retyped = [
        (symbol.name, formula)
        for symbol in filter(is_shorthand, named_symbols().values())
        for formula in re.findall(
            rf"(?:\$|# |\\le|\\ge){re.escape(symbol.latex)}=([^$\n]+)", text
        )
        if not formula.startswith(("O(", r"\dots"))
        and re.search(r"[A-Za-z]", re.sub(r"\\(log|sqrt|frac)", "", formula))
    ]
    assert retyped == []


def test_a_definition_needs_a_shorthand_and_a_place():
    with pytest.raises(ValueError, match="n is no shorthand"):
        nb.Page().define(r"$n=\dots$", nb.notation.n)
    with pytest.raises(ValueError, match="must hold K="):
        nb.Page().define("$K=1$", nb.notation.K)


def test_the_lemma_4_chapter_follows_its_constants():
    """The tangent of slope 3/4 has the fixed point 1/6, so that floor is right."""
    text = (ROOT / "notebooks" / "35-lemma-4.py").read_text(encoding="utf-8")
    for old, new in {"7, 8": "3, 4", "101, 100": "25, 24", "2, 175": "1, 6"}.items():
        assert text.count(f"Rational({old})") == 1
        text = text.replace(f"Rational({old})", f"Rational({new})")
    names = {}
    with redirect_stdout(StringIO()) as said:
        exec(text.replace('profile = "full"', 'profile = "quick"'), names)
    assert names["lemma_4"].name == "lemma-4 with rate=3/4 and floor=1/6"
    assert "✓ the line" in said.getvalue()
    assert "✓ The simulator agrees on informative tasks" in said.getvalue()
    assert "✓ The floor is a fixed point" in said.getvalue()
    assert "✓ With the floor 1/6, the envelope solves" in said.getvalue()


def test_it_works_without_the_paper_extra():
    extra = "IPython sphinx papermill jupytext nbformat tabulate"
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({extra.split()}));"
        "import metats.notebook as nb; nb.Page().say('Six sevens')"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Six sevens\n"


def test_every_plot_and_statement_has_an_example():
    members = [getattr(x, name) for x in (nb.plots, nb.statements) for name in x.__all__]
    assert [x for x in members if callable(x) and ">>>" not in inspect.getdoc(x)] == []


def test_a_refuted_claim_says_so_though_its_steps_hold_given_another_chapters_lemma(capsys):
    claim = nb.Claim("mine", "It follows from Lemma 4.")
    claim.step("A step", nb.exact(1, "<", 2), uses=["lemma-4"])
    claim.witness("An example", nb.exact(1, "<", 2), nb.exact(2, "<", 1))
    nb.Page().verdicts(claim)
    assert "**mine:** refuted" in capsys.readouterr().out


def test_stacking_panels_keeps_their_legend_and_leaves_the_figure_alone():
    drawing, panels = nb.plots.figure(2, sharey=True)
    for axes in panels:
        axes.plot([0, 1], label="a line")
    nb.plots.legend_below(drawing)
    svg = stacked(drawing)
    width, height = map(float, re.search(r'viewBox="0 0 (\S+) (\S+)"', svg).groups())
    assert height > width
    assert svg.count('id="legend_') == len(drawing.legends) == 1
    assert drawing.get_figwidth() > drawing.get_figheight()
    assert stacked(nb.plots.figure()[0]) is None


def test_symbols_are_those_of_the_bounds():
    formula = mt.get_bound("lemma-6").formula()
    assert set(nb.symbols("n theta lambda_min")) == formula.free_symbols


def test_an_unknown_name_is_refused():
    with pytest.raises(ValueError, match="unknown symbol 'N'"):
        nb.symbols("n N")
    with pytest.raises(ValueError, match="unknown shorthand 'k'"):
        nb.definition(mt.get_bound("wrong-mean"), "k")
    with pytest.raises(ValueError, match="did you mean 'assumption-1'"):
        nb.Page().experiment("asumption-1")


def test_indented_prose_is_not_a_code_block_and_an_interval_stays_whole(capsys):
    nb.Page().say(f"""
        It is
        {nb.Estimate(2, 0.5)}.
    """)
    assert capsys.readouterr().out.strip() == "It is\n2.00\u00a0±\u00a00.50."
