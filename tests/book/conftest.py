import shutil

import pytest

from metats.book.sources import ROOT

NOTEBOOK = """\
# %% [markdown]
# # A chapter
#
# Six sevens are {{ product }}, and $x^2 \\ge 0$.

# %% tags=["parameters"]
profile = "full"

# %%
from metats import plots
from metats.book.page import Page

page = Page(profile)
page.quote(product=6 * 7)
drawing, axes = plots.figure()
axes.plot([0, 1])
page.figure(drawing, "line", "A line.", alt="A rising line.")
"""
INDEX = """\
# A book

See {{ first.product }}.

```{toctree}
:caption: A part

{{ part:1 }}
```
"""


@pytest.fixture
def tiny(tmp_path):
    """The sources of a one-chapter book."""
    root = tmp_path / "sources"
    shutil.copytree(ROOT / "paper", root / "paper", ignore=shutil.ignore_patterns("*.md"))
    (root / "paper" / "index.md").write_text(INDEX)
    (root / "notebooks").mkdir()
    (root / "notebooks" / "11-first.py").write_text(NOTEBOOK)
    return root
