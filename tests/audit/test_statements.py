import pytest

from metats.notebook.statements import Statement


@pytest.mark.parametrize(
    ("shift", "verdict"), [(1, "reproduces"), (-1, "does not reproduce"), (0, "is not settled")]
)
def test_the_verdict_follows_the_interval(shift, verdict):
    assert Statement("", "", [shift - 0.1, shift, shift + 0.1]).verdict == verdict
