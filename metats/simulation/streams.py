"""Random streams keyed by seed, run and purpose, so that no draw disturbs another.

A NumPy generator takes longer to make than a short run takes to play. So a block keeps only
each run's state, and compiled loops draw from it the very numbers that `stream` would.
NumPy may change how it draws, so the loops are used only once they are seen to agree with it.
"""

import ctypes
import hashlib
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from metats.bandit.compiling import cached
from metats.support.arrays import Array, Integers

Words = NDArray[np.uint32]
States = NDArray[np.uint64]  # four numbers for each SFC64 generator


def _key(seed: int, run: int, purpose: str) -> bytes:
    # Hashing the key is several times faster than a SeedSequence's spawn key.
    return hashlib.sha256(f"{seed}/{run}/{purpose}".encode()).digest()


def stream(seed: int, run: int, purpose: str) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.frombuffer(_key(seed, run, purpose), "<u4")))


@cached
def _step(a: int, b: int, c: int, count: int) -> tuple[int, int, int, int, int]:
    """SFC64's next 64 bits, and its next state."""
    bits = a + b + count
    turned = (c << uint64(24)) | (c >> uint64(40))
    return bits, b ^ (b >> uint64(11)), c + (c << uint64(3)), turned + bits, count + uint64(1)


@cached
def _hashed(word: int, constant: int, multiplier: int) -> tuple[int, int]:
    """SeedSequence's hash of a word, and the constant for the next."""
    following = uint32(constant * multiplier)
    word = uint32((word ^ constant) * following)
    return uint32(word ^ (word >> 16)), following


