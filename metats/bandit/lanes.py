"""Vector arithmetic for compiled code, so that the kernel can play several runs at once.

A *lanes* value holds one float for each of a few runs, and `+ - * /` act on all of them with
one instruction. Each lane is rounded exactly as a lone float would be, so the width changes
no result. Numba's own vectoriser needs d at compile time, and would compile again for each d.

The width is the length of a tuple, `lanes`, because Numba knows that when it compiles. An
array is read as consecutive *slots* of that many floats, whatever its shape.

A *group* is as many slots as make eight floats: one slot of eight runs, or eight slots of a
lone run, such as one for each of eight rows of its matrix. Each slot has a sum of its own, so
grouping changes the order of no sum.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from metats.bandit.compiling import cached
from metats.support.arrays import Array, Integers

Width = tuple[int, ...]
ONE: Width = (0,)
EIGHT: Width = (0,) * 8

Untyped = Any  # Numba's types and builders have no annotations


def slots(shape: tuple[int, ...], lanes: Width) -> Array:
    """Unset floats of shape (*shape, lane). A slot across two cache lines would be slow."""
    size = math.prod(shape) * len(lanes)
    spare = np.empty(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size].reshape(*shape, len(lanes))


def interleaved(runs: Array | Integers, lanes: Width) -> Array:
    """An array (run, ...) as (tile, ..., lane). The last run fills any spare lanes.

    With one lane it may be a view.
    """
    floats = np.require(runs, float, ["C", "W"])
    if lanes == ONE:
        return floats[..., None]
    count = math.ceil(len(runs) / len(lanes))
    tiles = slots((count, *runs.shape[1:]), lanes)
    _interleave(floats.reshape(len(runs), -1), tiles.reshape(len(tiles), -1, len(lanes)))
    return tiles


@cached
def _interleave(rows: Array, tiles: Array) -> None:
    width = tiles.shape[2]
    last = len(rows) - 1
    for tile in range(len(tiles)):
        for start in range(0, rows.shape[1], 256):  # each piece stays in the fastest cache
            for lane in range(width):
                row = rows[min(tile * width + lane, last), start : start + 256]
                piece = tiles[tile, start:]
                for i in range(len(row)):
                    piece[i, lane] = row[i]


def by_run(tiles: Array, runs: int) -> Array:
    """The reverse of `interleaved`."""
    by_lane = tiles.transpose(0, -1, *range(1, tiles.ndim - 1))
    return by_lane.reshape(-1, *by_lane.shape[2:])[:runs]


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"Lanes({width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Untyped, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _primitive(result: Untyped, kinds: tuple[Untyped, ...], emit: Untyped) -> Untyped:
    """What `intrinsic` wants. `emit` takes a builder and values; an array is its address."""

    def generate(context: Untyped, builder: Untyped, _: Untyped, given: Untyped) -> Untyped:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(kinds, given, strict=True)
        ]
        # Loops over d are short. Unrolling them doubles the compile time and slows the code.
        builder.function.attributes.add("optsize")
        found = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else found

    if any(isinstance(kind, types.Array) and kind.layout != "C" for kind in kinds):
        raise TypeError("lanes are read from contiguous arrays only")
    return result(*kinds), generate


def _slot(builder: Untyped, kind: _Lanes, address: Untyped, index: Untyped) -> Untyped:
    start = builder.gep(address, [builder.mul(index, index.type(kind.width))])
    return builder.bitcast(start, kind.vector.as_pointer())


def _packed(builder: Untyped, kind: _Lanes, value_of: Callable[[int], Untyped]) -> Untyped:
    vector = kind.vector(ir.Undefined)
    for lane in range(kind.width):
        vector = builder.insert_element(vector, value_of(lane), cgutils.int32_t(lane))
    return vector


@intrinsic
def spread(_: Untyped, lanes: Untyped, number: Untyped) -> Untyped:
    """The same number in every lane."""
    kind = _Lanes(lanes.count)
    return _primitive(
        kind, (lanes, types.float64), lambda b, _, x: _packed(b, kind, lambda _: x)
    )


@intrinsic
def load(_: Untyped, lanes: Untyped, array: Untyped, slot: Untyped) -> Untyped:
    kind = _Lanes(lanes.count)

    def emit(builder: Untyped, _: Untyped, address: Untyped, index: Untyped) -> Untyped:
        return builder.load(_slot(builder, kind, address, index), align=8)

    return _primitive(kind, (lanes, array, types.intp), emit)


@intrinsic
def store(_: Untyped, array: Untyped, slot: Untyped, kind: Untyped) -> Untyped:
    def emit(builder: Untyped, address: Untyped, index: Untyped, value: Untyped) -> None:
        builder.store(value, _slot(builder, kind, address, index), align=8)

    return _primitive(types.none, (array, types.intp, kind), emit)


@intrinsic
def gather(_: Untyped, array: Untyped, slot: Untyped, kind: Untyped) -> Untyped:
    """Like `load`, but each lane goes further by its own whole number of slots."""

    def emit(builder: Untyped, address: Untyped, index: Untyped, further: Untyped) -> Untyped:
        whole = builder.fptosi(further, ir.VectorType(index.type, kind.width))

        def value_of(lane: int) -> Untyped:
            own = builder.add(index, builder.extract_element(whole, cgutils.int32_t(lane)))
            place = builder.add(builder.mul(own, own.type(kind.width)), own.type(lane))
            return builder.load(builder.gep(address, [place]))

        return _packed(builder, kind, value_of)

    return _primitive(kind, (array, types.intp, kind), emit)


_GROUP = _Lanes(len(EIGHT))


@intrinsic
def group_size(_: Untyped, lanes: Untyped) -> Untyped:
    size = _GROUP.width // lanes.count
    return _primitive(types.intp, (lanes,), lambda *_: cgutils.intp_t(size))


def _call(builder: Untyped, name: str, result: Untyped, *values: Untyped) -> Untyped:
    """One of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _picked(builder: Untyped, a: Untyped, b: Untyped, places: list[int]) -> Untyped:
    """Some floats of two vectors, counted through the first and then the second."""
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(places))(places))


