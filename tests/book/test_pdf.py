import json
import shutil
from pathlib import Path

import pytest
import typst

from metats.book.build import build
from metats.book.pdf import pdfs_of, render_pdf
from metats.book.pdf.documents import DOCUMENTS
from metats.book.sources import BuildError
from metats.support.shipped import ROOT

SET_UP = """
# %% tags=["parameters"]
profile = "full"

# %%
import sympy as sp

import metats.notebook as nb

page = nb.Page(profile)
"""
ARTICLE = rf"""# %% [markdown]
# # On priors
{SET_UP}
# %% [markdown]
# ## Abstract
#
# In brief.
#
# ## The setting
#
# After [Basu et al. (2021)](../paper/references.bib#basu2021), and [a proof](31-audit.py).
#
# Take <a href="proofs.pdf">the proofs</a>.
#
# $$
# \tfrac12\big(a\!+b\big) \le 1{{,}}000 \tag{{71}}
# $$
#
# > **Algorithm 1.** Input: nothing.
# >
# > 1. Wait.
"""
AUDIT = f"""# %% [markdown]
# # An audit
{SET_UP}
# %% [markdown]
# See [the rest](81-rest.py#The-end), [the article](01-article.py) and
# [Ball (1986)](../paper/references.bib#ball1986).

# %%
claim, x = nb.Claim("lemma-1"), sp.Symbol("x", positive=True)
claim.step("a square", nb.inequality(2 * x, x**2 + 1))
slip = nb.Fault(title="Two is more", harm="slip", where="E", printed="P", why="W", right="R")
claim.step("order", nb.exact(2, "<", 1), fault=slip)
"""
REST = f"""# %% [markdown]
# # The rest
{SET_UP}
# %% [markdown]
# ## The end
#
# Nothing more.
"""
INDEX = """# A book

```{toctree}
:caption: Audited
{{ part:0 }}
{{ part:3 }}
```

```{toctree}
:caption: Appended
{{ part:8 }}
erratum
reading
bibliography
```
"""
# Typst cannot give a document's text, but it can be made to note each word that it sets.
NOTE_WORDS = "#show text: it => [#it#metadata(it.text)<word>]\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pdf")
    root = folder / "sources"
    shutil.copytree(ROOT / "paper", root / "paper", ignore=shutil.ignore_patterns("*.md"))
    shutil.copy(ROOT / "paper" / "bibliography.md", root / "paper")
    (root / "paper" / "index.md").write_text(INDEX)
    (root / "paper" / "erratum.md").write_text("# Erratum\n\nWe found slips.\n")
    (root / "paper" / "reading.md").write_text("# How to read a page\n")
    (root / "notebooks").mkdir()
    for name, text in {"01-article": ARTICLE, "31-audit": AUDIT, "81-rest": REST}.items():
        (root / "notebooks" / f"{name}.py").write_text(text)
    build(folder / "out", "quick", root=root)
    return folder


@pytest.fixture
def reprint(built, tmp_path, monkeypatch):
    """Print a document again from a copy of the HTML, and give the text that was set."""
    shutil.copytree(built / "out" / "html", tmp_path / "html")
    monkeypatch.setenv("PYPANDOC_PANDOC", "")
    words, compile_pdf = [], typst.compile

    def listening(source, output, *, timestamp, **options):
        compile_pdf(source, output, timestamp=timestamp, **options)
        Path(source).write_text(NOTE_WORDS + Path(source).read_text("utf-8"), "utf-8")
        words[:] = json.loads(typst.query(source, "<word>", field="value", **options))

    def printed(name, variant=""):
        render_pdf([name], built / "sources" / "paper", tmp_path, variant)
        return " ".join(" ".join(words).split())

    monkeypatch.setattr(typst, "compile", listening)
    return printed


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_document_is_the_same_when_printed_again(built, reprint, tmp_path, name):
    assert reprint(name).count("This book was built with the") == 1
    first = (built / "out" / name).read_bytes()
    assert first == (tmp_path / name).read_bytes() == (built / "out/html" / name).read_bytes()


def test_the_article_has_its_own_numbers_and_references(reprint, tmp_path):
    text = reprint("paper.pdf")
    order = [
        "On priors",
        "independent",
        "In brief.",
        "1 The setting",
        "71",
        "Wait.",
        "No regrets",
    ]
    assert sorted(order, key=text.index) == order
    assert "a proof" in text
    assert "the proofs" in text
    assert b"/URI" not in (tmp_path / "paper.pdf").read_bytes()
    for absent in ("Cube slicing", "An audit", "Download"):
        assert absent not in text


def test_the_proofs_are_the_left_column_of_their_chapters(reprint):
    text = reprint("proofs.pdf")
    order = ["No human has refereed", "a square", "Two is more", "A.1 The end", "Cube slicing"]
    assert sorted(order, key=text.index) == order
    assert "the rest (§ A.1 )" in text
    assert text.count("Appended") == 2  # in the contents, and where the part begins
    for absent in ("nb.Claim", "The ledger has it", "No regrets", "In brief", "the article (§"):
        assert absent not in text


def test_a_variant_warns_on_every_page_and_has_no_erratum(built, reprint, tmp_path):
    assert pdfs_of(built / "sources", "`seed = 7`") == ["paper.pdf", "proofs.pdf"]
    text = reprint("proofs.pdf", "`seed = 7`")
    pages = (tmp_path / "proofs.pdf").read_bytes().count(b"/Type/Page/")
    assert text.count("seed = 7") == pages > 2


def test_a_small_book_has_only_the_documents_of_its_pages(tiny):
    assert pdfs_of(tiny, "") == ["erratum.pdf"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<p>We found slips.</p>" * 300, r"it has \d+ pages, and its limit is 4"),
        (r'<p><span class="math">\(\nonsense\)</span></p>', "nonsense"),
    ],
    ids=["too long", "bad TeX"],
)
def test_a_document_that_cannot_be_printed_fails_the_build(reprint, tmp_path, text, message):
    page = tmp_path / "html" / "erratum.html"
    page.write_text(page.read_text("utf-8").replace("<p>We found slips.</p>", text), "utf-8")
    with pytest.raises(BuildError, match=rf"(?s)erratum\.pdf could not be made.*{message}"):
        reprint("erratum.pdf")


@pytest.mark.parametrize("formula", ["{}", "2 ({})", "sqrt({})"])
def test_a_long_formula_is_broken_and_not_shrunk(tmp_path, formula):
    terms = " + ".join(f"x_{i} / {i}" for i in range(1, 31))
    shutil.copytree(ROOT / "paper" / "print", tmp_path, dirs_exist_ok=True)
    (source := tmp_path / "main.typ").write_text(f"""
        #import "formulas.typ": lines-of, width-of
        #let long = ${formula.format(terms)}$.body
        #context [#metadata((long: width-of(long) / 8cm,
            lines: lines-of(long, 8cm).map(x => measure(x).width / 8cm)))<widths>]
    """)
    options = {"ignore_system_fonts": True, "sys_inputs": {"variant": ""}}
    widths = json.loads(
        typst.query(str(source), "<widths>", field="value", one=True, **options)
    )
    assert widths["long"] > 3
    assert max(widths["lines"]) <= 1.001
    assert sum(widths["lines"]) >= 0.98 * widths["long"]
