import pytest

from metats.notebook.statements import Statement


@pytest.mark.parametrize(
    ("shift", "verdict"), [(1, "reproduces"), (-1, "does not reproduce"), (0, "is not settled")]
)
def test_the_verdict_follows_the_interval(shift, verdict):
    assert Statement("", "", [shift - 0.1, shift, shift + 0.1] * 10).verdict == verdict


def test_a_lead_that_a_check_would_leave_undecided_is_not_settled():
    statement = Statement("", "", [0.9, 1.0, 1.1])
    assert statement.found.low > 0
    assert statement.verdict == "is not settled"
