"""The two locks agree, and a rerun installs only what it needs."""

import re

from metats.support.shipped import ROOT


def locked(name):
    text = (ROOT / name).read_text(encoding="utf-8")
    assert "://" not in text
    return set(re.findall(r"(?m)^([\w.-]+)==(\S+)", text))


def test_the_reruns_lock_is_a_part_of_the_whole_one():
    rerun, whole = locked("requirements-paper.lock"), locked("requirements.lock")
    assert rerun < whole
    assert not {name for name, _ in rerun} & {"playwright", "polars", "jupyterlab", "dask"}
    assert [pin for pin in whole if re.search("a|b|rc|dev", pin[1])] == []