def _first(builder: Untyped, count: Untyped) -> Untyped:
    """A mask for the first `count` floats of a group."""
    places = ir.VectorType(count.type, _GROUP.width)(list(range(_GROUP.width)))
    counts = builder.insert_element(places, count, cgutils.int32_t(0))
    counts = _picked(builder, counts, counts, [0] * _GROUP.width)
    return builder.icmp_signed("<", places, counts)


def _is_whole(builder: Untyped, left: Untyped) -> Untyped:
    return builder.icmp_signed(">=", left, left.type(_GROUP.width))


def _read(builder: Untyped, starts: list[Untyped], left: Untyped) -> list[Untyped]:
    """Eight floats from each address, with zeros after the first `left`."""
    found = [cgutils.alloca_once(builder, _GROUP.vector) for _ in starts]
    starts = [builder.bitcast(start, found[0].type) for start in starts]
    with builder.if_else(_is_whole(builder, left), likely=True) as (whole, part):
        with whole:
            for start, place in zip(starts, found, strict=True):
                builder.store(builder.load(start, align=8), place)
        with part:
            how = cgutils.int32_t(8), _first(builder, left), _GROUP.vector(None)
            for start, place in zip(starts, found, strict=True):
                floats = _call(builder, "llvm.masked.load.v8f64.p0", _GROUP.vector, start, *how)
                builder.store(floats, place)
    return [builder.load(place) for place in found]


@intrinsic
def load_group(
    _: Untyped, lanes: Untyped, array: Untyped, slot: Untyped, left: Untyped
) -> Untyped:
    """Consecutive slots, of which no more than `left` are read. The rest are zero."""

    def emit(builder: Untyped, _: Untyped, address: Untyped, *numbers: Untyped) -> Untyped:
        index, left = numbers
        if lanes.count == _GROUP.width:
            return builder.load(_slot(builder, _GROUP, address, index), align=8)
        return _read(builder, [builder.gep(address, [index])], left)[0]

    return _primitive(_GROUP, (lanes, array, types.intp, types.intp), emit)


@intrinsic
def store_group(
    _: Untyped, lanes: Untyped, array: Untyped, slot: Untyped, left: Untyped, group: Untyped
) -> Untyped:
    """Write a group to consecutive slots, but to no more than `left`."""

    def emit(builder: Untyped, _: Untyped, address: Untyped, *values: Untyped) -> None:
        index, left, value = values
        if lanes.count == _GROUP.width:
            builder.store(value, _slot(builder, _GROUP, address, index), align=8)
            return
        start = builder.bitcast(builder.gep(address, [index]), value.type.as_pointer())
        with builder.if_else(_is_whole(builder, left), likely=True) as (whole, part):
            with whole:
                builder.store(value, start, align=8)
            with part:
                how = cgutils.int32_t(8), _first(builder, left)
                _call(builder, "llvm.masked.store.v8f64.p0", ir.VoidType(), value, start, *how)

    return _primitive(types.none, (lanes, array, types.intp, types.intp, _GROUP), emit)


