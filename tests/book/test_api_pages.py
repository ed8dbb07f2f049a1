import re

import metats as mt
import metats.notebook as nb
from metats.book import reference
from metats.book.weave import fill
from metats.support.shipped import ROOT


def listed(page, module):
    """The names that the finished page documents in a module, in order."""
    text = fill((ROOT / "paper" / page).read_text(encoding="utf-8"), reference.values(), page)
    return sorted(re.findall(rf"(?m):: {re.escape(module.__name__)}\.(\w+)(?:\(\))?$", text))


def test_the_pages_list_each_public_name_once():
    assert listed("api.md", mt) == sorted(mt.__all__)
    modules = {"plots", "statements", "families", "notation"}
    assert listed("notebook-api.md", nb) == sorted(set(nb.__all__) - modules)
    for module in (nb.plots, nb.statements):
        assert listed("notebook-api.md", module) == sorted(module.__all__)
