"""The catalogue leaves nothing that the library offers without a verdict."""

import pytest

from metats.theorems.claims import CLAIMS, REPAIRED_BY, REPAIRS
from metats.theorems.index import ON_EXPERIMENTS, READINGS


@pytest.mark.parametrize("name", [*READINGS, *ON_EXPERIMENTS])
def test_every_bound_has_a_claim(name):
    assert name in CLAIMS


def test_a_claim_is_repaired_only_by_claims_of_ours():
    assert REPAIRED_BY.keys() <= CLAIMS.keys()
    assert {name for names in REPAIRED_BY.values() for name in names} <= REPAIRS.keys()
