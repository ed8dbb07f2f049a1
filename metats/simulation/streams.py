"""Random streams keyed by seed, run and purpose, so that no draw disturbs another."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from metats.bandit.validate import Array


def stream(seed: int, run: int, purpose: str) -> np.random.Generator:
    # Hashing the key is several times faster than a SeedSequence's spawn key.
    digest = hashlib.sha256(f"{seed}/{run}/{purpose}".encode()).digest()
    return np.random.Generator(np.random.SFC64(np.frombuffer(digest, "<u4")))


class Streams:
    """One generator for each run of a block. Row i of every draw comes from run i's own."""

    def __init__(self, seed: int, runs: Sequence[int], purpose: str) -> None:
        self._seed, self._runs, self._purpose = seed, runs, purpose

    def __len__(self) -> int:
        return len(self._runs)

    @cached_property
    def each(self) -> list[np.random.Generator]:
        return [stream(self._seed, run, self._purpose) for run in self._runs]

    def standard_normal(self, size: tuple[int, ...]) -> Array:
        out = np.empty(size)
        for rng, row in zip(self.each, out, strict=True):
            rng.standard_normal(out=row)
        return out

    def uniform(self, low: float, high: float, size: tuple[int, ...]) -> Array:
        out = np.empty(size)
        for rng, row in zip(self.each, out, strict=True):
            rng.random(out=row)
        out *= high - low
        out += low
        return out

    def gumbel(self, size: tuple[int, ...]) -> Array:
        return np.stack([rng.gumbel(size=size[1:]) for rng in self.each])
