"""A 64-byte vector type for numba.

Only generic LLVM operations are used. LLVM splits the vector into whatever registers
the processor has: one on AVX-512, two on AVX2, four on NEON.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

VECTOR_BYTES = 64


class Vector(types.Type):
    """The numba type of a vector of one kind of number."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = 8 * VECTOR_BYTES // dtype.bitwidth
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, array: Any, args: Any) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    vector = context.get_value_type(Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the vector that starts at a flat index of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector at a flat index of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """Add lane by lane. Integers stop at their limits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if a.is_float:
            return builder.fadd(*args)
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(args[0].type, [args[0].type] * 2),
            f"llvm.sadd.sat.v{a.lanes}i{a.dtype.bitwidth}",
        )
        return builder.call(function, args)

    return a(a, a), emit


def _emit_maximum(builder: Any, vector: Vector, args: Any) -> Any:
    compare = builder.fcmp_ordered if vector.is_float else builder.icmp_signed
    return builder.select(compare(">", *args), *args)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Take the larger of each pair of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_maximum(builder, a, args)

    return a(a, a), emit


@intrinsic
def floor(_: Any, a: Any, zero: Any) -> Any:
    """Raise floats to ``zero``. Integers keep theirs at the limit where ``add`` stops."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _emit_maximum(builder, a, args) if a.is_float else args[0]

    return a(a, a), emit


@intrinsic
def interleave(_: Any, a: Any, b: Any) -> Any:
    """Return the two vectors that hold ``a[0], b[0], a[1], b[1]`` and so on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [i // 2 + i % 2 * a.lanes for i in range(2 * a.lanes)]
        mask = ir.VectorType(ir.IntType(32), a.lanes)
        halves = [
            builder.shuffle_vector(*args, ir.Constant(mask, half))
            for half in (order[: a.lanes], order[a.lanes :])
        ]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(a, 2)(a, a), emit


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """Take the larger of two finite float32s. LLVM vectorises a loop over this, unlike ``max``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f32")
        return builder.call(function, args, fastmath=("fast",))

    return types.float32(types.float32, types.float32), emit
