"""Vector arithmetic for compiled code, so that the kernel can play several runs at once.

A *lanes* value holds one float for each of a few runs, and `+ - * /` act on all of them with
one instruction. Each lane is rounded exactly as a lone float would be, so the width changes
no result. Numba's own vectoriser needs d at compile time, and would compile again for each d.

The width is the length of a tuple, `lanes`, because Numba knows that when it compiles. An
array is read as consecutive *slots* of that many floats, whatever its shape.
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
    """An array (run, ...) as (tile, ..., lane). The last run fills any spare lanes."""
    count = math.ceil(len(runs) / len(lanes))
    tiles = slots((count, *runs.shape[1:]), lanes)
    rows = np.require(runs, float, ["C", "W"]).reshape(len(runs), -1)
    _interleave(rows, tiles.reshape(len(tiles), -1, len(lanes)))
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
            signature = ir.FunctionType(kind.vector, [kind.vector])
            label = f"llvm.{name}.v{kind.width}f64"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, signature, label), [value]
            )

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