@cached
def _seed(keys: Words, states: States) -> None:
    """Seed SFC64 from each key as NumPy does, which has promised never to change how."""
    for run in range(len(keys)):
        words = keys[run]
        constant = uint32(0x43B0D7E5)
        for i in range(4):  # the first four words become the pool
            words[i], constant = _hashed(words[i], constant, uint32(0x931E8875))
        for source in range(len(words)):
            for i in range(4):
                if i != source:
                    word, constant = _hashed(words[source], constant, uint32(0x931E8875))
                    mixed = uint32(0xCA01F9DD * words[i] - 0x4973F715 * word)
                    words[i] = mixed ^ (mixed >> 16)
        constant = uint32(0x8B51F9DD)
        for i in range(6):
            word, constant = _hashed(words[i % 4], constant, uint32(0x58F38DED))
            states[run, i // 2] |= uint64(word) << uint64(32 * (i % 2))
        a, b, c, count = states[run, 0], states[run, 1], states[run, 2], uint64(1)
        for _ in range(12):
            _, a, b, c, count = _step(a, b, c, count)
        states[run, 0], states[run, 1], states[run, 2], states[run, 3] = a, b, c, count


@cached
def _fill_uniform(states: States, low: float, width: float, out: Array) -> None:
    for run in range(len(out)):
        a, b, c, count = states[run, 0], states[run, 1], states[run, 2], states[run, 3]
        for i in range(out.shape[1]):
            bits, a, b, c, count = _step(a, b, c, count)
            out[run, i] = np.int64(bits >> uint64(11)) * 2.0**-53 * width + low
        states[run, 0], states[run, 1], states[run, 2], states[run, 3] = a, b, c, count


@cached
def _fill_normal(
    states: States,
    rng: np.random.Generator,
    own: States,
    widths: Array,
    limits: Integers,
    out: Array,
) -> None:
    """NumPy's ziggurat. Its quick case is here, and `rng` draws the rest.

    That takes on the run's state through `own`, so no other thread may be using it.
    """
    for run in range(len(out)):
        a, b, c, count = states[run, 0], states[run, 1], states[run, 2], states[run, 3]
        for i in range(out.shape[1]):
            before = a, b, c, count
            bits, a, b, c, count = _step(a, b, c, count)
            layer = bits & uint64(511)
            size = np.int64(bits >> uint64(9)) & (2**52 - 1)
            if size < limits[layer]:
                out[run, i] = size * widths[layer]
            else:
                own[0], own[1], own[2], own[3] = before
                out[run, i] = rng.standard_normal()
                a, b, c, count = own[0], own[1], own[2], own[3]
        states[run, 0], states[run, 1], states[run, 2], states[run, 3] = a, b, c, count


def _state_of(rng: np.random.Generator) -> States:
    """A view of an SFC64 generator's state, which is valid while the generator lives."""
    address = rng.bit_generator.ctypes.state_address
    return np.ctypeslib.as_array((ctypes.c_uint64 * 4).from_address(address))


@cache
def _ziggurat() -> tuple[Array, Integers]:
    """The widths of NumPy's layers, for each sign, and the sizes that each accepts at once."""
    rng = np.random.Generator(np.random.SFC64(0))
    widths = np.empty(512)
    state = _state_of(rng)
    for layer in range(512):
        state[:] = 512 + layer, 0, 0, 0  # its next bits then ask for a size of 1 in that layer
        widths[layer] = rng.standard_normal()
    # What lies under the layer above is accepted. Too low a limit costs only time.
    limits = (np.roll(widths, 1) / widths * (2**52 - 2**20)).astype(np.int64)
    limits.reshape(2, 256)[:, :2] = 0  # the tail and the peak
    return widths, limits


def _seeded(seed: int, runs: Sequence[int], purpose: str) -> States:
    keys = b"".join([_key(seed, run, purpose) for run in runs])
    states = np.zeros((len(runs), 4), np.uint64)
    _seed(np.frombuffer(keys, "<u4").astype(np.uint32).reshape(-1, 8), states)
    return states


@cache
def _matches_numpy() -> bool:
    """Whether the compiled loops seed and draw as the installed NumPy does."""
    states = _seeded(0, [0], "check")
    expected = stream(0, 0, "check")
    if not np.array_equal(_state_of(expected), states[0]):  # then it is not safe to write there
        return False
    rng = np.random.Generator(np.random.SFC64(0))
    normals = np.empty((1, 2**16))  # enough to meet every layer, and the tail
    uniforms = np.empty((1, 16))
    _fill_normal(states, rng, _state_of(rng), *_ziggurat(), normals)
    _fill_uniform(states, 0.0, 1.0, uniforms)
    same_normals = np.array_equal(normals, expected.standard_normal(normals.shape))
    return same_normals and np.array_equal(uniforms, expected.random(uniforms.shape))


class Streams:
    """One generator for each run of a block. Row i of every draw comes from run i's own."""

    def __init__(self, seed: int, runs: Sequence[int], purpose: str) -> None:
        self._seed = seed
        self._runs = runs
        self._purpose = purpose

    def __len__(self) -> int:
        return len(self._runs)

    @cached_property
    def _states(self) -> States:
        return _seeded(self._seed, self._runs, self._purpose)

    @cached_property
    def _spare(self) -> tuple[np.random.Generator, States]:
        """A generator for the ziggurat's slow case, and a view of its state."""
        rng = np.random.Generator(np.random.SFC64(0))
        return rng, _state_of(rng)

    @cached_property
    def each(self) -> list[np.random.Generator]:
        """Real generators. They carry on from the draws so far, and make all later ones."""
        found = [stream(self._seed, run, self._purpose) for run in self._runs]
        if "_states" in vars(self):
            for rng, state in zip(found, self._states, strict=True):
                rng.bit_generator.state = {**rng.bit_generator.state, "state": {"state": state}}
        return found

    @property
    def _has_generators(self) -> bool:
        """A lone run uses one, since starting Numba takes a second."""
        return len(self) == 1 or "each" in vars(self) or not _matches_numpy()

    def standard_normal(self, size: tuple[int, ...]) -> Array:
        out = np.empty(size)
        if self._has_generators:
            for rng, row in zip(self.each, self._rows(out), strict=True):
                rng.standard_normal(out=row)
            return out
        _fill_normal(self._states, *self._spare, *_ziggurat(), self._rows(out))
        return out

    def uniform(self, low: float, high: float, size: tuple[int, ...]) -> Array:
        out = np.empty(size)
        if self._has_generators:
            for rng, row in zip(self.each, self._rows(out), strict=True):
                rng.random(out=row)
            out *= high - low
            out += low
            return out
        _fill_uniform(self._states, float(low), float(high - low), self._rows(out))
        return out

    def gumbel(self, size: tuple[int, ...]) -> Array:
        return np.stack([rng.gumbel(size=size[1:]) for rng in self.each])

    def _rows(self, out: Array) -> Array:
        if len(out) != len(self):  # the compiled loops check no index
            raise ValueError(f"a draw needs a row for each of {len(self)} runs, not {len(out)}")
        return out.reshape(len(self), -1)
