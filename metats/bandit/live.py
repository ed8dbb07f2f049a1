"""What agents and tasks share, since they change: a lock, a generator, and their files."""

import copy
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import ClassVar

import numpy as np

from metats.bandit import validate
from metats.bandit.state import State
from metats.bandit.validate import Seed


class Lock:
    """A re-entrant lock that can be pickled. Its copy is a new lock, which nobody holds."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type["Lock"], tuple[()]]:
        return Lock, ()


@contextmanager
def holding(*locks: Lock) -> Iterator[None]:
    """Every thread takes them in one order, so that no two can wait for each other."""
    with ExitStack() as held:
        for lock in sorted(locks, key=id):
            held.enter_context(lock)
        yield


class Live:
    """An object that threads may share, and that may be saved or copied while they do."""

    _changed_in_place: ClassVar[tuple[str, ...]] = ()

    def __init__(self, seed: Seed) -> None:
        self._lock = Lock()
        self._file_digests: dict[str, str] = {}
        self.reseed(seed)

    @property
    def lock(self) -> Lock:
        """:meta private: Held by whoever reads or changes the object."""
        return self._lock

    @property
    def file_digests(self) -> dict[str, str]:
        """:meta private: What each file held when this object last read or wrote it."""
        return self._file_digests

    def reseed(self, seed: Seed) -> None:
        """:meta private:"""
        self._rng = validate.generator(seed)
        self._is_seeded = seed is not None

    def _random_state(self) -> State | None:
        """Without a seed there is nothing to resume, and copies must not share their draws."""
        return dict(self._rng.bit_generator.state) if self._is_seeded else None

    def _resume(self, random_state: State | None) -> None:
        self._rng = np.random.default_rng()
        self._is_seeded = random_state is not None
        if random_state is not None:
            self._rng.bit_generator.state = random_state

    def __getstate__(self) -> State:
        # Pickle reads the parts after the lock is released, so it is given copies.
        with self._lock:
            state = vars(self) | {"_rng": self._random_state()}
            for name in ("_file_digests", *self._changed_in_place):
                state[name] = copy.deepcopy(state[name])
        return state

    def __setstate__(self, state: State) -> None:
        vars(self).update(state)
        self._resume(state["_rng"])
