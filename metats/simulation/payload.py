"""Send work to another process as bytes, with a check that a user's code is the same there."""

import functools
import io
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import cloudpickle

from metats.simulation import own_file, replay
from metats.simulation.block import Probes, Readings
from metats.simulation.cutting import Block
from metats.simulation.user_code import UserCode
from metats.support.arrays import Array
from metats.support.errors import InputError, RunError

_POINTS_CHECKED = 4
_CACHED_FUNCTION = type(functools.cache(len))

# A Dask worker has threads, and a user's code may keep a work array in a module.
_one_at_a_time = threading.Lock()


def _cached(function: Callable[..., object], options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)


def _is_importable(function: Any) -> bool:
    if function.__module__ in ("__main__", own_file.MODULE):
        return False
    module = sys.modules.get(function.__module__)
    return getattr(module, getattr(function, "__name__", ""), None) is function


class _Pickler(cloudpickle.Pickler):
    """A cached function would travel by name, which a worker cannot find in a script."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and not _is_importable(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class WorkerResult(NamedTuple):
    """What a worker sends back: its block's readings, and its regrets on the sample."""

    place: int
    readings: Readings
    sample: list[Array]


class Payload:
    """All that a worker needs besides its block."""

    def __init__(
        self, blocks: Sequence[Block], wanted: Probes, own: UserCode, is_local: bool
    ) -> None:
        self._own = own
        self._is_local = is_local
        self._sample = replay.sample_of(blocks, _POINTS_CHECKED) if own.is_any else []
        self._is_checked = own.is_any
        self.token = uuid.uuid4().hex if own.is_any else ""
        # A local worker runs a file of rules itself, so nothing in it need be picklable.
        code = own.file if is_local and own.file and own.is_any else own
        content = io.BytesIO()
        try:
            _Pickler(content).dump((self.token, wanted, code, self._sample))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"your code cannot be sent to a worker: {error}") from None
        self.content = content.getvalue()

    def _replayed(self) -> list[Array]:
        with _one_at_a_time:  # Dask's workers may be threads of this process
            return replay.regrets(self._sample, self._own)

    @functools.cached_property
    def _expected(self) -> list[Array]:
        return self._replayed()

    def check(self, result: WorkerResult) -> None:
        """Refuse the numbers of a worker whose code behaves otherwise than ours."""
        if not self._is_checked or replay.agree(self._expected, result.sample):
            return
        if replay.agree(self._expected, self._replayed()):
            remedy = (
                "reload any module that you have edited, or use one job"
                if self._is_local
                else "update the workers' copies of your files, and restart the workers"
            )
            raise RunError(f"your code gives other numbers on a worker than here; {remedy}")
        if not self._is_local:
            raise RunError(f"the workers cannot be checked: {replay.UNREPEATABLE}")
        self._is_checked = False  # local workers are new, so they have read today's files


@functools.lru_cache(maxsize=1)
def _opened(content: bytes) -> tuple[Probes, UserCode, list[Array]]:
    try:
        _token, wanted, code, sample = pickle.loads(content)
    except Exception as error:
        raise RunError(
            f"a worker cannot load your code: {type(error).__name__}: {error}"
        ) from None
    own = code if isinstance(code, UserCode) else own_file.read(code)
    return wanted, own, replay.regrets(sample, own)


def play(content: bytes, place: int, block: Block) -> WorkerResult:
    """Play one block on a worker. The sample is played once for each payload."""
    with _one_at_a_time:
        wanted, own, sample = _opened(content)
    with _one_at_a_time if own.is_any else nullcontext():
        return WorkerResult(place, block.play(wanted, own), sample)
