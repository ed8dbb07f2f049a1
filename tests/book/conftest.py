import shutil

import pytest

from metats.support.shipped import ROOT

NOTEBOOK = """\
# %% [markdown]
# # A chapter
#
# It is so that $x^2 \\ge 0$, by Eq. 8.

# %% tags=["parameters"]
profile = "full"

# %%
from metats.notebook import Claim, Page, exact, plots

page = Page(profile)
Claim("lemma-1").step("Order", exact(1, "<", 2))
Claim("lemma-2").remark("n<k and k>d, 2*a*b, <script>", exact(1, "<", 2))
drawing, axes = plots.figure()
axes.plot([0, 1])
page.figure(drawing, "line", "A line.", alt="A rising line.")

# %%
page.say(f"Six sevens are {6 * 7}, or $6 x$ by [the index](index.md).")

# %%
page.quote(product=6 * 7)
page.summary(f"In short, {6 * 7}.")
"""
INDEX = """\
# A book

See {{ first.product }}.

Take <a href="erratum.pdf">the erratum (PDF)</a>.

```{toctree}
:caption: A part

{{ part:1 }}
erratum
reading
```
"""


@pytest.fixture
def tiny(tmp_path):
    """The sources of a one-chapter book."""
    root = tmp_path / "sources"
    shutil.copytree(ROOT / "paper", root / "paper", ignore=shutil.ignore_patterns("*.md"))
    (root / "paper" / "index.md").write_text(INDEX)
    (root / "paper" / "erratum.md").write_text("# Erratum\n\nWe found slips.\n")
    (root / "paper" / "reading.md").write_text("# How to read a page\n")
    (root / "notebooks").mkdir()
    (root / "notebooks" / "11-first.py").write_text(NOTEBOOK)
    return root