def _transposed(builder: Untyped, rows: list[Untyped]) -> list[Untyped]:
    """Swap the blocks off the diagonal: single floats, then pairs, then fours."""
    width = len(rows)
    for size in (1, 2, 4):
        upper = [n - size + width if n & size else n for n in range(width)]
        lower = [place + size for place in upper]
        rows = [
            _picked(builder, rows[i & ~size], rows[i | size], lower if i & size else upper)
            for i in range(width)
        ]
    return rows


@intrinsic
def add_products(
    _: Untyped,
    lanes: Untyped,
    total: Untyped,
    matrix: Untyped,
    i: Untyped,
    j: Untyped,
    d: Untyped,
    factors: Untyped,
) -> Untyped:
    """Slot s of `total`, plus matrix[i + s, j + n] times slot n of `factors`, for each n.

    The terms are added in order. The matrix is d by d; past its last row, that is read again.
    """

    def emit(
        builder: Untyped, _: Untyped, total: Untyped, address: Untyped, *rest: Untyped
    ) -> Untyped:
        i, j, d, factors = rest
        if lanes.count == _GROUP.width:
            slot = _slot(builder, _GROUP, address, builder.add(builder.mul(i, d), j))
            return builder.fadd(total, builder.fmul(builder.load(slot, align=8), factors))
        last = builder.sub(d, d.type(1))
        starts = []
        for s in range(_GROUP.width):
            row = builder.add(i, i.type(s))
            row = builder.select(builder.icmp_signed("<", row, last), row, last)
            starts.append(builder.gep(address, [builder.add(builder.mul(row, d), j)]))
        rows = _read(builder, starts, builder.sub(d, j))
        for column in _transposed(builder, [builder.fmul(row, factors) for row in rows]):
            total = builder.fadd(total, column)
        return total

    return _primitive(_GROUP, (lanes, _GROUP, matrix, *[types.intp] * 3, _GROUP), emit)


@intrinsic
def prefetch(_: Untyped, lanes: Untyped, array: Untyped, slot: Untyped) -> Untyped:
    """Ask for a slot that will soon be read. One past the array's end does no harm."""

    def emit(builder: Untyped, _: Untyped, address: Untyped, index: Untyped) -> None:
        start = _slot(builder, _Lanes(lanes.count), address, index)
        how = map(cgutils.int32_t, (0, 3, 1))  # to read, into every cache, as data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), start, *how)

    return _primitive(types.none, (lanes, array, types.intp), emit)


@intrinsic
def repeated(_: Untyped, kind: Untyped) -> Untyped:
    """A group with this value in each of its slots."""

    def emit(builder: Untyped, value: Untyped) -> Untyped:
        return _picked(builder, value, value, [n % kind.width for n in range(_GROUP.width)])

    return _primitive(_GROUP, (kind,), emit)


@intrinsic
def member(_: Untyped, lanes: Untyped, group: Untyped, place: Untyped) -> Untyped:
    """One slot of a group."""
    kind = _Lanes(lanes.count)

    def emit(builder: Untyped, _: Untyped, value: Untyped, index: Untyped) -> Untyped:
        if kind == _GROUP:
            return value
        return _packed(builder, kind, lambda _: builder.extract_element(value, index))

    return _primitive(kind, (lanes, _GROUP, types.intp), emit)


@intrinsic
def if_above(_: Untyped, a: Untyped, b: Untyped, then: Untyped, otherwise: Untyped) -> Untyped:
    """In each lane, `then` if a > b, and else `otherwise`."""

    def emit(builder: Untyped, *values: Untyped) -> Untyped:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _primitive(then, (a, b, then, otherwise), emit)


@intrinsic
def any_above(_: Untyped, a: Untyped, b: Untyped) -> Untyped:
    """Whether a > b in some lane."""

    def emit(builder: Untyped, *values: Untyped) -> Untyped:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(a.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return _primitive(types.boolean, (a, b), emit)


def _lane_by_lane(name: str) -> Untyped:
    @intrinsic
    def function(_: Untyped, kind: Untyped) -> Untyped:
        def emit(builder: Untyped, value: Untyped) -> Untyped:
            return _call(builder, f"llvm.{name}.v{kind.width}f64", kind.vector, value)

        return _primitive(kind, (kind,), emit)

    return function


sqrt = _lane_by_lane("sqrt")
log = _lane_by_lane("log")


def _define(function: Untyped, instruction: str) -> None:
    type_callable(function)(
        lambda _: lambda a, b: a if isinstance(a, _Lanes) and a == b else None
    )
    lower_builtin(function, _Lanes, _Lanes)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


for _name, _instruction in {
    "add": "fadd",
    "sub": "fsub",
    "mul": "fmul",
    "truediv": "fdiv",
}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
